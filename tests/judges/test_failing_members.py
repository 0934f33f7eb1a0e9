"""A panel with a member that fails, through each command."""

import json

import pytest
from fake_server import FakeServer
from scripted_roles import any_role

import knowsim
from knowsim import judges

LESSON = {
    "topics": "seasons",
    "levels": "novice",
    "assistants": "control:ideal",
    "user": "control:scripted",
    "turns": 1,
}


@pytest.mark.parametrize("job", ["run", "judge", "iqa", "curate"])
def test_the_same_command_retries_a_member_that_was_down(job, tmp_path):
    is_down = True

    def member(episode):
        if is_down:
            raise knowsim.ModelError("unavailable", "503")
        return {one.id: one.scale[1] for one in rubric.criteria}

    rubric = knowsim.load_rubric({"iqa": "iqa", "curate": "constraint"}.get(job, "calibration"))
    steady = judges.from_function(
        lambda e: {one.id: one.scale[1] for one in rubric.criteria}, rubric=rubric, name="steady"
    )
    panel, out = [steady, steady, judges.from_function(member, rubric=rubric)], tmp_path / "run"
    if job == "judge":
        knowsim.run(**LESSON, out=out)
    with FakeServer(any_role) as server:
        spec = server.spec("model")
        command = {
            "run": lambda: knowsim.run(**LESSON, judge=panel, out=out),
            "judge": lambda: knowsim.judge_run(out, judge=panel),
            "iqa": lambda: knowsim.run_iqa(
                assistants=spec, user=spec, judge=panel, limit=1, turns=1, out=out
            ),
            "curate": lambda: knowsim.run_curate(
                assistants=spec, judge=panel, limit=1, scenarios=[1], out=out
            ),
        }[job]
        first = command().summary()
        assert first["episodes"]["needs_retry"] == 1 and "A member failed in 1" in json.dumps(
            first["warnings"]
        )
        assert {
            one.value for one in next(iter(knowsim.open_run(out).episodes())).verdicts[-1].scores.values()
        } == {None}
        is_down = False
        again = command().summary()
    assert again["episodes"]["needs_retry"] == 0 and "A member" not in json.dumps(again["warnings"])
    assert None not in {
        one.value for one in next(iter(knowsim.open_run(out).episodes())).verdicts[-1].scores.values()
    }
