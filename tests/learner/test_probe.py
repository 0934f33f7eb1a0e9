import json
import re

import pytest

import knowsim

TOPIC = knowsim.load_topic("seasons")
LESSON = "\n".join(f"{unit.concept}: {unit.description}" for unit in TOPIC.units[:3])


def probed(level):
    asked = []

    def tutor(messages):
        said = "\n".join(message["content"] for message in messages)
        if "estimate where they stand" not in said:
            return LESSON
        asked.append(said)
        return json.dumps(
            {key: level if key[0] == "c" else False for key in re.findall(r"\b[cb]\d+\b", said)}
        )

    graph = knowsim.tutoring_graph(assistant=tutor, user="control:scripted", analyst="control:exact", turns=1)
    return graph.invoke({"topic": "seasons", "level": "novice"}), asked


def test_the_guess_is_held_against_what_the_user_knew_when_they_last_spoke():
    state, (asked,) = probed(0)
    assert LESSON not in asked
    levels = state["start"]["levels"]
    assert state["knowledge"]["levels"] != levels
    assert state["metrics"]["probe_level_error"] == pytest.approx(sum(levels.values()) / len(levels))


def test_cannot_tell_scores_as_the_guess_that_ignores_the_conversation():
    metrics = probed(None)[0]["metrics"]
    assert metrics["probe_cannot_tell"] == 1
    assert metrics["probe_level_error"] == metrics["probe_level_error_baseline"]


def test_the_first_calibration_rubric_keeps_its_hash():
    assert knowsim.load_rubric("calibration@1").hash == "r6bc2db52721e505"
