"""graphs/, personas/ and the workspace that `knowsim init` makes of them."""

import ast
import importlib.util
import json
import os
import shlex
import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from fake_server import FakeServer
from langgraph.pregel import Pregel
from scripted_roles import any_role

import knowsim
from knowsim._cli.scaffold import workspace_files
from knowsim._graph.playing import load_graph

ROOT = Path(__file__).parents[2]
GRAPHS = json.loads((ROOT / "langgraph.json").read_text("utf-8"))["graphs"]
EXAMPLES = [*ROOT.glob("graphs/*.py"), *ROOT.glob("personas/*.py"), *ROOT.glob("personas/*.yaml")]
INPUTS = {
    "iqa": ({"question": "Where is Lima?", "answer": "Peru"}, "helpfulness"),
    "curate": ({"constraint": "I am allergic to nuts.", "request": "Shall I try satay?"}, "pass_rate"),
}
TUTORING = [name for name in GRAPHS if name not in INPUTS]
ONE = ("--topics", "seasons", "--levels", "novice", "--out", "run")


def only_episode():
    (episode,) = knowsim.open_run("run").episodes()
    return episode


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_loads_as_the_langgraph_server_loads_it(name):
    path, _, variable = GRAPHS[name].rpartition(":")
    spec = importlib.util.spec_from_file_location(name, ROOT / path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    graph = getattr(module, variable)
    assert isinstance(graph, Pregel) and graph.checkpointer is None
    given, metric = INPUTS.get(name, ({"topic": "seasons"}, None))
    assert given.keys() <= (form := graph.get_input_jsonschema()["properties"]).keys() and len(form) < 10
    assert "assistant" in graph.get_context_jsonschema()["properties"]
    # The server passes JSON, for the context as well as the input.
    if metric:
        with FakeServer(any_role) as server:
            context = {role: server.spec(role) for role in ("assistant", "user")}
            assert graph.invoke(given, context=context)["metrics"][metric] is not None
        return
    context = {"assistant": "control:ideal", "user": "control:scripted", "turns": 2}
    assert graph.invoke({"topic": "seasons"}, context=context)["metrics"]["knowledge_gain"] > 0


@pytest.mark.parametrize("name", TUTORING)
def test_a_graph_takes_its_models_from_the_flags(name, command):
    with FakeServer(any_role) as server:
        roles = [word for role in ("assistant", "user", "judge") for word in (f"--{role}", server.spec(role))]
        done = command("run", "--graph", ROOT / GRAPHS[name], "--turns", 1, *roles, *ONE)
    assert done.status == 0
    assert {request["model"] for request in server.requests} == {"assistant", "user", "judge"}
    (verdict,) = [one for one in only_episode().verdicts if one.rubric == "calibration"]
    assert len(verdict.details.get("debate", {}).get("members", ())) == (3 if name == "debate" else 0)


def test_the_reading_budget_ends_a_long_winded_conversation(command):
    roles = ("--assistant", "control:firehose", "--user", "control:scripted", "--no-early-stop")
    command("run", "--graph", ROOT / "graphs/reading_budget.py", *roles, *ONE)
    assert only_episode().details["stop_reason"] == "tired_of_reading"
    assert only_episode().metrics["words_read"] >= 300


@pytest.mark.parametrize(
    ("file", "words"),
    [("hesitant.yaml", ""), ("hurried.py", "Skip ahead"), ("quizzer.py", "go over this again")],
)
def test_a_persona_plays(file, words, command):
    roles = ("--assistant", "control:repeater", "--user", "control:scripted", "--turns", 6)
    assert command("run", "--personas", ROOT / "personas" / file, *roles, *ONE).status == 0
    assert only_episode().factors["persona"] == Path(file).stem
    assert any(words in message["content"] for message in only_episode().messages[::2])


def test_the_examples_are_short_listed_and_use_only_the_public_api():
    assert len((ROOT / "personas/hurried.py").read_text("utf-8").splitlines()) <= 10
    assert len((ROOT / "graphs/debate.py").read_text("utf-8").splitlines()) <= 25
    assert all(len(path.read_text("utf-8").splitlines()) <= 40 for path in ROOT.glob("graphs/*.py"))
    assert set(GRAPHS.values()) == {f"./graphs/{path.name}:graph" for path in ROOT.glob("graphs/*.py")}
    for path in (path for path in EXAMPLES if path.suffix == ".py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            names = (getattr(node, field, None) or "" for field in ("attr", "module", "name"))
            assert not [name for name in names if "._" in f".{name}"], path


def test_the_packaged_workspace_is_the_repositorys_examples():
    here = {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in EXAMPLES}
    here["langgraph.json"] = (ROOT / "langgraph.json").read_text("utf-8")
    assert workspace_files() == here, "Copy FILE to knowsim/_cli/scaffold/workspace/FILE.template."


def test_what_init_prints_works(command):
    change, run = (
        shlex.split(line) for line in command("init", "my study").out.splitlines() if line[:2] == "  "
    )
    assert change == ["cd", "my study"]
    os.chdir(change[1])
    assert command(*run[1:], "--json").json()["episodes"]["complete"] == 6


@pytest.mark.parametrize(
    ("origin", "url"),
    [
        ({"url": "file:///src/knowsim", "dir_info": {}}, "file:///src/knowsim"),
        (
            {"url": "https://git.example/k", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+https://git.example/k@abc",
        ),
        ({}, "file:///path/to/knowsim"),
    ],
)
def test_the_workspace_depends_on_knowsim_and_never_by_its_bare_name(origin, url, command, monkeypatch):
    installed = SimpleNamespace(read_text=lambda name: json.dumps(origin))
    monkeypatch.setattr("importlib.metadata.distribution", lambda name: installed)
    command("init")
    project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
    assert project["dependencies"] == [f"knowsim @ {url}"]


def test_two_learners_hear_one_tutor():
    heard = []

    def tutor(messages):
        heard.append(messages[-1]["content"])
        return f"Reply {len(heard)}."

    setup = knowsim.Setup(assistant=tutor, user="control:scripted", analyst="control:exact", turns=2)
    state = load_graph(ROOT / "graphs/two_learners.py").invoke({"topic": "seasons"}, context=setup)
    assert len(heard) == 2 and all("Ana: " in text and "Ben: " in text for text in heard)
    assert state["messages"][1::2] == state["peer"]["messages"][1::2]
    assert state["start"] != state["peer"]["start"] and len(state["peer"]["steps"]) == 2


def test_init_never_overwrites(command):
    Path("langgraph.json").write_text("mine", encoding="utf-8")
    assert command("init", "--json").json()["kept"] == ["langgraph.json"]
    assert command("init", "--json").json()["created"] == []
    assert command("init", "langgraph.json").status == 2
    assert Path("langgraph.json").read_text("utf-8") == "mine"
