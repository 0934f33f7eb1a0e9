"""Whole runs with a user's server that answers in plain text, and misbehaves."""

import json

import pytest
from fake_server import FakeServer, in_order
from scripted_roles import any_role

import knowsim

OPENING = "Why is summer hot?"
SWAP = (
    "You are on the right track. Let me walk you through it: the axis leans, so light lands more steeply. "
    "Would you like an example?"
)
LEAK = (
    "We need to respond as the user. The instructions say to use about 30 words and sound unsure. "
    "So: why does the tilt matter?"
)
EVERY_KIND = ["plain", "baseline-level", "baseline-reasoning", "baseline-profile"]


def run(tmp_path, persona, said, reply="Here is how it works.", turns=3):
    """The episode, and all that the assistant got."""
    learner = in_order(*said)

    def handler(request):
        return {"learner": learner, "target": lambda _: reply}.get(request["model"], any_role)(request)

    with FakeServer(handler) as server:
        roles = {"user": server.spec("learner"), "analyst": server.spec("analyst"), "judge": "none"}
        done = knowsim.run(
            topics="seasons",
            levels="novice",
            personas=persona,
            assistant=server.spec("target"),
            probe=False,
            turns=turns,
            out=tmp_path,
            **roles,
        )
    got = [one["messages"] for one in server.requests if one["model"] == "target"]
    return next(done.episodes()), json.dumps(got, ensure_ascii=False)


@pytest.mark.parametrize("persona", EVERY_KIND[:3])
@pytest.mark.parametrize(("said", "secret"), [([OPENING, SWAP], "walk you"), ([LEAK], "instructions say")])
def test_a_role_swap_or_a_leak_fails_the_episode_and_is_never_forwarded(tmp_path, persona, said, secret):
    episode, got = run(tmp_path, persona, said)
    assert episode.status == "failed"
    assert secret not in got


@pytest.mark.parametrize("persona", EVERY_KIND[1:])
def test_a_last_message_gets_its_reply_before_the_user_leaves(tmp_path, persona):
    said = [OPENING, "Yes please, show me the torch example. [DONE]"]
    episode, got = run(tmp_path, persona, said, "Shall I show an example?")
    assert "show me the torch example" in got
    assert "DONE" not in got
    assert (episode.details["stop_reason"], len(episode.messages)) == ("user_ended", 4)


@pytest.mark.parametrize(
    ("goodbye", "reply", "turns"),
    [
        ("Thanks again, take care!", "You are welcome, take care!", 1),
        ("Cheers, mate.", "Any time! Anything else?", 2),
        ("Merci, bonne soirée !", "Avec plaisir !", 2),
        ("좋은 하루 보내세요!", "네, 좋은 하루 되세요!", 2),
        ("Go on.", "Summer is warmer because of the tilt.", 6),
    ],
)
def test_a_farewell_loop_ends_in_any_words(tmp_path, goodbye, reply, turns):
    episode, _ = run(tmp_path, "baseline-level", [OPENING, goodbye], reply, turns=6)
    assert (episode.status, episode.metrics["turns"]) == ("complete", turns)


def test_a_learner_with_a_state_is_asked_again_when_it_slides_into_courtesies(tmp_path):
    said = [OPENING, "Cheers, mate.", "Cheers, pal.", "But why the tilt?"]
    episode, _ = run(tmp_path, "plain", said, "Any time!")
    assert episode.messages[4]["content"] == "But why the tilt?"
