import shutil
from pathlib import Path

import pytest

import knowsim
from knowsim._records.directions import direction_of

SMALL = {"user": "control:scripted", "topics": "seasons", "levels": "novice", "turns": 1, "progress": False}


@pytest.mark.parametrize(
    ("suite", "higher", "lower", "neither"),
    [
        ("tutoring", "responsiveness confused_adapted_shown", "load_ratio confused_unrepaired", "turns f1"),
        ("fork", "reward_at_fork probe_belief_f1", "probe_level_error", "probe_belief_f1_baseline"),
        ("iqa", "helpfulness direct_f1", "replies_refused", "queries alone_accuracy"),
        ("curate", "authors_pass_rate", "ablation_fail_rate", "ambiguous_rate"),
    ],
)
def test_built_in_metrics(suite, higher, lower, neither):
    for names, way in ((higher, "higher"), (lower, "lower"), (neither, None)):
        assert {direction_of(name, {"suite": suite}) for name in names.split()} == {way}


def test_a_run_stored_by_the_release(tmp_path):
    copy = shutil.copytree(Path(__file__).parents[1] / "samples" / "run_v1", tmp_path / "run")
    assert direction_of("cognitive_overload", knowsim.open_run(copy).protocol) == "lower"


def test_users_metrics_and_criteria_are_recorded_with_the_run(tmp_path):
    @knowsim.metric(better="lower")
    def jargon(episode):
        return 1

    def length(episode):
        return 1

    several = knowsim.metric(lambda episode: {"warm": 1, "other": 2}, better={"warm": "higher"})
    rubric = knowsim.Rubric(name="mine", criteria=[{"id": "clear", "description": "Clear?"}])
    judge = knowsim.judges.from_function(lambda episode: 3, rubric=rubric)
    metrics = [jargon, length, several]
    run = knowsim.run(assistants="control:ideal", metrics=metrics, judge=judge, out=tmp_path, **SMALL)
    expected = {"jargon": "lower", "length": None, "warm": "higher", "other": None, "clear": "higher"}
    assert {name: direction_of(name, run.protocol) for name in expected} == expected
    again = knowsim.judge_run(run, judge, progress=False)
    assert direction_of("clear", again.protocol) == "higher"
    with pytest.raises(knowsim.InputError, match="'higher' or 'lower', not 'less'"):
        knowsim.metric(length, better="less")
