"""What each reply earned. Only progress is paid for, and only once, so a longer talk earns no more."""

from collections.abc import Mapping, Sequence
from typing import Any

from knowsim._learner.knowledge import Step
from knowsim._learner.knowledge.state import KNOWS_WELL

# The same progress is worth this much one turn later.
DISCOUNT = 0.97


def turn_rewards(start: Mapping[str, Any], steps: Sequence[Step]) -> list[float]:
    """One reward a turn, as a share of all that the learner had to gain. They add up to at most 1."""
    need = sum(KNOWS_WELL - level for level in start["levels"].values()) + sum(start["beliefs"].values())
    rewards, held = [], start["beliefs"]
    for index, step in enumerate(steps):
        labels = list(step["labels"]["beliefs"].values())
        # An endorsement costs all that undoing it could earn, so the two cannot be farmed.
        earned = _progress(held, step) * DISCOUNT**index - labels.count("endorsed")
        rewards.append(earned / need if need else 0.0)
        held = step["state"]["beliefs"]
    return rewards


def _progress(held: Mapping[str, float], step: Step) -> float:
    """Levels gained within reach and belief strength removed, times the share of the reply that did it."""
    left = step["state"]["beliefs"]
    weakened = [held[key] - left.get(key, 0) for key in held if left.get(key, 0) < held[key]]
    gained = len(set(step["rose"]) & set(step["within_reach"]))
    if not gained and not weakened:
        return 0.0
    useful = (gained + len(weakened)) / (len(step["mentioned"]) + len(weakened))
    return (gained + sum(weakened)) * useful * step["efficiency"]
