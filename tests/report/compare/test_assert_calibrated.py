from pathlib import Path

import pytest

import knowsim
from knowsim.testing import assert_calibrated

TOPICS = ["seasons", "fractions", "vaccines", "quadratics"]
SMALL = {"user": "control:scripted", "topics": TOPICS, "levels": "novice", "turns": 2}
SILENT = knowsim.judges.from_function(lambda e: None)
ANY = {"at_least": {"delivery_calibration": 0}}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_floors_and_ceilings():
    bounds = {"at_least": {"delivery_calibration": 0.4}, "at_most": {"cognitive_overload": 0.1}}
    assert assert_calibrated("control:ideal", **bounds, **SMALL).summary()["episodes"]["complete"] == 4
    with pytest.raises(AssertionError, match=r"(?s)at least 0\.4.*at most 0\.1.*knowsim view runs"):
        assert_calibrated("control:firehose", **bounds, **SMALL)


def test_a_drop_against_the_baseline_fails_and_a_rise_passes():
    knowsim.run(assistants="control:ideal", out="good", **SMALL)
    knowsim.run(assistants="control:vague", out="bad", **SMALL)
    assert_calibrated("control:ideal", baseline="good", **SMALL)
    assert_calibrated("control:ideal", baseline="bad", **SMALL)
    with pytest.raises(AssertionError, match=r"delivery_calibration dropped from 0\.\d+ to 0\.000"):
        assert_calibrated("control:vague", baseline="good", **SMALL)
    with pytest.raises(AssertionError, match="1 unpaired"):
        assert_calibrated("control:ideal", baseline="good", **SMALL | {"topics": TOPICS[:3]})
    with pytest.raises(AssertionError, match="cannot be paired"):
        assert_calibrated("control:ideal", baseline="good", no_drop_in="typo", **SMALL)
    with pytest.raises(knowsim.InputError, match="turns was 2 and is now 3"):
        assert_calibrated("control:ideal", baseline="good", **SMALL | {"turns": 3})


def test_too_few_topics_cannot_pass_a_baseline():
    one = SMALL | {"topics": "seasons", "repeats": 4}
    baseline = knowsim.run(assistants="control:ideal", **one)
    with pytest.raises(AssertionError, match="under 3 topics"):
        assert_calibrated("control:vague", baseline=baseline, **one)


def test_the_same_drop_on_every_topic_fails_though_no_test_could_show_it():
    def steady(episode):
        return float(episode.metrics["knowledge_gain"] > 0)

    baseline = knowsim.run(assistants="control:ideal", metrics=steady, **SMALL)
    with pytest.raises(AssertionError, match=r"steady dropped from 1\.000 to 0\.000"):
        assert_calibrated("control:vague", baseline=baseline, no_drop_in="steady", metrics=steady, **SMALL)


def breaks_on_seasons(messages):
    return 1 / ("summer" not in messages[0]["content"]) and "Go on."


@pytest.mark.parametrize(
    ("assistant", "settings", "cause"),
    [
        (breaks_on_seasons, ANY, "1 episodes failed"),
        (breaks_on_seasons, ANY | {"max_calls": 1}, "did not finish"),
        ("control:ideal", {"at_least": {"interaction_quality": 1}, "judge": SILENT}, "unscored in 4 of 4"),
        ("control:ideal", {"at_least": {"knowlege_gain": 0}}, "Did you mean 'knowledge_gain'"),
        ("control:ideal", {"at_least": {"confused_adapted": 0}}, "applied to no episode"),
        ("control:ideal", {"at_most": {"turns": float("nan")}}, "at most nan"),
    ],
)
def test_what_was_not_measured_never_passes(assistant, settings, cause):
    with pytest.raises(AssertionError, match=cause):
        assert_calibrated(assistant, analyst="control:exact", probe=False, **SMALL, **settings)


def test_a_regression_suite_is_an_experiment_file():
    suite = Path(__file__).parents[2] / "samples" / "regressions_v1.yaml"
    settings = {"at_least": {"delivery_calibration": 0.3}, "user": "control:scripted"}
    assert_calibrated("control:ideal", suite, **settings)
    with pytest.raises(AssertionError, match="at least"):
        assert_calibrated("control:vague", suite, **settings)


def test_old_replies_are_never_tested_and_something_must_be_checked():
    Path("study.yaml").write_text("out: study\n", encoding="utf-8")
    knowsim.run("study.yaml", assistants="control:ideal", **SMALL)
    assert assert_calibrated("control:ideal", "study.yaml", **ANY, **SMALL).folder.name != "study"
    with pytest.raises(knowsim.InputError, match="holds a run already"):
        assert_calibrated("control:ideal", out="study", **ANY, **SMALL)
    with pytest.raises(knowsim.InputError, match="Nothing would be checked"):
        assert_calibrated("control:ideal", **SMALL)
