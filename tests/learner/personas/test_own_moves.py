"""A persona's own move and state, through the public API."""

from pathlib import Path

import pytest
from fake_server import FakeServer
from scripted_roles import any_role

import knowsim

IMPATIENT = str(Path(__file__).parents[3] / "personas" / "impatient.py")
SETTINGS = {
    "topics": "seasons",
    "levels": "novice",
    "personas": IMPATIENT,
    "assistant": "control:firehose",
    "analyst": "control:exact",
    "judge": "none",
    "probe": False,
    "early_stop": False,
    "turns": 4,
}


def moves(run):
    steps = next(run.episodes()).details["steps"]
    return [(step["move"]["kind"] == "vent", step["move"]["state"]["frustration"]) for step in steps]


RISING = [(False, 0), (False, 1), (True, 2), (True, 3)]


def test_state_is_saved_with_each_step_shown_and_carried_into_a_fork(tmp_path):
    run = knowsim.run(**SETTINGS, user="control:scripted", out=tmp_path / "run")
    assert moves(run) == RISING
    episode = next(run.episodes())
    assert episode.messages[4]["content"] == "This is getting frustrating. Try it another way."
    assert "frustration: 3" in episode._repr_html_()
    branch = knowsim.fork(
        run, episode.id, turn=2, assistant="control:firehose", personas=IMPATIENT, out=tmp_path / "fork"
    )
    assert moves(branch) == RISING


def test_state_survives_a_resume_and_a_model_words_the_move(tmp_path):
    with FakeServer(any_role) as server:
        knowsim.run(**SETTINGS, user=server.spec(), out=tmp_path, max_calls=2)
        assert moves(knowsim.run(**SETTINGS, user=server.spec(), out=tmp_path)) == RISING
    asked = ["getting frustrating" in request["messages"][-1]["content"] for request in server.requests]
    assert asked == [False, False, True, True]


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda view: view.state.update(seen={1}), "must be JSON"),
        (lambda view: view.state.update(diary="x" * 20_000), "under 10,000 characters"),
        (lambda view: view.with_move("vent", ""), "needs a name and a meaning"),
        (lambda view: view.with_move("vent", "Ugh.", shows=["confusd"]), "confused"),
    ],
)
def test_a_move_or_state_that_cannot_be_saved_is_refused(act, cause):
    def odd(view):
        act(view)
        return "Hm."

    graph = knowsim.tutoring_graph(persona=odd, assistant="control:vague", user="control:scripted")
    with pytest.raises(knowsim.InputError, match=cause):
        graph.invoke({"topic": "seasons"})
