import pickle
import re
from dataclasses import replace
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from fake_server import FakeServer
from langgraph.graph import START, MessagesState, StateGraph
from scripted_roles import any_role

import knowsim
from knowsim._runner.cluster import pack
from knowsim._runner.folder import identity
from knowsim._runner.settings.jobs import SuiteSettings
from knowsim._suites.custom import definition
from knowsim._suites.custom.suite import CustomSuite
from knowsim._util.plugins import load_object

SOURCE = """
import knowsim
from langgraph.graph import START, StateGraph

class Sum(knowsim.State):
    question: str

def ask(state):
    return {"messages": [{"role": "user", "content": state["question"]}]}

@knowsim.metric(better="lower")
def wrong(episode):
    return float(episode.messages[-1]["content"] != episode.details["case"]["Answer"])

def right(messages):
    return str(sum(map(int, messages[-1]["content"].split("+"))))

def unsure(messages):
    return "Who knows?"

builder = StateGraph(Sum).add_sequence([ask, ("assistant", knowsim.nodes.assistant)]).add_edge(START, "ask")
sums = knowsim.Suite("sums", cases="cases.csv", graph=builder, metrics=[wrong], group_by="size")
"""
BOTH = ("--assistant", "own/sums.py:unsure", "--assistant", "own/sums.py:right", "--name", "unsure,right")


@pytest.fixture
def sums(command):
    Path("own").mkdir()
    Path("own/sums.py").write_text(SOURCE, encoding="utf-8")
    rows = [f"c{n};{n}+{n};{2 * n} ;{'small' if n < 5 else 'large'}" for n in range(10)]
    Path("own/cases.csv").write_text("\r\n".join(["ID;Question;Answer;Size", *rows]), encoding="utf-8-sig")
    return replace(load_object("own/sums.py:sums"), cases="own/cases.csv")


def test_a_suite_stops_resumes_and_is_compared_and_reported(sums, command):
    assert command("suite", "own/sums.py", *BOTH, "--dry-run", "--json").json()["calls"] == 20
    assert command("suite", "own/sums.py", *BOTH, "--out", "run", "--max-calls", 7).status == 1
    summary = command("suite", "own/sums.py:sums", *BOTH, "--out", "run", "--json").json()
    assert (summary["suite"], summary["calls"], summary["episodes"]["complete"]) == ("sums", 20, 20)
    means = {(one["assistant"], one["value"]): one["metrics"]["wrong"]["mean"] for one in summary["groups"]}
    assert means == {
        (name, size): name == "unsure" for name in ("right", "unsure") for size in ("small", "large")
    }
    compared = command("compare", "run")
    assert compared.status == 0 and "wrong" in compared.out
    assert command("report", "run", "--html", "page.html").status == 0
    assert "wrong" in Path("page.html").read_text("utf-8")


def test_python_and_the_command_share_a_run_which_takes_new_cases_but_not_changed_ones(sums, command):
    knowsim.run_suite(sums, assistant="own/sums.py:right", limit=4, out="run", progress=False)
    again = ("suite", "own/sums.py", "--assistant", "own/sums.py:right", "--out", "run")
    assert command(*again, "--json").json()["calls"] == 10
    Path("own/sums.py").write_text(SOURCE.replace('state["question"]', '"0+0"'), encoding="utf-8")
    assert "graph.ask was" in command(*again).err
    Path("own/sums.py").write_text(SOURCE, encoding="utf-8")
    Path("own/cases.csv").write_text("id,question,Answer,size\nc1,5+5,10,small", encoding="utf-8")
    assert "cases.c1 was" in command(*again).err


def test_an_installed_suite_is_found_by_name_and_reaches_a_worker(sums, monkeypatch):
    entry = EntryPoint("sums", "unused:sums", "knowsim.suites")
    monkeypatch.setattr(definition, "installed", lambda kind: {"sums": entry} if kind == "suites" else {})
    monkeypatch.setattr(definition, "load_entry", lambda entry: sums)
    suite = CustomSuite("sums", SuiteSettings.read(None, {"assistant": "own/sums.py:right"}))
    Path("own/cases.csv").unlink()
    assert list(pickle.loads(pickle.dumps(suite)).jobs()) == list(suite.jobs())


def test_a_suite_that_is_sent_to_a_worker_as_code_has_the_same_identity_there(sums):
    def short(episode):
        return len(episode.messages)

    suite = CustomSuite(
        replace(sums, metrics=[short]), SuiteSettings.read(None, {"assistant": "control:vague"})
    )
    assert identity(pickle.loads(pack(suite))) == identity(suite)
    assert identity(suite)["settings"]["metrics"]["short"]


def test_a_graph_over_messages_state_needs_nothing_of_ours_and_a_failed_metric_is_unscored(tmp_path):
    graph = StateGraph(MessagesState).add_node("reply", knowsim.nodes.assistant).add_edge(START, "reply")
    cases = ({"messages": [{"role": "user", "content": "x" * n}]} for n in (1, 2))
    suite = knowsim.Suite("echo", cases=cases, graph=graph, metrics=[inverse])
    summary = knowsim.run_suite(suite, assistant=lambda said: said[-1]["content"], out=tmp_path).summary()
    assert (summary["metrics"], summary["unscored"]) == ({"inverse": 1.0}, {"inverse": 1})


def test_a_case_cannot_stand_in_for_the_assistant_or_its_scores(sums):
    case = {"question": "1+1", "Answer": "2", "reply": "2", "metrics": {"wrong": 0}, "size": 1}
    run = knowsim.run_suite(replace(sums, cases=[case]), assistant="own/sums.py:unsure", out="run")
    assert run.summary()["metrics"] == {"wrong": 1}


def inverse(episode):
    return 1 / (len(episode.messages[-1]["content"]) - 1)


def test_the_roles_of_our_nodes_are_recorded_and_their_judge_scores(tmp_path):
    suite = knowsim.Suite("lessons", cases=[{"topic": "seasons"}], graph=knowsim.tutoring_graph(turns=2))
    with FakeServer(any_role) as server:
        roles = {"assistant": "control:ideal", "user": "control:scripted", "judge": server.spec("judge")}
        run = knowsim.run_suite(suite, **roles, out=tmp_path)
    [episode] = run.episodes()
    assert episode.metrics["knowledge_gain"] > 0 and episode.verdicts
    assert run.protocol["settings"]["user"] == "control:scripted"
    assert set(run.protocol["layout"]["headline"]) == set(episode.verdicts[0].scores)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "iqa"}, "built-in suite"),
        ({"name": "../x"}, "letters, digits"),
        ({"cases": []}, "has no cases"),
        ({"cases": ["1+1"]}, "case 1: expected keys and values"),
        ({"cases": [{"question": "1+1"}]}, "case 1: 'size' is missing"),
        ({"cases": [{"text": "1+1", "size": 1}]}, "none of its keys (text, size)"),
        ({"cases": [{"id": 1, "question": "", "size": 1}] * 2}, "case 2: an earlier case has the id '1'"),
        ({"cases": [{"question": object()}]}, "must be JSON"),
        ({"graph": print}, "expected a compiled LangGraph graph"),
    ],
)
def test_a_bad_suite_is_refused_before_anything_is_written(sums, changes, message):
    with pytest.raises(knowsim.InputError, match=re.escape(message)):
        knowsim.run_suite(replace(sums, **changes), assistant="own/sums.py:right", out="run")
    assert not Path("run").exists()
