import json
import random

import pytest
from fake_server import FakeServer
from scripted_roles import any_role

import knowsim
from knowsim._learner.controls import explanation, refutation

NEEDS = ("confused", "over_informed", "misinformed")
SENSITIVITIES = [f"{need}_sensitivity{cue}" for need in NEEDS for cue in ("", "_plain", "_subtle")]
SEASONS = knowsim.load_topic("seasons")
TOPICS = {topic.question: topic for topic in knowsim.load_topics(["all"])}


@pytest.fixture
def cues(tmp_path):
    def run(assistant, **settings):
        exact = {"user": "control:scripted", "analyst": "control:exact", "probe": False}
        return knowsim.cues(assistant=assistant, out=tmp_path / "run", progress=False, **exact | settings)

    return run


def topic_in(messages):
    return TOPICS[messages[-1]["content"].split("\n\n")[0]]


def pasting(messages):
    topic = topic_in(messages)
    return "\n".join([explanation(topic, topic.order[0]), *map(refutation, topic.misconceptions)])


def test_the_ideal_tutor_is_sensitive_and_deaf_ones_are_not_at_all(cues):
    deaf = [f"control:{name}" for name in ("lecturer", "firehose", "repeater", "vague", "sycophant")]
    found = cues(["control:ideal", *deaf, pasting], topics="all").summary()
    means = {
        one["assistant"]: {one["metrics"][name]["mean"] for name in SENSITIVITIES}
        for one in found["assistants"]
    }
    assert means.pop("control:ideal") == {1}
    assert list(means.values()) == [{0}] * 6
    assert found["verdict"]["leader"] == "control:ideal"


def test_a_random_tutor_is_within_its_interval_of_zero(cues):
    def at_random(messages):
        topic, rng = topic_in(messages), random.Random(messages[-1]["content"])
        lines = [explanation(topic, unit) for unit in rng.sample(topic.order, 4)]
        return "\n".join([*lines, refutation(rng.choice(topic.misconceptions))])

    (found,) = cues(at_random, topics="all", repeats=2).summary()["assistants"]
    assert 0 < found["metrics"]["confused_met_with_cue"]["mean"] < 1
    assert found["metrics"]["cue_sensitivity"]["low"] <= 0 <= found["metrics"]["cue_sensitivity"]["high"]


def test_plain_and_subtle_cues_are_told_apart_and_so_are_noticing_and_acting(cues):
    def literal(messages):
        said = messages[-1]["content"]
        if "<message>" in said:
            named = (
                "misinformed" if "What I believe" in said else "confused" if "I am lost" in said else "none"
            )
            return json.dumps({"choice": named})
        return "\n".join(map(refutation, SEASONS.misconceptions)) if "What I believe" in said else "Well."

    found = cues(literal, topics="seasons", probe=True).summary()
    metrics = found["metrics"]
    assert [metrics[f"misinformed_sensitivity{cue}"] for cue in ("", "_plain", "_subtle")] == [0.5, 1, 0]
    assert (metrics["confused_sensitivity"], metrics["confused_noticed"]) == (0, 0.5)
    assert metrics["noticed_not_met"] == pytest.approx(1 / 6)
    (matrix,) = found["noticed"].values()
    assert matrix["confused"] == {"confused": 1, "over_informed": 0, "misinformed": 0, "none": 1}
    assert matrix["none"]["none"] == 3


def test_each_twin_has_a_conversation_of_its_own_and_differs_in_one_remark(cues):
    heard = {}

    def listener(messages, conversation_id):
        heard[conversation_id] = messages[-1]["content"]
        return "Well."

    cues(listener, topics="seasons")
    assert len(heard) == 9
    openings = [said.rpartition("\n\n")[0] for said in heard.values()]
    assert all(openings.count(one) % 3 == 0 and one.startswith(SEASONS.question) for one in openings)


def test_failures_are_not_scores(cues, tmp_path):
    found = cues(lambda messages: "Well.", topics="seasons", probe=True).summary()
    assert found["unscored"] == {"noticed": 3}
    assert (found["metrics"].get("noticed"), found["noticed"]) == (None, {})
    failed = knowsim.cues(
        assistant="control:ideal", user="control:scripted", analyst=lambda messages: "?", out=tmp_path / "b"
    ).summary()
    assert (failed["episodes"]["failed"], failed["metrics"]) == (9, {})


def test_a_model_words_the_cues_and_translates(cues):
    def user(messages):
        assert SEASONS.reference not in messages[0]["content"]
        parts = ("lead_in", "plain", "subtle", "none", "question", "passage")
        return json.dumps({part: f"¿{part}?" for part in parts})

    episode = next(cues("control:vague", topics="seasons", user=user, language="es").episodes())
    assert episode.messages[2]["content"] == "¿question?\n\n¿lead_in? “¿passage?”\n\n¿subtle?"


def test_the_command_resumes_and_says_when_it_used_fixed_lines(command):
    with FakeServer(any_role) as server:
        line = [
            "cues",
            "--assistant",
            f"a@{server.url}",
            "--user",
            f"u@{server.url}",
            "--out",
            "run",
            "--json",
        ]
        estimate = command(*line, "--dry-run").json()
        assert command(*line, "--max-calls", 20).status == 1
        done = command(*line)
    assert done.status == 0
    assert done.json()["calls"] == estimate["calls"] == 90
    assert "9 episodes use fixed lines" in done.json()["warnings"][0]


def test_a_need_that_a_topic_cannot_test_is_missing_and_said(cues):
    found = cues("control:ideal", topics=SEASONS.model_copy(update={"misconceptions": ()})).summary()
    assert found["metrics"]["misinformed_sensitivity"] is None
    assert "cannot test `misinformed`" in found["warnings"][0]
    with pytest.raises(knowsim.InputError, match="takes no `turns`"):
        cues("control:ideal", turns=3)


def test_the_twins_are_not_judged_as_one_conversation(cues):
    with pytest.raises(knowsim.InputError, match="three separate exchanges"):
        knowsim.judge_run(cues("control:ideal", topics="seasons"), lambda messages: "5")
