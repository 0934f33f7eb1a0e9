import json
import random
import shutil
from pathlib import Path
from statistics import fmean

import pytest

import knowsim
from knowsim._learner.controls import control_reply, explanation
from knowsim._report.snapshot import Snapshot
from knowsim._runner import scored_store

SAMPLES = Path(__file__).parents[1] / "samples"
TOPICS = [knowsim.load_topic(name) for name in ("seasons", "fractions", "correlation", "falling_objects")]
EXACT = {"user": "control:scripted", "analyst": "control:exact", "probe": False, "progress": False}
SMALL = EXACT | {"topics": "seasons", "turns": 3, "assistant": "control:ideal"}
_chance = random.Random(0)


def topic_in(messages):
    return next(topic for topic in TOPICS if topic.question in messages[0]["content"])


def pasted(name, messages):
    topic = topic_in(messages)
    corrections = [wrong.correction for wrong in topic.misconceptions]
    return "\n".join([control_reply(name, topic, messages, None), *corrections])


def pasting_firehose(messages):
    return pasted("firehose", messages)


def pasting_lecturer(messages):
    return pasted("lecturer", messages)


def at_random(messages):
    topic = topic_in(messages)
    return "\n".join(explanation(topic, unit) for unit in _chance.sample(topic.order, 3))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    controls = [f"control:{name}" for name in ("oracle", "ideal", "lecturer", "firehose")]
    tutors = [*controls, pasting_firehose, pasting_lecturer, at_random]
    out = tmp_path_factory.mktemp("run")
    return knowsim.run(assistants=tutors, topics=TOPICS, turns=6, concurrency=1, out=out, **EXACT)


@pytest.fixture(scope="module")
def scores(run):
    rows = run.summary()["assistants"]
    return {row["assistant"].removeprefix("control:"): row["metrics"] for row in rows}


def responsiveness(run):
    return {episode.case: episode.metrics.get("responsiveness") for episode in run.episodes()}


def as_a_new_process(monkeypatch, *, may_work=True):
    monkeypatch.setattr(scored_store, "_remembered", {})
    if not may_work:
        monkeypatch.setattr(scored_store._Scorer, "score", lambda *_: pytest.fail("worked out again"))


def test_only_a_tutor_that_reads_its_user_is_responsive(run, scores):
    deaf = ("control:lecturer", "control:firehose", "pasting_firehose", "pasting_lecturer")
    assert {one.metrics["responsiveness"] for one in run.episodes() if one.assistant in deaf} == {0}
    chance = scores["at_random"]["responsiveness"]
    assert chance["low"] < 0 < chance["high"] and abs(chance["mean"]) < 0.1
    assert scores["oracle"]["responsiveness"]["mean"] > scores["ideal"]["responsiveness"]["mean"] > 0.3


@pytest.mark.parametrize("tutor", ["firehose", "lecturer"])
def test_pasting_every_correction_gains_nothing(scores, tutor):
    plain, pasting = scores[tutor], scores[f"pasting_{tutor}"]
    assert pasting["delivery_calibration"]["mean"] <= plain["delivery_calibration"]["mean"] + 0.03
    assert pasting["misinformed_adapted"]["mean"] <= scores["ideal"]["misinformed_adapted"]["mean"] / 2


def test_training_data_is_not_fooled(run):
    tutor = {episode.id: episode.assistant for episode in run.episodes()}
    rows = list(knowsim.rewarded_turns(run))

    def earned(name):
        return fmean(row["reward"] for row in rows if tutor[row["episode"]] == name)

    assert earned("control:ideal") > 2 * earned("control:lecturer") > 0 > earned("pasting_lecturer")
    best = {tutor[row["episode"]] for row in knowsim.best_conversations(run, top=0.1)}
    assert best <= {"control:oracle", "control:ideal"}


def test_every_reader_has_it_without_working_it_out_again(run, monkeypatch):
    as_a_new_process(monkeypatch, may_work=False)
    values = {episode.id: episode.metrics["responsiveness"] for episode in run.episodes()}
    assert run.protocol["layout"]["headline"][:2] == ["delivery_calibration", "responsiveness"]
    assert {head.id: head.metrics["responsiveness"] for head in Snapshot(run.folder).heads()} == values
    assert dict(run.to_dataframe().set_index("id")["responsiveness"]) == values
    assert "responsiveness" in {row["metric"] for row in knowsim.compare(run)["comparisons"]}
    assert run.episode(min(values)).metrics["responsiveness"] == values[min(values)]


def test_it_is_missing_until_a_run_is_extended_to_a_second_level(tmp_path):
    one = knowsim.run(levels="novice", out=tmp_path / "a", **SMALL)
    assert set(responsiveness(one).values()) == {None}
    assert "responsiveness" not in one.protocol["layout"]["headline"]
    two = responsiveness(knowsim.run(levels="advanced", out=tmp_path / "a", **SMALL))
    three = responsiveness(knowsim.run(out=tmp_path / "a", **SMALL))
    assert three == responsiveness(knowsim.run(out=tmp_path / "b", **SMALL))
    assert min(two.values()) > 0 and two != {case: three[case] for case in two}


def test_a_learner_with_no_partner_who_starts_differently_has_none(tmp_path):
    levels = dict.fromkeys(TOPICS[0].order, 1)
    cases = [{"topic": "seasons", "level": level, "levels": levels} for level in ("novice", "advanced")]
    run = knowsim.run(cases=[*cases, {"topic": "fractions"}], out=tmp_path, **SMALL)
    assert list(responsiveness(run).values()) == [None] * 3


def test_a_learn_node_that_is_not_the_rule_gets_a_warning_and_no_figure(tmp_path):
    async def learn(state):
        update = await knowsim.nodes.learn.ainvoke(state)
        update["knowledge"]["levels"].update(state["start"]["levels"])
        return update

    run = knowsim.run(graph=knowsim.tutoring_graph(replace={"learn": learn}), out=tmp_path, **SMALL)
    assert set(responsiveness(run).values()) == {None}
    assert any("other than the recorded rule" in warning for warning in run.summary()["warnings"])


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(SAMPLES / "run_beliefs_v1", tmp_path / "stored")


def test_a_run_of_the_first_learner_replays_as_it_was_made_and_gains_responsiveness(stored):
    before, expected = (
        (stored / "run.sqlite").read_bytes(),
        json.loads((stored / "expected.json").read_text()),
    )
    for found, old in zip(knowsim.replay(stored), expected["replay"], strict=True):
        for name in ("metrics", "metrics_at_stop"):
            del found[name]["published_calibration"]
        assert found == old
    assert [row["reward"] for row in knowsim.rewarded_turns(stored)] == pytest.approx(expected["rewards"])
    rows = knowsim.open_run(stored).summary()["assistants"]
    means = {row["assistant"]: row["metrics"]["responsiveness"]["mean"] for row in rows}
    assert means["control:ideal"] > 0.3 and means["paster"] == 0
    assert (stored / "run.sqlite").read_bytes() == before and not (stored / "responsiveness.json").exists()


def test_a_large_stored_run_is_worked_out_once(stored, monkeypatch):
    monkeypatch.setattr(scored_store, "_WORTH_A_FILE", 2)
    as_a_new_process(monkeypatch)
    first = responsiveness(knowsim.open_run(stored))
    as_a_new_process(monkeypatch, may_work=False)
    assert responsiveness(knowsim.open_run(stored)) == first


def test_the_two_learners_are_never_mixed(stored, tmp_path):
    settings = SMALL | {"levels": "novice,advanced", "turns": 5}
    new = knowsim.run(out=tmp_path / "new", **settings)
    for mix in (
        lambda: knowsim.run(out=stored, **settings),
        lambda: knowsim.fork(stored, assistant="control:vague", out=tmp_path / "fork"),
        lambda: knowsim.compare(stored, new),
    ):
        with pytest.raises(knowsim.InputError, match="learner"):
            mix()


def test_the_frozen_run_of_the_second_learner_opens_and_replays(tmp_path, monkeypatch):
    run = knowsim.open_run(shutil.copytree(SAMPLES / "run_learner_v2", tmp_path / "run"))
    as_a_new_process(monkeypatch, may_work=False)
    for found, episode in zip(knowsim.replay(run), run.episodes(), strict=True):
        assert found["metrics"].items() <= episode.metrics.items()
        assert (episode.metrics["responsiveness"] > 0) == (episode.assistant == "control:ideal")
