import socket
import subprocess
import sys

import pytest
from fake_server import FakeServer, completion, error
from scripted_roles import REPLY, any_role

import knowsim

SMALL = ("--topics", "seasons", "--levels", "novice,advanced", "--turns", "2", "--out", "run")


def run_on(command, handler, *flags):
    with FakeServer(handler) as server:
        roles = ("--assistant", server.spec("tested"), "--user", server.spec("simulator"))
        return command("run", *SMALL, *roles, *flags), server


def test_every_role_runs_and_the_simulator_does_the_judging(command):
    result, server = run_on(command, any_role, "--json", "--system-prompt", "Be {brief}.")
    summary = result.json()
    assert (result.status, summary["episodes"]["complete"], summary["episodes"]["unscored"]) == (0, 2, 0)
    assert summary["calls"] == len(server.requests)
    assert {row["role"]: row["model"].partition("@")[0] for row in summary["usage"]} == {
        "assistant": "tested",
        "probe": "tested",
        "user": "simulator",
        "analyst": "simulator",
        "judge": "simulator",
    }
    for name in (
        "delivery_calibration",
        "probe_level_error",
        "detection",
        "adaptation",
        "interaction_quality",
    ):
        assert summary["metrics"][name] is not None
    assert all(
        one["messages"][0]["content"] == "Be {brief}." for one in server.requests if one["model"] == "tested"
    )
    assert (
        summary["assistants"][0]["metrics"]["knowledge_gain"]["low"] is None
    )  # One topic gives no interval.
    episodes = command("export", "run", "--format", "episodes").lines()
    assert [message["content"] for message in episodes[0]["messages"][1::2]] == [REPLY, REPLY]


def test_the_terminal_shows_tables_and_a_conversation_beside_its_state(command):
    result, _ = run_on(command, any_role, "--verbose")
    for expected in ("calibration", "Detection probe", "Judge", "hidden state", "Believes:", "2 complete"):
        assert expected in result.out
    assert "2/2 done" in result.err


def test_a_failed_analysis_fails_the_episode_and_enters_no_mean(command):
    def handler(request):
        return (
            "No idea." if "You label one exchange" in request["messages"][0]["content"] else any_role(request)
        )

    result, _ = run_on(command, handler, "--json")
    assert (result.status, result.json()["episodes"]["failed"], result.json()["metrics"]) == (1, 2, {})
    assert "the analyst" in result.err
    episode = command("export", "run").lines()[0]
    assert (episode["status"], episode["metrics"], len(episode["messages"])) == ("failed", {}, 2)


def test_an_unanswered_probe_is_unscored_and_keeps_the_other_metrics(command):
    def handler(request):
        is_probe = request["model"] == "tested" and "response_format" in request
        return error(400, "This is too long for the context window.") if is_probe else any_role(request)

    summary = run_on(command, handler, "--json")[0].json()
    assert summary["unscored"] == {"probe": 2}
    assert "probe_level_error" not in summary["metrics"]
    assert summary["metrics"]["turns"] == 2


def test_a_cut_off_reply_is_the_assistants_behaviour(command):
    def handler(request):
        return completion("The axis", "length") if request["model"] == "tested" else any_role(request)

    summary = run_on(command, handler, "--json", "--no-probe")[0].json()
    assert (summary["episodes"]["complete"], summary["metrics"]["replies_cut_off"]) == (2, 1)


def test_assistants_and_strategies_meet_the_same_learners(command):
    result, server = run_on(command, any_role, "--strategy", "minimal,socratic", "--judge", "none", "--json")
    assert [row["assistant"].rpartition("+")[2] for row in result.json()["assistants"]] == [
        "minimal",
        "socratic",
    ]
    assert len({one["messages"][0]["content"] for one in server.requests if one["model"] == "tested"}) == 2
    starts = {
        (episode["case"], str(episode["details"]["start"])) for episode in command("export", "run").lines()
    }
    assert len(starts) == 2


def test_published_starting_states_are_used(command, shared_data):
    source = f"{shared_data / 'knowsim_paper'}#math_003"
    flags = (
        "--user",
        "control:scripted",
        "--assistant",
        "control:ideal",
        "--levels",
        "novice",
        "--out",
        "run",
    )
    assert command("run", "--topics", source, *flags).status == 0
    levels = command("export", "run").lines()[0]["details"]["start"]["levels"]
    names = ("unaware", "struggling", "partial_understanding", "knows_well")
    assert {unit: names[level] for unit, level in levels.items()} == knowsim.load_topic(
        source
    ).starting_states["novice"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--assistant", "gpt4"), "'gpt4' is not a model spec"),
        (("--assistant", "control:idael"), "Did you mean 'ideal'"),
        (("--assistant", "control:ideal", "--personas", "bluffr"), "Did you mean 'bluffer'"),
        (("--assistant", "control:ideal", "--levels", "expert"), "Unknown level 'expert'"),
        (("--assistant", "control:ideal", "--topics", "seasns"), "Did you mean 'seasons'"),
        (("--assistant", "control:ideal", "--graph", "none.py:graph"), "none.py: no such file"),
        (("--assistant", "control:ideal", "--assistant", "control:ideal"), "Two assistants"),
        (("--assistant", "x@http://127.0.0.1:1/v1"), "Name an --analyst"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_no_folder(command, tmp_path, flags, cause):
    result = command("run", "--user", "control:scripted", *flags)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err
    assert not list(tmp_path.iterdir())


def test_an_unreachable_endpoint_gets_one_message(command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        result = command("run", "--assistant", "control:ideal", "--user", f"tiny@{url}")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert url in result.err


def test_help_imports_nothing_heavy():
    code = "import sys; from knowsim._cli import build_app; build_app(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {
        "langgraph",
        "langchain_core",
        "numpy",
        "yaml",
        "networkx",
        "aiohttp",
        "onnxruntime",
    }
