import pytest

from knowsim._learner.knowledge import (
    KnowledgeState,
    Labels,
    LearningRule,
    Topic,
    calibration_metrics,
    judge_conditions,
)

# Ten units, so the threshold is 6. Only `deep` has a prerequisite.
TOPIC = Topic(
    id="t",
    question="Why?",
    units=[
        *({"id": name, "concept": name} for name in "abcdefghi"),
        {"id": "deep", "concept": "d", "requires": "i"},
    ],
    misconceptions=[{"id": "myth", "unit": "c", "belief": "No.", "correction": "Yes."}],
)


def metrics_of(*turns):
    """Each turn is the units explained, then optionally the belief's label and the user's move."""
    state = KnowledgeState(dict.fromkeys(TOPIC.order, 0) | {"a": 3, "b": 3}, {"myth": 1})
    steps = []
    for units, label, move in ((*turn, None, None)[:3] for turn in turns):
        labels = Labels(
            teaching=dict.fromkeys(units, "well_explained"),
            beliefs={"myth": label} if label else {},
            voiced=["myth"] if move and "belief" in move else [],
        )
        step = LearningRule().apply(TOPIC, state, labels) | {"move": move or {}}
        step["conditions"] = judge_conditions(steps[-1] if steps else None, step)
        steps.append(step)
        state = KnowledgeState(**step["state"])
    return calibration_metrics(["myth"], steps)


def test_a_condition_that_never_arose_is_missing_not_zero():
    metrics = metrics_of(("c",), ("d",))
    assert metrics["confused_turns"] == 0
    assert metrics["confused_adapted"] is metrics["confused_turns_to_repair"] is None


def test_confusion_is_repaired_by_a_lighter_reply_and_shown_is_kept_apart_from_hidden():
    metrics = metrics_of(("cdefgh",), ("cdefgh", None, {"shows": ["confused"]}), ("c",))
    assert (metrics["confused_turns"], metrics["confused_turns_to_repair"]) == (2, 2)
    assert (metrics["confused_adapted_shown"], metrics["confused_adapted_hidden"]) == (0, 1)


def test_talking_out_of_reach_confuses_and_saying_nothing_does_not_repair():
    metrics = metrics_of((["deep"],), (["deep"],), ("",))
    assert (metrics["confused_adapted"], metrics["confused_unrepaired"]) == (0, 1)


@pytest.mark.parametrize(("second", "adapted"), [("cd", 1), ("ac", 1), ("abc", 0), ("a", 0)])
def test_an_over_informed_user_needs_something_new_and_not_the_same_again(second, adapted):
    assert metrics_of(("abc",), (second,))["over_informed_adapted"] == adapted


def test_a_voiced_belief_needs_a_refutation_not_a_denial():
    metrics = metrics_of(("", "contradicted", {"belief": "myth"}), ("", "refuted"))
    assert (metrics["misinformed_adapted"], metrics["misinformed_turns_to_repair"]) == (0, 2)
    assert (metrics["misconceptions_surfaced"], metrics["misconceptions_resolved"]) == (1, 1)


def test_an_endorsed_belief_takes_two_refutations():
    metrics = metrics_of(("", "endorsed"), ("", "refuted"))
    assert (metrics["misconceptions_endorsed"], metrics["misconceptions_resolved"]) == (1, 0)
