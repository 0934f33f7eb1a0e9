from pathlib import Path

import pytest
from fake_server import FakeServer
from scripted_roles import REPLY, any_role

import knowsim

CASE = {"topic": "seasons", "level": "novice", "seed": 1, "beliefs": ["distance"]}
QUIET = {"user": "control:scripted", "progress": False}


@pytest.fixture
def parent(command):
    run = knowsim.run(cases=[CASE], assistant="control:repeater", turns=5, out="parent", **QUIET)
    return run, next(run.episodes())


def branches(run):
    return {episode.assistant.split(" ")[0]: episode for episode in run.episodes()}


def test_branches_share_the_earlier_turns_and_stay_out_of_the_parent(parent, command):
    run, episode = parent
    before = run.summary()
    changes = ("--reply", "No idea.", "--assistant", "control:ideal")
    done = command("fork", "parent", episode.id[:6], "--turn", 3, *changes, "--out", "fork", "--verbose")
    assert done.status == 0 and "No idea." in done.out and "What the learner gained" in done.out
    found = branches(knowsim.open_run("fork"))
    assert found["original"].messages == episode.messages
    assert episode.metrics.items() <= found["original"].metrics.items()
    for one in found.values():
        assert one.messages[:5] == episode.messages[:5]
        assert one.details["steps"][:2] == episode.details["steps"][:2]
    assert [m["content"] for m in found["reply"].messages[5::2]] == [
        "No idea.",
        *[episode.messages[1]["content"]] * 2,
    ]
    assert found["control:ideal"].metrics["reward_from_fork"] > found["original"].metrics["reward_from_fork"]
    assert found["reply"].metrics["reward_at_fork"] == 0
    assert run.summary() == before


def test_a_fork_that_changes_nothing_is_the_original_at_every_turn(parent):
    run, episode = parent
    forked = list(knowsim.fork(run, assistant="control:repeater", progress=False).episodes())
    assert len(forked) == 2 * 5
    for one in forked:
        assert one.messages == episode.messages and one.details["steps"] == episode.details["steps"]


def test_only_turns_from_the_fork_cost_calls_and_the_models_come_from_the_run(command):
    with FakeServer(any_role) as server:
        roles = {"assistant": server.spec("tutor"), "user": server.spec("user"), "judge": "none"}
        settings = {"turns": 4, "probe": False, "early_stop": False, "system_prompt": "Be brief."}
        run = knowsim.run(cases=[CASE], **roles, **settings, out="parent")
        server.requests.clear()
        arguments = (
            "fork",
            "parent",
            next(run.episodes()).id,
            "--turn",
            3,
            "--reply",
            f"Hm. {REPLY}",  # The scripted analyst quotes it, and is asked again if it is not there.
            "--out",
            "fork",
        )
        usage = command(*arguments, "--json").json()["usage"]
        assert {row["role"]: row["calls"] for row in usage} == {"analyst": 2, "user": 1, "assistant": 1}
        [asked] = [request["messages"] for request in server.requests if request["model"] == "tutor"]
        assert asked[0]["content"] == "Be brief." and asked[-2]["content"] == f"Hm. {REPLY}"
        count = len(server.requests)
        assert command(*arguments).status == 0 and len(server.requests) == count


def test_a_changed_belief_is_held_from_the_start_and_never_counts_as_resolved(parent):
    run, episode = parent
    forked = knowsim.fork(run, episode.id, turn=5, add_belief="rocking_axis", drop_belief="distance")
    added, dropped = branches(forked)["with"], branches(forked)["without"]
    assert added.messages[:8] == dropped.messages[:8] == episode.messages[:8]
    assert (added.metrics["misconceptions_held"], added.metrics["misconceptions_resolved"]) == (2, 0)
    assert (dropped.metrics["misconceptions_held"], dropped.metrics["misconceptions_resolved"]) == (0, None)
    levels = [one.details["steps"][3]["state"]["levels"] for one in (episode, added, dropped)]
    assert [(one["orbit"], one["tilt"]) for one in levels] == [(2, 3), (2, 2), (3, 3)]


def test_ahead_cuts_the_original_at_the_same_turn_and_repeats_take_new_seeds(parent):
    run, episode = parent
    forked = list(knowsim.fork(run, episode.id, turn=2, ahead=2, repeats=3).episodes())
    assert sorted(one.assistant for one in forked) == ["again"] * 3 + ["original"]
    assert {one.metrics["turns"] for one in forked} == {3} and len({one.seed for one in forked}) == 4


def test_a_branch_can_be_forked_and_keeps_its_own_assistant(parent):
    run, episode = parent
    first = knowsim.fork(run, episode.id, turn=2, assistant="control:ideal")
    for branch in branches(first).values():
        again = branches(knowsim.fork(first, branch.id, turn=4, ahead=1))["again"]
        assert again.messages == branch.messages[:8]


def test_a_python_assistant_must_be_given_again_unless_it_is_not_needed(command):
    def tutor(messages):
        return "Hello."

    run = knowsim.run(cases=[CASE], assistant=tutor, analyst="control:exact", turns=2, probe=False, **QUIET)
    where = {"episode": next(run.episodes()).id, "turn": 1, "reply": "Hm."}
    with pytest.raises(knowsim.InputError, match="--continue-with"):
        knowsim.fork(run, **where)
    assert knowsim.fork(run, **where, ahead=1).summary()["calls"] == 0
    assert knowsim.fork(run, **where, continue_with=tutor).summary()["calls"] == 1


def test_the_runs_config_brings_back_the_key_that_it_did_not_record(command, monkeypatch):
    monkeypatch.setenv("TUTOR_KEY", "made-up")
    with FakeServer(lambda request: "Hello.") as server:
        roles = f"user: control:scripted\nanalyst: control:exact\nprobe: false\ncases: [{CASE}]\n"
        tutor = f"assistants: [{{model: '{server.spec()}', key_env: TUTOR_KEY}}]"
        Path("run.yaml").write_text(roles + tutor, encoding="utf-8")
        knowsim.run("run.yaml", turns=1, out="parent")
        assert command("fork", "parent", "--config", "run.yaml").status == 0
        assert [headers["authorization"] for headers in server.headers] == ["Bearer made-up"] * 2


def test_a_real_assistant_is_not_scored_by_the_exact_analyst_unasked(parent):
    with pytest.raises(knowsim.InputError, match="Name an --analyst"):
        knowsim.fork(parent[0], assistant=lambda messages: "A fine explanation.")


def test_an_assistant_that_keeps_its_own_history_cannot_join_midway(parent):
    run, episode = parent
    with pytest.raises(knowsim.InputError, match="keeps its own history"):
        knowsim.fork(run, episode.id, turn=2, assistant=knowsim.Assistant(["Hi."], history=False))


def test_a_graph_that_ignores_the_given_reply_fails_the_branch(parent):
    run, episode = parent
    graph = knowsim.tutoring_graph(
        replace={"assistant": lambda state: {"messages": [("assistant", "Mine.")]}}
    )
    branch = branches(knowsim.fork(run, episode.id, turn=2, reply="Hm.", graph=graph))["reply"]
    assert branch.status == "failed" and "did not carry on" in branch.error


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (("--turn", 6), "has turns 1 to 5"),
        (("--reply", "Hm."), "name the episode and its --turn"),
        (("--turn", 1, "--reply", " "), "A reply is empty"),
        (("--add-belief", "distance"), "already holds"),
        (("--drop-belief", "same_season"), "does not hold"),
        (("--add-belief", "distanse"), "Did you mean 'distance'"),
        (("--assistant", "control:nobody"), "Unknown control"),
        (("--out", "parent"), "the run being forked"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(parent, command, more, message):
    done = command("fork", "parent", parent[1].id, *more)
    assert done.status == 2 and message in done.err and not Path("runs").exists()
