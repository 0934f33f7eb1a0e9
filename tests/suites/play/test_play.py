import io
import signal
import subprocess
import sys

import pytest
from fake_server import FakeServer, error
from scripted_roles import REPLY, any_role, is_user

import knowsim

SCRIPTED = ("--user", "control:scripted", "--analyst", "control:exact", "--level", "novice", "--turns", "3")


@pytest.fixture
def play(command, monkeypatch):
    def run(typed, *arguments):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        return command("play", "--out", "mine", *arguments)

    return run


def episode():
    (only,) = knowsim.open_run("mine").episodes()
    return only


def said(role):
    return [message["content"] for message in episode().messages if message["role"] == role]


def test_a_person_who_says_what_an_assistant_said_gets_its_scores(play):
    settings = {"topics": "seasons", "levels": "novice", "turns": 3, "user": "control:scripted"}
    model = knowsim.run(assistants="control:ideal", out="model", **settings)
    (theirs,) = model.episodes()
    replies = [message["content"].replace("\n", "\\\n") for message in theirs.messages[1::2]]
    done = play("\n\n".join(replies), *SCRIPTED, "--json")
    assert (done.status, done.json()["episodes"]["complete"]) == (0, 1)
    assert (episode().messages, episode().metrics) == (theirs.messages, theirs.metrics)
    assert episode().metrics["knowledge_gain"] > 0
    assert {row["difference"] for row in knowsim.compare("model", "mine")["comparisons"]} == {0}


def test_the_end_of_input_saves_without_scoring_or_showing_hidden_state(play):
    left = play("First.\n", *SCRIPTED)
    assert left.status == 1 and "--out mine" in left.err
    assert (episode().status, episode().metrics, said("assistant")) == ("failed", {}, ["First."])
    first, second = said("user")
    assert left.out.split("later.\n")[1] == f"\nUser: {first}\n\nYou: First.\n\nUser: {second}\n\nYou: "
    assert "novice" not in left.err

    done = play("Second.\nThird.\n", *SCRIPTED)
    assert (done.status, said("assistant")) == (0, ["First.", "Second.", "Third."])
    assert "Assistant: First." in done.out and "hidden state" in done.out


def test_ctrl_c_at_the_prompt_loses_nothing(play, tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    start = (
        "import signal, knowsim._cli as c; signal.signal(signal.SIGINT, signal.default_int_handler); c.main()"
    )
    line = [sys.executable, "-c", start, "play", "--out", "mine", *SCRIPTED]
    with subprocess.Popen(line, cwd=tmp_path, encoding="utf-8", **pipes) as process:
        process.stdin.write("Première.\n")
        process.stdin.flush()
        shown = ""
        while shown.count("You: ") < 2:
            shown += (character := process.stdout.read(1))
            assert character
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 1
        assert process.stderr.read().strip().startswith("Saved, but not scored")
    assert play("/end\n", *SCRIPTED).status == 0
    assert (said("assistant"), episode().details["stop_reason"]) == (["Première."], "person_ended")


def test_words_survive_a_failed_analyst_and_no_call_is_made_twice(play):
    with FakeServer(any_role) as server:
        flags = ("--user", server.spec(), "--level", "novice", "--turns", "2", "--judge", "none")
        server.handler = lambda request: any_role(request) if is_user(request) else error(401)
        stopped = play("First.\n", *flags)
        assert stopped.status == 1 and "novice" not in stopped.out + stopped.err
        server.handler = any_role
        assert play("Second.\n", *flags).status == 0
        assert sum(map(is_user, server.requests)) == 2
    assert said("assistant") == ["First.", "Second."]


def test_the_users_seat_is_given_a_part_and_scores_the_assistant(play):
    with FakeServer(any_role) as server:
        flags = ("--seat", "user", "--assistant", server.spec("tutor"), "--analyst", server.spec("analyst"))
        done = play("/end\nWhy is summer warm?\n/end\n", *flags, "--level", "novice")
        told = [request["messages"] for request in server.requests if request["model"] == "tutor"]
    assert done.status == 0
    assert all(text in done.out for text in ("no reply to score yet", "You believe: ", f"Assistant: {REPLY}"))
    assert told[0] == [{"role": "user", "content": "Why is summer warm?"}]
    assert len(episode().details["steps"]) == episode().metrics["turns"] == 1
    assert episode().metrics["interaction_quality"] == 1
    assert knowsim.open_run("mine").protocol["settings"]["user"] == "person"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--seat", "judge"), "Unknown seat"),
        (("--assistant", "local"), "leave out --assistant"),
        (("--seat", "user", "--user", "local"), "leave out --user"),
        ((*SCRIPTED, "--topic", "all"), "12 conversations"),
        (("--user", "control:scripted"), "Name an --analyst"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_typed(play, tmp_path, flags, cause):
    done = play("", *flags)
    assert (done.status, done.out) == (2, "") and cause in done.err
    assert not (tmp_path / "mine").exists()
