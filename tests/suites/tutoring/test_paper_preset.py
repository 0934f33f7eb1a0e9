import json
import pickle
import re

import pytest

import knowsim
from knowsim._runner.settings.jobs import RunSettings
from knowsim._suites.tutoring.api import load_suite

SCRIPTED = {"preset": "paper", "user": "control:scripted", "progress": False}


def every_row(messages):
    ids = re.findall(r"^- (\w+) \(", messages[0]["content"], re.MULTILINE)
    assert "one row for every unit" in messages[0]["content"]
    return json.dumps({"units": [{"id": key, "teaching": "shallow", "attempt": "none"} for key in ids]})


def tutor(messages):
    return "Count the ways."


def test_the_preset_is_the_published_experiment(tmp_path, shared_data):
    items = f"{shared_data / 'knowsim_paper'}#math_003"
    run = knowsim.run(**SCRIPTED, topics=items, assistants=tutor, analyst=every_row, out=tmp_path)
    episodes, starts = list(run.episodes()), knowsim.load_topic(items).starting_states
    strategies = {one.assistant.partition("+")[2] for one in episodes}
    assert (len(episodes), strategies) == (9, {"adaptive", "comprehensive", "socratic"})
    for one in episodes:
        assert (one.status, one.metrics["turns"], one.metrics["load_ratio"] > 0) == ("complete", 15, True)
        known = {unit for unit, level in starts[one.factors["level"]].items() if level == "knows_well"}
        assert known == {unit for unit, level in one.details["start"]["levels"].items() if level == 3}
    assert {"published_calibration", "gain_steps", "load_ratio"} <= set(run.protocol["layout"]["headline"])
    assert not [warning for warning in run.summary()["warnings"] if "paper" in warning]


def test_a_given_setting_wins_and_the_run_says_what_is_not_the_papers(tmp_path):
    run = knowsim.run(**SCRIPTED, topics="seasons", assistants="control:ideal", turns=2, out=tmp_path)
    warnings = " ".join(run.summary()["warnings"])
    assert all(part in warnings for part in ("not the paper's: turns.", "sampled ones", "paper's scale"))
    assert [one.details["start"]["beliefs"] for one in run.episodes()] == [{}] * 3


def test_a_worker_gets_the_same_experiment():
    given = SCRIPTED | {"topics": "seasons", "assistants": "control:ideal"}
    suite = load_suite(RunSettings.read(None, given))
    assert pickle.loads(pickle.dumps(suite)).parts() == suite.parts()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "needs --topics"),
        ({"preset": "papers", "topics": "seasons"}, "preset 'papers'"),
        ({"cases": [{"topic": "seasons"}]}, "leave out `cases`"),
    ],
)
def test_a_preset_that_cannot_be_set_up_is_refused(given, message):
    with pytest.raises(knowsim.InputError, match=message):
        knowsim.run(**SCRIPTED | given)
