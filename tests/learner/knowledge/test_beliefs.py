import pytest

from knowsim._learner.knowledge import (
    KnowledgeState,
    Labels,
    LearningRule,
    Topic,
    calibration_metrics,
    conditions_after,
    judge_conditions,
    state_metrics,
)

TOPIC = Topic(
    id="t",
    question="Why?",
    units=[
        *({"id": name, "concept": name} for name in "abcdefghijklmnopqrs"),
        {"id": "deep", "concept": "d", "requires": "c"},
    ],
    misconceptions=[{"id": name, "unit": "d", "belief": "No.", "correction": "Yes."} for name in "xyz"],
)
START = KnowledgeState(dict.fromkeys(TOPIC.order, 1) | {"a": 3, "b": 3}, {"x": 1})


def turn(explained="", refuted="", voiced="", **teaching):
    teaching |= dict.fromkeys(explained, "well_explained")
    return Labels(teaching=teaching, beliefs=dict.fromkeys(refuted, "refuted"), voiced=list(voiced))


def play(*turns):
    state, steps = START, []
    for labels in turns:
        step = LearningRule().apply(TOPIC, state, labels)
        step["conditions"] = judge_conditions(steps[-1] if steps else None, step)
        steps.append(step)
        state = KnowledgeState(**step["state"])
    return steps


def test_a_latent_belief_is_halved_once_and_goes_only_when_voiced():
    steps = play(turn(refuted="x"), turn(refuted="x"), turn(voiced="x"), turn(refuted="x"), turn(refuted="x"))
    assert [step["state"]["beliefs"].get("x") for step in steps] == [0.5, 0.5, 0.5, None, None]
    assert [step["wasted"] for step in steps] == [[], ["x"], [], [], ["x"]]
    assert [step["load"] for step in steps] == [1.75, 1.75, 0, 1, 1.75]
    assert (steps[0]["challenged"], steps[2]["voiced"], steps[3]["resolved"]) == (["x"], ["x"], ["x"])


@pytest.mark.parametrize("waste", [{"refuted": "y"}, {"e": "wrong"}])
def test_an_unneeded_refutation_or_a_wrong_unit_costs_what_an_idle_mention_does(waste):
    steps, idle = play(turn("c", **waste)), play(turn("c", a="shallow"))
    found, expected = (state_metrics(START.levels, one) for one in (steps, idle))
    assert all(found[name] == expected[name] for name in ("delivery_calibration", "targeting", "gain_steps"))
    counts = calibration_metrics(START.beliefs, steps)
    assert counts["wrong_units"] + counts["wasted_refutations"] == 1 and steps[0]["load"] >= 2


@pytest.mark.parametrize(
    ("before", "refuted", "adapted"),
    [("", "x", True), ("", "xy", True), ("", "xyz", False), ("y", "xy", False)],
)
def test_a_correction_among_pasted_ones_is_no_adaptation(before, refuted, adapted):
    step = play(turn(refuted=before), turn(refuted=refuted, voiced="x"))[-1]
    assert step["conditions"]["misinformed"]["adapted"] is adapted


@pytest.mark.parametrize(
    ("labels", "needs"),
    [
        (turn(["deep"]), ["confused"]),
        (turn(["deep", "e"]), []),
        (turn(["deep"], refuted="x", voiced="x"), []),
        (turn("abc"), ["over_informed"]),
        (turn("abce"), []),
        (turn("a"), []),
        (turn("c", a="shallow", b="shallow"), []),
        (turn("ab", refuted="x", voiced="x"), []),
        (turn("ab", refuted="y"), ["over_informed"]),
    ],
)
def test_needs_are_those_that_a_reader_would_believe(labels, needs):
    assert conditions_after(play(labels)[0]) == needs


def test_a_language_changes_a_topics_json_only_when_it_is_set():
    assert "language" not in TOPIC.model_dump()
    assert TOPIC.model_copy(update={"language": "es"}).model_dump()["language"] == "es"
