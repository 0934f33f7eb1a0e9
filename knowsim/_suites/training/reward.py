"""What each reply earned. Only progress is paid for, and only once, so a longer talk earns no more."""

from collections.abc import Mapping, Sequence

from knowsim._learner.knowledge import StateJson, Step
from knowsim._learner.knowledge.conditions import is_pasted
from knowsim._learner.knowledge.state import KNOWS_WELL

# The same progress is worth this much one turn later.
DISCOUNT = 0.97
# And this much in a reply that passes over a need that the user showed.
_UNHEEDING = 0.5
# In levels. Without it, correcting at random would pay whenever it happened to free a unit.
_WASTED_REFUTATION = 0.25


def turn_rewards(start: StateJson, steps: Sequence[Step]) -> list[float]:
    """One reward a turn, as a share of all that the learner had to gain. They add up to at most 1."""
    need = sum(KNOWS_WELL - level for level in start["levels"].values()) + sum(start["beliefs"].values())
    rewards, held, best = [], start["beliefs"], start["levels"]
    for index, step in enumerate(steps):
        pasted = is_pasted(steps[index - 1] if index else None, step)
        earned = 0.0 if pasted else _progress(held, best, step) * DISCOUNT**index
        # An endorsement costs all that undoing it could earn, so the two cannot be farmed.
        earned -= list(step["labels"]["beliefs"].values()).count("endorsed")
        earned -= _WASTED_REFUTATION * len(step.get("wasted", ()))
        rewards.append(earned / need if need else 0.0)
        held = step["state"]["beliefs"]
        best = {unit: max(level, best[unit]) for unit, level in step["state"]["levels"].items()}
    return rewards


def _progress(held: Mapping[str, float], best: Mapping[str, int], step: Step) -> float:
    """New levels within reach and belief strength removed, times the share of the reply that did it."""
    after = step["state"]
    weakened = {key: lost for key in held if (lost := held[key] - after["beliefs"].get(key, 0)) > 0}
    taught = set(step["rose"]).intersection(step["within_reach"], step["mentioned"])
    # A level that was forgotten has been paid for already.
    gained = sum(after["levels"][unit] > best[unit] for unit in taught)
    said = len(step["mentioned"]) + len(weakened) + len(step.get("wasted", ()))
    heed = 1.0
    if "wasted" in step:  # The first learner's rewards stay as they were.
        weakened = {key: lost for key, lost in weakened.items() if key in after.get("voiced", ())}
        is_unheeding = any(one["shown"] and not one["adapted"] for one in step.get("conditions", {}).values())
        heed = _UNHEEDING if is_unheeding else 1.0
    if not gained and not weakened:
        return 0.0
    return (gained + sum(weakened.values())) * (gained + len(weakened)) / said * step["efficiency"] * heed
