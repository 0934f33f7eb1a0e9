"""graphs/, personas/ and the workspace that `knowsim init` makes of them."""

import ast
import importlib.util
import json
import os
import shlex
from pathlib import Path

import pytest
from fake_server import FakeServer
from langgraph.pregel import Pregel
from scripted_roles import any_role

import knowsim
from knowsim._cli.scaffold import workspace_files

ROOT = Path(__file__).parents[2]
GRAPHS = json.loads((ROOT / "langgraph.json").read_text("utf-8"))["graphs"]
EXAMPLES = [*ROOT.glob("graphs/*.py"), *ROOT.glob("personas/*.py"), *ROOT.glob("personas/*.yaml")]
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
    assert "topic" in graph.get_input_jsonschema()["properties"]
    assert "assistant" in graph.get_context_jsonschema()["properties"]
    # The server passes JSON, for the context as well as the input.
    context = {"assistant": "control:ideal", "user": "control:scripted", "turns": 2}
    assert graph.invoke({"topic": "seasons"}, context=context)["metrics"]["knowledge_gain"] > 0


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_takes_its_models_from_the_flags(name, command):
    with FakeServer(any_role) as server:
        roles = [word for role in ("assistant", "user", "judge") for word in (f"--{role}", server.spec(role))]
        done = command("run", "--graph", ROOT / GRAPHS[name], "--turns", 1, *roles, *ONE)
    assert done.status == 0
    assert {request["model"] for request in server.requests} == {"assistant", "user", "judge"}
    (verdict,) = only_episode().verdicts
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


def test_init_never_overwrites(command):
    Path("langgraph.json").write_text("mine", encoding="utf-8")
    assert command("init", "--json").json()["kept"] == ["langgraph.json"]
    assert command("init", "--json").json()["created"] == []
    assert command("init", "langgraph.json").status == 2
    assert Path("langgraph.json").read_text("utf-8") == "mine"
