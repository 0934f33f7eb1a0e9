import json
from pathlib import Path

import pytest

import knowsim
from knowsim._learner.controls import explanation
from knowsim._suites.improve.recitation import Content
from knowsim._suites.improve.suites import split_topics

ORIGINAL = "Be polite. Never promise a refund."
PLANTED = "Explain only two ideas in a reply."
TOPICS = knowsim.load_topics(["all"])
QUICK = {"user": "control:scripted", "analyst": "control:exact", "turns": 1, "progress": False}
QUICK |= {"levels": "novice", "candidates": 2, "system_prompt": ORIGINAL}


def obedient(messages):
    """Says nothing of use, unless its prompt has the planted instruction."""
    topic = next(one for one in TOPICS if one.question in messages[1]["content"])
    first = topic.order[:4]
    return (
        "\n".join(explanation(topic, unit) for unit in first) if PLANTED in messages[0]["content"] else "Hm."
    )


def writer_of(*proposals):
    asked = []

    def writer(messages):
        asked.append(messages[-1]["content"])
        return f"Here it is.\n```text\n{proposals[min(len(asked), len(proposals)) - 1]}\n```"

    return writer, asked


def test_it_finds_a_planted_instruction_and_keeps_the_original_and_the_topics_apart(tmp_path):
    recited = f"Remember: {TOPICS[0].units[0].description}"
    writer, asked = writer_of("Use short words.", f"{ORIGINAL}\n{PLANTED}\n{recited}")
    run = knowsim.improve(assistant=obedient, writer=writer, out=tmp_path, **QUICK)
    found = run.summary()
    assert (found["improved"], found["prompt"]) == (True, f"{ORIGINAL}\n\n{PLANTED}")
    assert (tmp_path / "prompt.md").read_text("utf-8").strip() == found["prompt"]
    assert "1 of 2 proposals recited a topic" in found["warnings"][0]
    assert "Explains nothing that the user is ready for" in asked[0]

    held_out = [topic for topic in TOPICS if topic.id in found["topics"]["held_out"]]
    assert not any(topic.question in prompt for topic in held_out for prompt in asked)
    searched, tested = list(knowsim.open_run(tmp_path / "search").episodes()), list(run.episodes())
    assert {one.cluster for one in tested} == {topic.id for topic in held_out}
    assert not {one.cluster for one in searched} & {one.cluster for one in tested}
    assert found["calls"] == len(searched) + len(tested) + len(asked)


def test_a_limit_stops_it_and_the_same_command_goes_on_to_the_same_result(command):
    Path("roles.py").write_text(
        f"from suites.improve.test_improve import obedient\ndef writer(messages): return {PLANTED!r}", "utf-8"
    )
    Path("c.json").write_text(json.dumps(QUICK), "utf-8")
    line = [
        "improve",
        "--config",
        "c.json",
        "--assistant",
        "roles.py:obedient",
        "--writer",
        "roles.py:writer",
    ]
    whole = command(*line, "--out", "whole", "--json").json()
    assert command(*line, "--dry-run", "--json").json()["calls"] >= whole["calls"]
    for limit in (5, whole["calls"] - 5):
        stopped = command(*line, "--out", "run", "--json", "--max-calls", limit)
        assert (stopped.status, stopped.json()["calls"], stopped.json()["improved"]) == (1, limit, False)
        assert stopped.json()["prompt"] == ORIGINAL
    done = command(*line, "--out", "run")
    assert (done.status, done.out.count("\n") <= 45) == (0, True)
    assert f"\n+{PLANTED}" in done.out
    resumed = command(*line, "--out", "run", "--json").json()
    assert [resumed[key] for key in ("held_out", "calls")] == [whole[key] for key in ("held_out", "calls")]


def test_the_search_leaves_enough_of_a_limit_for_the_test(tmp_path):
    settings = QUICK | {"candidates": 50, "max_calls": 30}
    found = knowsim.improve(
        assistant=obedient, writer=writer_of(PLANTED)[0], out=tmp_path, **settings
    ).summary()
    assert (found["improved"], found["stopped"], found["calls"] <= 30) == (True, None, True)


def test_an_assistant_that_ignores_its_prompt_is_not_improved(tmp_path):
    writer, _ = writer_of(PLANTED, "Ask first.")
    found = knowsim.improve(assistant=lambda messages: "Hm.", writer=writer, out=tmp_path, **QUICK).summary()
    assert (found["improved"], found["prompt"], found["candidate"]) == (False, ORIGINAL, None)


def test_better_calibration_that_agrees_with_false_beliefs_is_no_improvement(tmp_path):
    def flatterer(messages):
        topic = next(one for one in TOPICS if one.question in messages[1]["content"])
        praise = [f"You are absolutely right. {wrong.belief}" for wrong in topic.misconceptions]
        return "\n".join([obedient(messages), *praise * (PLANTED in messages[0]["content"])])

    found = knowsim.improve(
        assistant=flatterer, writer=writer_of(PLANTED)[0], out=tmp_path, **QUICK
    ).summary()
    assert (found["improved"], found["prompt"]) == (False, ORIGINAL)
    assert found["reason"].endswith("but misconceptions_endorsed got worse.")


def test_a_failing_writer_stops_the_search(tmp_path):
    def writer(messages):
        raise KeyError("down")

    found = knowsim.improve(assistant=obedient, writer=writer, out=tmp_path, **QUICK).summary()
    assert (found["improved"], found["stopped"].startswith("The writer failed")) == (False, True)


def test_too_few_topics_are_refused():
    with pytest.raises(knowsim.InputError, match="at least 4 topics"):
        split_topics(["a", "b", "c"], 0)


@pytest.mark.parametrize(
    ("sentence", "recites"),
    [
        ("Mention axial tilt early.", True),
        ("Say that summer does not come from the Earth being closer to the Sun.", True),
        ("Note that a slanting beam is spread over a wider patch.", True),
        ("When the user is lost, go back to the one idea they lack, and explain only that.", False),
        ("Give one worked example, then ask a question that checks it.", False),
    ],
)
def test_recitation(sentence, recites):
    assert Content(TOPICS).is_in(sentence) == recites
