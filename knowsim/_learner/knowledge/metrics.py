"""Stop rules and the metrics that come from the state alone."""

from collections.abc import Mapping, Sequence
from statistics import fmean

from knowsim._learner.knowledge.rule import LearningRule
from knowsim._learner.knowledge.state import KNOWS_WELL, Step


def stop_reason(steps: Sequence[Step], rule: LearningRule) -> str | None:
    """Why the learner stops after the last of these turns, if it does."""
    if all(level == KNOWS_WELL for level in steps[-1]["state"]["levels"].values()):
        return "mastery"
    recent = steps[-rule.overload_window :]
    if (
        len(recent) == rule.overload_window
        and sum(step["overloaded"] for step in recent) >= rule.overload_turns
        and sum(len(step["rose"]) for step in recent) <= rule.overload_max_rises
    ):
        return "cognitive_overload"
    return None


def stop_point(steps: Sequence[Step], rule: LearningRule) -> tuple[int | None, str | None]:
    """The first turn, counted from 1, at which a stop rule holds, and which."""
    for turn in range(1, len(steps) + 1):
        if reason := stop_reason(steps[max(0, turn - rule.overload_window) : turn], rule):
            return turn, reason
    return None, None


def _f_score(hits: int, steps: Sequence[Step]) -> float:
    mentions = sum(len(step["mentioned"]) + len(step.get("wasted", ())) for step in steps)
    reachable = sum(len(step["within_reach"]) for step in steps)
    precision = hits / mentions if mentions else 0.0
    recall = hits / reachable if reachable else 1.0
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def calibration(steps: Sequence[Step]) -> float:
    # Under another rule a unit may rise unmentioned, which the reply did not deliver.
    delivered = (set(step["rose"]).intersection(step["within_reach"], step["mentioned"]) for step in steps)
    return _f_score(sum(map(len, delivered)), steps)


def wrong_units(step: Step) -> list[str]:
    return [unit for unit, label in step["labels"].get("teaching", {}).items() if label == "wrong"]


def state_metrics(start: Mapping[str, int], steps: Sequence[Step]) -> dict[str, float]:
    """The published metrics over one or more turns, from the starting levels. Gain is the net change."""
    headroom = sum(KNOWS_WELL - level for level in start.values())
    gained = sum(steps[-1]["state"]["levels"].values()) - sum(start.values())
    aimed = [
        len(set(s["mentioned"]).intersection(s["within_reach"]).difference(wrong_units(s))) for s in steps
    ]
    absorbed = sum(min(count, len(step["rose"])) for count, step in zip(aimed, steps, strict=True))
    return {
        "knowledge_gain": gained / headroom if headroom else 0.0,
        "gain_steps": gained,
        "delivery_calibration": calibration(steps),
        "published_calibration": _f_score(absorbed, steps),
        "targeting": _f_score(sum(aimed), steps),
        "cognitive_overload": fmean(
            max(0, step["load"] - step["threshold"]) / step["load"] if step["load"] else 0 for step in steps
        ),
        "load_ratio": fmean(min(1, step["load"] / step["threshold"]) for step in steps),
    }
