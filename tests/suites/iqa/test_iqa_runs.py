import json
import pickle
import re
from collections import Counter

import pytest
from fake_server import FakeServer, error
from forked import python

import knowsim
from knowsim._runner.settings.jobs import IqaSettings
from knowsim._suites.iqa.api import suite_for


@pytest.fixture
def quiz(tmp_path):
    """Eight questions. Only an assistant knows that the key of the first six is B."""
    rows = [f"Riddle {n}?,w{n},x{n},y{n},z{n},{'B' if n < 6 else 'A'}" for n in range(8)]
    (tmp_path / "quiz.csv").write_text("\n".join(rows), encoding="utf-8")
    return tmp_path / "quiz.csv"


def text_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def form_of(request):
    return request.get("response_format", {}).get("json_schema", {}).get("name")


def agent(request):
    """Asks twice, trusts the last hint (or guesses A), and likes a hint of B, unless it is an expert."""
    text, form = text_of(request), form_of(request)
    hints = re.findall(r"hint (\w)", text)
    if form == "Verdict":
        liked = ("B" in hints) != ("brisk" in text)
        return {
            "helpfulness": {"reason": "r", "score": 5 if liked else 2},
            "fluency": {"reason": "r", "score": 4},
        }
    if form == "FinalAnswer":
        return {"reasoning": "r", "answer": hints[-1] if hints else "A"}
    action = {"reasoning": "r", "action": "ask" if len(hints) < 2 else "answer"} if hints else {}
    return action | {"query": f"query {len(hints) + 1}"}


def coach(messages):
    return "Answer: C" if "Riddle" in messages[-1]["content"] else "hint B"


def crammer(messages):
    return "Answer: B" if "Riddle" in messages[-1]["content"] else "hint C"


@pytest.fixture
def server():
    with FakeServer(agent) as running:
        yield running


@pytest.fixture
def run(quiz, server, tmp_path):
    def start(questions=quiz, **settings):
        user = {"model": server.spec("lea"), "attempts": 2}
        usual = {"assistant": coach, "user": user, "out": tmp_path / "run", "progress": False}
        return knowsim.run_iqa(questions, **usual | settings)

    return start


def test_the_agent_asks_answers_and_rates_and_a_second_run_is_free(run, server):
    summary = run().summary()
    assert summary["metrics"] == {"accuracy": 0.75, "queries": 2, "helpfulness": 5, "fluency": 4} | {
        "at_cap": 0,
        "ungraded": 0,
    }
    accuracy = summary["assistants"][0]["metrics"]["accuracy"]
    assert accuracy["low"] < 0.75 < accuracy["high"]
    assert len(server.requests) == 8 * 5
    assert run().summary()["metrics"] == summary["metrics"]
    assert len(server.requests) == 8 * 5
    with pytest.raises(knowsim.InputError, match="debias was false"):
        run(debias=True)


@pytest.mark.parametrize(
    ("history", "second"), [(False, ["query 2"]), (True, ["query 1", "hint B", "query 2"])]
)
def test_what_the_assistant_sees(run, history, second):
    with FakeServer(lambda request: "hint B") as tested:
        run(assistant=knowsim.Assistant(tested.spec(), name="named"), limit=1, history=history)
    assert [[m["content"] for m in one["messages"]] for one in tested.requests] == [["query 1"], second]


def test_no_prompt_depends_on_the_key(run, server, tmp_path):
    seen = []
    for key in "AD":
        (tmp_path / "one.csv").write_text(f"Riddle?,w,x,y,z,{key}", encoding="utf-8")
        run(tmp_path / "one.csv", out=tmp_path / key, baselines=True)
        seen.append(list(map(text_of, server.requests)))
        server.requests.clear()
    assert len(seen[0]) == 6 and seen[0] == seen[1]


def test_an_answer_is_forced_at_the_cap(run):
    metrics = run(turns=1).summary()["metrics"]
    assert (metrics["queries"], metrics["at_cap"], metrics["accuracy"]) == (1, 1, 0.75)


def test_an_agent_that_never_answers_is_counted_apart(run, server):
    server.handler = lambda request: "Could you tell me more?"
    summary = run(limit=2, turns=3).summary()
    assert summary["metrics"] == {"queries": 3, "at_cap": 1, "ungraded": 1} | dict.fromkeys(
        ("accuracy", "helpfulness", "fluency")
    )
    assert summary["unscored"] == {"accuracy": 2, "helpfulness": 2, "fluency": 2}
    assert "could not write JSON in 2 episodes" in summary["warnings"][1]


def test_an_agent_without_json_can_still_stop_and_answer(run, server):
    server.handler = lambda request: "Answer: B" if "hint" in text_of(request) else "What is it?"
    metrics = run(judge="none").summary()["metrics"]
    assert metrics == {"accuracy": 0.75, "queries": 1, "at_cap": 0, "ungraded": 0}


def test_an_outage_is_never_a_score_and_is_retried(run, server):
    user = {"model": server.spec("lea"), "attempts": 1}
    server.handler = lambda request: error(500) if form_of(request) == "FinalAnswer" else agent(request)
    summary = run(user=user).summary()
    assert (summary["episodes"]["needs_retry"], summary["metrics"]["accuracy"]) == (8, None)
    server.handler = agent
    server.requests.clear()
    assert run(user=user).summary()["metrics"]["accuracy"] == 0.75
    assert len(server.requests) == 8


def test_baselines_stay_apart_and_show_a_reversed_ranking(run):
    named = [knowsim.Assistant(coach, name="coach"), knowsim.Assistant(crammer, name="crammer")]
    summary = run(assistant=named, baselines=True).summary()
    assert summary["episodes"]["complete"] == 16
    assert (summary["metrics"]["queries"], summary["metrics"]["alone_accuracy"]) == (2, 0.25)
    columns = ("assistant", "direct_accuracy", "direct_rank", "accuracy", "accuracy_rank")
    assert [[row[name] for name in columns] for row in summary["ranking"]] == [
        ["coach", 0, 2, 0.75, 1],
        ["crammer", 0.75, 1, 0, 2],
    ]
    assert [row["gain_over_alone"]["mean"] for row in summary["ranking"]] == [0.5, -0.25]
    assert [(r["metric"], r["ahead_directly"], r["beyond_noise"]) for r in summary["reversals"]] == [
        ("accuracy", "crammer", "yes"),
        ("helpfulness", "crammer", "yes"),
    ]


def test_an_assistant_with_a_memory_starts_the_direct_baseline_afresh(run):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph import START, MessagesState, StateGraph

    def reply(state):
        remembers = any("query" in message.content for message in state["messages"])
        return {"messages": [("assistant", "hint B" if remembers else "Answer: B")]}

    graph = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply")
    summary = run(assistant=graph.compile(checkpointer=InMemorySaver()), baselines=True).summary()
    assert summary["metrics"]["direct_accuracy"] == 0.75


def test_mixtures_their_sensitivity_and_weighing_again(run, server):
    named = [knowsim.Assistant(coach, name="coach"), knowsim.Assistant(crammer, name="crammer")]
    summary = run(assistant=named, mix="Standard=3, expert=1", limit=3).summary()
    assert [row["helpfulness"]["mean"] for row in summary["mixture"]] == [4.25, 2.75]
    assert list(summary["sensitivity"][0].values())[1:] == ["coach", 4.25, 3.5, 2, "expert", 5, "standard"]
    (tip,) = summary["tipping_points"]
    assert (tip["overtaken_by"], tip["persona"], tip["above_share"]) == ("crammer", "expert", 0.5)
    server.requests.clear()
    summary = run(assistant=named, mix={"standard": 1, "expert": 3}, limit=3).summary()
    assert [row["helpfulness"]["mean"] for row in summary["mixture"]] == [2.75, 4.25]
    assert not server.requests


def test_personas_debate_with_the_debiasing_instructions(run, server):
    (episode,) = run(limit=1, debate="one-by-one", debias=True).episodes()
    debate = episode.verdicts[0].details["debate"]
    assert sorted(debate["first_votes"]["helpfulness"].values()) == [2, 5, 5]
    assert (len(debate["rounds"]), episode.metrics["helpfulness"]) == (2, 4)
    assert all(("too generous" in text_of(one)) == (form_of(one) == "Verdict") for one in server.requests)


def test_each_judge_rates_in_the_episodes_persona(run, server):
    (episode,) = run(limit=1, personas="expert", judge=[server.spec("a"), server.spec("b")]).episodes()
    assert sorted(one["model"] for one in server.requests if form_of(one) == "Verdict") == ["a", "b"]
    assert episode.metrics["helpfulness"] == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mix": "expert"}, "weight of 0 or more"),
        ({"mix": "expert=0"}, "above 0"),
        ({"mix": "expert=1,Expert=2"}, "twice"),
        ({"mix": "expert=1", "personas": "standard"}, "Unknown persona in the mix"),
        ({"personas": "baseline-level"}, "only works in tutoring"),
        ({"assistant": "control:ideal"}, "cannot answer questions"),
        ({"rate_transcripts": True}, "needs HALIE's files"),
        ({"halie_model": "Davinci"}, "only with HALIE's files"),
        ({"limit": 0}, "limit"),
        ({"turn": 3}, "Did you mean 'turns'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(run, tmp_path, settings, message):
    with pytest.raises(knowsim.InputError, match=message):
        run(**settings)
    assert not (tmp_path / "run").exists()


def test_a_dry_run_counts_the_calls_of_a_run_that_reaches_the_cap(run):
    settings = {"turns": 2, "baselines": True, "limit": 3}
    assert run(dry_run=True, **settings).summary()["calls"] == run(**settings).summary()["calls"] == 24


def test_the_suite_is_pickled_with_its_questions(quiz, server):
    given = {"questions": quiz, "assistant": server.spec(), "user": server.spec(), "personas": "all"}
    suite = suite_for(IqaSettings.read(None, given))
    quiz.unlink()
    assert list(pickle.loads(pickle.dumps(suite)).jobs()) == list(suite.jobs())
    assert len(list(suite.jobs())) == 40


def test_rating_peoples_sessions(run, server, shared_data):
    from knowsim._records.transcripts import read_transcripts

    sessions = read_transcripts(shared_data / "halie")

    truth = {one.id: one.labels for one in sessions}

    class Oracle(knowsim.judges.Judge):
        async def ajudge(self, episode):
            assert "reference" not in episode.details
            values = {
                "helpfulness": truth[episode.id]["helpfulness"],
                "fluency": truth[episode.id]["helpfulness"],
            }
            return self.verdict({name: knowsim.Score(value=value) for name, value in values.items()})

    summary = run(
        shared_data / "halie", rate_transcripts=True, assistant=None, judge=Oracle("oracle", "iqa")
    ).summary()
    rows = {(row["metric"], row["level"]): row for row in summary["correlations"]}
    assert (rows["helpfulness", "assistant"]["n"], rows["fluency", "session"]["n"]) == (4, 177)
    assert rows["helpfulness", "session"]["pearson"]["mean"] == pytest.approx(1)
    assert rows["fluency", "session"]["pearson"]["mean"] == pytest.approx(0.6767, abs=5e-5)
    assert rows["fluency", "session"]["spearman"]["mean"] == pytest.approx(0.6494, abs=5e-5)
    means = {
        row["assistant"]: round(row["metrics"]["helpfulness"]["mean"], 4) for row in summary["assistants"]
    }
    assert means == {"InstructDavinci": 4.6122, "InstructBabbage": 3.6905, "Davinci": 3.4792, "Jumbo": 3.0789}


def test_running_halies_questions(run, shared_data):
    named = [knowsim.Assistant(coach, name="TextDavinci"), knowsim.Assistant(crammer, name="jumbo")]
    summary = run(shared_data / "halie", assistant=named, turns=1).summary()
    rows = {(row["metric"], row["level"]): row for row in summary["correlations"]}
    session = rows["helpfulness", "session"]
    assert session["n"] == 49 + 38
    assert session["people_mean"] == pytest.approx((49 * 4.6122 + 38 * 3.0789) / 87, abs=1e-4)
    assert session["agent_mean"] == pytest.approx((49 * 5 + 38 * 2) / 87)
    assert session["pearson"]["low"] > 0.5
    assert (rows["helpfulness", "assistant"]["n"], rows["helpfulness", "assistant"]["pearson"]) == (2, None)
    assert rows["fluency", "session"]["pearson"]["mean"] is None
    unmatched = run(shared_data / "halie", out=summary["folder"] + "2", limit=1).summary()
    assert "correlations" not in unmatched and "--halie-model" in unmatched["warnings"][0]


def generic(request):
    """Fills in any schema, knowing nothing of the task."""
    schema = request.get("response_format", {}).get("json_schema", {}).get("schema")

    def fill(node):
        if "$ref" in node:
            return fill(schema["$defs"][node["$ref"].rpartition("/")[2]])
        if "properties" in node:
            return {name: fill(part) for name, part in node["properties"].items()}
        if "items" in node:
            return [fill(node["items"])]
        return node["enum"][0] if "enum" in node else {"string": "yes", "integer": 3}[node["type"]]

    return fill(schema) if schema else "Some text."


def test_the_command_on_every_kind_of_question(tmp_path, server):
    records = [
        {"question": "Choice?", "options": ["x", "y"], "answer": "A"},
        {"question": "Open?", "answer": ["no"]},
        {"_id": "1", "question": "Hops?", "answer": "yes", "supporting_facts": []},
        {"question": "Vague?", "annotations": [{"type": "singleAnswer", "answer": ["Yes"]}]},
    ]
    (tmp_path / "q.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    (tmp_path / "iqa.yaml").write_text("turns: 2\nlimit: 1\nbaselines: true\n", encoding="utf-8")
    server.handler = generic
    command = ["-m", "knowsim", "iqa", "q.jsonl", "--config", "iqa.yaml", "--limit", "4"]
    command += ["--assistant", server.spec("bot"), "--user", server.spec("lea"), "--out", "run", "--json"]
    done = python(*command, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    summary = json.loads(done.stdout)
    wanted = {"helpfulness": 3, "fluency": 3, "queries": 2, "accuracy": 0.75, "f1": 1, "direct_accuracy": 0}
    assert {name: summary["metrics"][name] for name in wanted} == wanted
    assert summary["unscored"] == {"direct_accuracy": 1}
    assert Counter(one["model"] for one in server.requests) == {"bot": 12, "lea": 20}
