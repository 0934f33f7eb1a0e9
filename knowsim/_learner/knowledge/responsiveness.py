"""What a learner gained from being answered itself, over getting the replies that another learner got."""

from collections.abc import Sequence
from statistics import fmean

from knowsim._learner.knowledge.metrics import calibration
from knowsim._learner.knowledge.rule import LearningRule
from knowsim._learner.knowledge.state import Labels, Step
from knowsim._learner.knowledge.trajectory import Trajectory, replay_steps


def responsiveness(rule: LearningRule, own: Trajectory, partners: Sequence[Trajectory]) -> float | None:
    """Calibration under its own replies minus that under a partner's. None if none starts differently."""
    others = [one for one in partners if one.start.levels != own.start.levels]
    if not others:
        return None
    answered = _under_replies(rule, own, own)
    gains = []
    for other in others:
        yoked = _under_replies(rule, own, other)
        gains.append(calibration(answered[: len(yoked)]) - calibration(yoked))
    return fmean(gains)


def _under_replies(rule: LearningRule, own: Trajectory, other: Trajectory) -> list[Step]:
    """The learner says what it said, without its attempts, and hears what the other heard."""
    turns, labelled = [], other.start.beliefs.keys()
    for said, heard in zip(own.steps, other.steps, strict=False):
        beliefs = heard["labels"]["beliefs"]
        if own.learner == 1:
            # Its analyst labelled held beliefs alone. Where nothing is known, the replies count as alike.
            beliefs = {k: v for k, v in said["labels"]["beliefs"].items() if k not in labelled} | beliefs
            labelled = heard["state"]["beliefs"].keys()
        voiced = said["labels"].get("voiced", [])
        turns.append(Labels(teaching=heard["labels"]["teaching"], beliefs=beliefs, voiced=voiced))
    return replay_steps(rule, own.topic, own.start, turns, own.learner)
