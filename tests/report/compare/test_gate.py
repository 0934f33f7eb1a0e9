import shutil
from pathlib import Path

import pytest

import knowsim
from knowsim._records import Store
from knowsim.testing import assert_calibrated

TOPICS = ["seasons", "fractions", "vaccines", "quadratics"]
SMALL = {"user": "control:scripted", "topics": TOPICS, "levels": "novice", "turns": 2, "progress": False}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    made = {
        name: knowsim.run(assistants=f"control:{name}", out=tmp_path_factory.mktemp(name), **SMALL)
        for name in ("ideal", "firehose")
    }
    return {name: run.folder for name, run in made.items()}


@pytest.mark.parametrize(
    ("order", "named", "status"),
    [
        ("ideal firehose", ["--metric", "cognitive_overload"], 1),
        ("firehose ideal", ["--metric", "cognitive_overload"], 0),
        ("ideal firehose", ["cognitive_overload"], 1),
        ("ideal firehose", ["--metric", "replies_refused"], 0),
        ("firehose ideal", ["--metric", "cognitive_overload:higher"], 1),
        ("ideal firehose", [], 1),
        ("ideal firehose", ["--metric", "turns"], 2),
        ("ideal", [], 2),
    ],
)
def test_the_gate_follows_the_direction_of_the_named_metrics(runs, command, order, named, status):
    assert command("compare", *map(runs.get, order.split()), "--fail-if-worse", *named).status == status


def test_what_could_not_be_tested_fails_the_gate(runs, command):
    gate = ("--fail-if-worse", "--metric", "knowledge_gain")
    knowsim.run(assistants="control:ideal", out="few", **SMALL | {"topics": TOPICS[:2]})
    done = command("compare", runs["ideal"], "few", *gate)
    assert done.status == 1 and "under 3 topics" in done.err
    broken = knowsim.run(assistants="control:ideal", out="broken", **SMALL)
    assert command("compare", runs["ideal"], "broken", *gate).status == 0
    with Store("broken") as store:
        store.save(
            next(broken.episodes()).model_copy(update={"status": "failed", "error": "X", "metrics": {}})
        )
    done = command("compare", runs["ideal"], "broken", *gate, "--json")
    assert done.status == 1 and "1 failed" in done.json()["gate"]["failures"][0]


def test_markdown_is_a_table_in_which_names_stay_text(runs, command):
    knowsim.run(assistants=knowsim.Assistant("control:firehose", name="a|<b>"), out="new", **SMALL)
    done = command("compare", runs["ideal"], "new", "--markdown", "--metric", "cognitive_overload,turns")
    head, _, overload, turns = (line for line in done.out.splitlines() if line.startswith("|"))
    assert r"| new/a\|\<b\> |" in head and "<b>" not in done.out
    assert "| worse |" in overload and "worse" not in turns and "better" not in turns


def test_the_pytest_helper_follows_directions_and_ignores_what_is_not_named(runs, tmp_path):
    watch = {"no_drop_in": ["cognitive_overload"], **SMALL}
    assert_calibrated("control:ideal", baseline=runs["firehose"], out=tmp_path / "a", **watch)
    with pytest.raises(AssertionError, match="cognitive_overload rose from 0"):
        assert_calibrated("control:firehose", baseline=runs["ideal"], out=tmp_path / "b", **watch)
    silent = knowsim.judges.from_function(lambda episode: None)
    assert_calibrated("control:ideal", at_least={"targeting": 0.1}, judge=silent, out=tmp_path / "c", **SMALL)


def test_responsiveness_is_compared_and_gated(tmp_path):
    two = SMALL | {"levels": ["novice", "advanced"]}
    good = assert_calibrated("control:ideal", at_least={"responsiveness": 0.3}, out=tmp_path / "a", **two)
    with pytest.raises(AssertionError, match="responsiveness dropped"):
        assert_calibrated(
            "control:lecturer", baseline=good, no_drop_in="responsiveness", out=tmp_path / "b", **two
        )
    rows = knowsim.compare(good, tmp_path / "b")["comparisons"]
    assert [row["outcome"] for row in rows if row["metric"] == "responsiveness"] == ["worse"]


def test_another_learner_or_rule_is_refused(runs, tmp_path):
    old = shutil.copytree(Path(__file__).parents[2] / "samples" / "run_v1", tmp_path / "old")
    for check in (
        lambda: knowsim.compare(old, runs["ideal"]),
        lambda: assert_calibrated("control:ideal", baseline=old, **SMALL),
    ):
        with pytest.raises(knowsim.InputError, match="learner was version 1 and is now version 2"):
            check()

    class Mine(knowsim.LearningRule):
        pass

    with pytest.raises(knowsim.InputError, match="rule"):
        assert_calibrated("control:ideal", baseline=runs["ideal"], rule=Mine(), **SMALL)
