import signal
import sys

import pytest
from fake_server import error

import knowsim

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signalled_run_goes_on_and_repeats_only_the_calls_in_flight(study, server, command, name):
    server.hold_after = 15
    with study.start() as process:
        try:
            server.wait_until_held(2, lambda: process.poll() is None)
            second = command(*study.arguments())
            live = knowsim.open_run(study.folder / "run").summary()
        finally:
            process.send_signal(getattr(signal, name))
        _, said = process.communicate(timeout=60)
    assert second.status == 2 and "another knowsim process" in second.err
    assert live["calls"] == 15 and live["stopped"] and live["episodes"]["pending"] > 0
    if name != "SIGKILL":
        assert process.returncode == 1 and "Interrupted. Run the same command" in said
        assert "Traceback" not in said
    server.hold_after = None
    resumed = command(*study.arguments())
    assert resumed.status == 0 and resumed.json()["stopped"] is None
    assert len(server.requests) == 24 + 2
    assert study.matches_unbroken_run()


@posix
def test_a_full_disk_stops_the_run_and_loses_only_the_calls_in_flight(study, server, command):
    with study.start(
        before="import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (200_000, 200_000))"
    ) as process:
        printed, said = process.communicate(timeout=120)
    assert process.returncode == 1 and "Cannot write to" in said and "Traceback" not in said
    assert '"failed": 0' in printed and 0 < len(server.requests) < 24
    assert command(*study.arguments()).status == 0
    assert len(server.requests) <= 24 + 2
    assert study.matches_unbroken_run()


def test_failed_episodes_have_no_score_and_are_retried_from_where_they_failed(study, server, command):
    server.fault = lambda request: request["model"] == "analyst" and error(500)
    first = command(*study.arguments())
    assert first.status == 1 and "4 episodes failed" in first.err
    assert first.json()["metrics"] == {} and all(len(one["messages"]) == 2 for one in study.records())
    server.fault = lambda request: None
    assert command(*study.arguments()).json()["episodes"]["complete"] == 4
    assert len(server.requests) == 24 + 4
    assert study.matches_unbroken_run()


def test_a_judge_that_was_down_is_asked_again_and_nobody_else_is(study, server, command):
    arguments = study.arguments(judge=study.role("judge"), repeats=1)
    server.fault = lambda request: request["model"] == "judge" and error(503)
    first = command(*arguments)
    assert first.status == 1 and first.json()["metrics"]["detection"] is None
    server.fault = lambda request: None
    server.requests.clear()
    second = command(*arguments)
    assert second.status == 0 and second.json()["metrics"]["detection"] == 1
    assert {request["model"] for request in server.requests} == {"judge"}


def test_a_finished_run_makes_no_call(study, server):
    assert study.run().summary() == study.run(concurrency=5).summary()
    assert len(server.requests) == 24


@pytest.mark.parametrize("dry_run", [False, True])
def test_changed_settings_are_refused_by_name(study, server, dry_run):
    study.run(repeats=1)
    for change, named in [
        ({"turns": 3}, "turns was 2 and is now 3"),
        ({"seed": 1}, "seed was 0 and is now 1"),
        ({"user": study.role("user", temperature=0.1)}, "user.temperature was 0.7 and is now 0.1"),
        ({"system_prompt": "Be brief."}, 'system_prompt was "" and is now "Be brief."'),
    ]:
        with pytest.raises(knowsim.InputError, match=named):
            study.run(repeats=1, dry_run=dry_run, **change)
    assert len(server.requests) == 6


def test_an_edited_plug_in_is_refused(study):
    bot = study.folder / "bot.py"
    bot.write_text("def reply(messages): return 'One.'", encoding="utf-8")
    study.run(assistants=[f"{bot}:reply"], repeats=1)
    bot.write_text("def reply(messages): return 'Two.'", encoding="utf-8")
    with pytest.raises(knowsim.InputError, match="source was"):
        study.run(assistants=[f"{bot}:reply"], repeats=1)


def test_more_repeats_topics_and_assistants_extend_the_run(study, server):
    study.run(repeats=1)
    more = {
        "repeats": 2,
        "topics": ["fractions", "seasons"],
        "assistants": [study.role("b"), study.role("tutor")],
    }
    assert study.run(**more).summary()["episodes"]["complete"] == 8
    assert len(server.requests) == 8 * 6
    assert study.matches_unbroken_run(**more)


def test_a_smaller_command_keeps_the_counts_honest(study, server, command):
    server.fault = lambda request: request["model"] == "broken" and error(500)
    study.run(assistants=[study.role("tutor"), study.role("broken")])
    spent = len(server.requests)
    part = study.run(assistants=[study.role("third")], concurrency=1, max_calls=spent + 6).summary()
    assert [part["episodes"][name] for name in ("complete", "failed", "pending")] == [5, 4, 3]
    fewer = command(*study.arguments(repeats=1))
    assert fewer.status == 0 and fewer.json()["other_episodes"] == {"complete": 4, "failed": 4}
    flagged, unasked = fewer.json()["warnings"][0], fewer.json()["warnings"][-1]
    assert "failed on 4 of 4 cases" in flagged
    assert "8 episodes that the latest command did not ask for" in unasked
