from functools import partial

import pytest
from judge_scripts import CLEAR, Scripted, down, episode, tutoring

from knowsim import ModelError, judges
from knowsim._judges.clusters import cluster_fragments

THREE = episode("Why?", "It is the tilt.", "And?", "SECOND reply.", "So?", "THIRD reply.")


def reading(*fragments):
    listed = [
        {"turn": t, "quote": q, "function": "explains", "reason": "r", "rating": r} for t, q, r in fragments
    ]
    return {"fragments": listed, "summary": "s"}


def test_fragments_score_their_positive_share_on_the_scale():
    found = [(1, "the tilt", "positive")] * 2 + [(2, "SECOND", "negative"), (3, "THIRD", "negative")]
    found += [(3, "reply", "negative"), (2, "reply", "excluded")]
    verdict = judges.fragments(Scripted("m", reading(*found)), rubric=CLEAR).judge(THREE)
    assert verdict.scores["clear"].value == 2 and len(verdict.details["fragments"]) == 5


@pytest.mark.parametrize("found", [[], [(1, "invented", "positive")], [(1, "Why?", "positive")]])
def test_no_real_fragment_means_no_score(found):
    verdict = judges.fragments(Scripted("m", reading(*found)), rubric=CLEAR).judge(THREE)
    assert verdict.scores["clear"].value is None and not verdict.details["fragments"]


def test_functions_cluster_by_their_words():
    rated = {
        "Gives an example": "positive",
        "gives a worked example.": "positive",
        "uses jargon": "negative",
        "uses undefined jargon": "negative",
        "tells a joke": "positive",
        "greets": "excluded",
    }
    clusters = cluster_fragments({"criterion": "c", "function": f, "rating": r} for f, r in rated.items())
    assert {one["name"]: (one["positive"], one["negative"]) for one in clusters} == {
        "gives an example": (2, 0),
        "uses jargon": (0, 2),
        "(unclustered)": (1, 0),
    }


def examiner(fault, prompt):
    if "<evidence>" in prompt:
        return 3
    if "THIRD" in prompt:
        return {"score": 5, "turn": 3, "quote": "THIRD", "reason": "found-3"}
    return fault if "SECOND" in prompt else {"score": 1, "reason": "found-1"}


def test_evidence_waits_for_a_step_that_can_be_retried():
    verdict = judges.evidence(Scripted("m", partial(examiner, down())), rubric=CLEAR).judge(THREE)
    assert verdict.scores["clear"].value is None and "down" in verdict.error


def test_one_failed_step_does_not_spoil_the_evidence():
    model = Scripted("m", partial(examiner, ModelError("context_overflow", "too long")))
    verdict = judges.evidence(model, rubric=CLEAR).judge(THREE)
    assert [(one["step"], one["value"]) for one in verdict.details["evidence"]] == [(1, 1), (2, None), (3, 5)]
    assert (verdict.scores["clear"].value, verdict.error) == (3, None)
    *steps, last = model.prompts
    assert "found-1" in last and "found-3" in last and "too long" not in last
    assert not any("found-" in prompt for prompt in steps)


def test_without_evidence_there_is_no_score():
    verdict = judges.evidence(Scripted("m", down()), rubric=CLEAR).judge(THREE)
    assert verdict.scores["clear"].value is None and verdict.error


def test_evidence_for_transcript_criteria_never_sees_the_hidden_state():
    model = Scripted("m", lambda prompt: {"score": 3, "reason": "HIDDEN" if "HIDDEN" in prompt else "plain"})
    judges.evidence(model).judge(tutoring())
    plain = [prompt for prompt in model.prompts if "interaction_quality (from" in prompt]
    assert len(plain) == 3 and not any("HIDDEN" in prompt for prompt in plain)


def fair(prompt):
    return {"better": "first" if prompt.index("GOOD") < prompt.index("POOR") else "second"}


@pytest.mark.parametrize(
    ("replies", "winner", "consistency"),
    [
        ([fair], "b", 1),
        ([{"better": "first"}], "tie", 0),
        ([{"better": "tie"}], "tie", 1),
        ([fair, {"better": "second"}], "b", 0.5),
        ([down()], None, None),
    ],
)
def test_pairs_are_compared_in_both_orders(replies, winner, consistency):
    judge = judges.pairwise([Scripted("m", reply) for reply in replies], rubric=CLEAR)
    result = judge.compare(episode("Why?", "POOR"), episode("Why?", "GOOD"))
    assert (result.preferences["clear"].winner, result.preferences["clear"].consistency) == (
        winner,
        consistency,
    )
    assert (result.error is not None) == (winner is None)
