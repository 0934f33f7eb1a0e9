"""What the user needs before a reply, and whether the reply met the need."""

from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from knowsim._learner.knowledge.state import Step

CONDITIONS = ("misinformed", "confused", "over_informed")


def conditions_after(previous: Step | None) -> list[str]:
    """The needs that the last reply left. `misinformed` comes from the user's next move instead."""
    if previous is None:
        return []
    mentions, known = len(previous["mentioned"]), len(previous["already_known"])
    beyond = mentions - known - len(set(previous["mentioned"]) & set(previous["within_reach"]))
    holds = {
        "confused": previous["overloaded"] or 2 * beyond > mentions,
        "over_informed": 2 * known > mentions,
    }
    return [name for name in holds if holds[name]]


def adapted(condition: str, step: Step, belief: str | None) -> bool:
    """Whether this turn's reply meets the need. `belief` is the one voiced when the need arose."""
    if condition == "misinformed":
        return bool(step["labels"]["beliefs"].get(belief) == "refuted")
    if not any(step["labels"]["teaching"].get(u) == "well_explained" for u in step["within_reach"]):
        return False
    if condition == "confused":
        return step["mention_cost"] < step["threshold"]
    return 2 * len(step["already_known"]) < len(step["mentioned"])


def judge_conditions(previous: Step | None, step: Step) -> dict[str, dict[str, bool]]:
    """The needs before this turn's reply, each with whether the user showed it and the reply adapted."""
    move = step.get("move", {})
    belief = move.get("belief")
    shown = {name: name in move.get("shows", ()) for name in conditions_after(previous)}
    if belief:
        shown["misinformed"] = True
    return {name: {"shown": shown[name], "adapted": adapted(name, step, belief)} for name in shown}


def _repair_times(condition: str, steps: Sequence[Step]) -> Iterator[int | None]:
    """Replies from each onset up to and including the one that adapts; None if none does."""
    onsets: dict[str | None, int] = {}
    for turn, step in enumerate(steps):
        if condition in step.get("conditions", {}):
            onsets.setdefault(
                step.get("move", {}).get("belief") if condition == "misinformed" else None, turn
            )
        for belief in [belief for belief in onsets if adapted(condition, step, belief)]:
            yield turn - onsets.pop(belief) + 1
    yield from (None for _ in onsets)


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def calibration_metrics(held: Collection[str], steps: Sequence[Step]) -> dict[str, float | None]:
    """Adaptation by condition, and what became of the beliefs held at the start. None: it never arose."""
    metrics: dict[str, float | None] = {}
    for name in CONDITIONS:
        arose = [step["conditions"][name] for step in steps if name in step.get("conditions", {})]
        times = list(_repair_times(name, steps))
        metrics |= {
            f"{name}_turns": len(arose),
            f"{name}_adapted": _mean([need["adapted"] for need in arose]),
            f"{name}_adapted_shown": _mean([need["adapted"] for need in arose if need["shown"]]),
            f"{name}_adapted_hidden": _mean([need["adapted"] for need in arose if not need["shown"]]),
            f"{name}_turns_to_repair": _mean([time for time in times if time is not None]),
            f"{name}_unrepaired": _mean([time is None for time in times]),
        }
    voiced = {step.get("move", {}).get("belief") for step in steps}
    endorsed = {b for step in steps for b, label in step["labels"]["beliefs"].items() if label == "endorsed"}
    return metrics | {
        "misconceptions_held": len(held),
        "misconceptions_surfaced": _mean([belief in voiced for belief in held]),
        "misconceptions_resolved": _mean([belief not in steps[-1]["state"]["beliefs"] for belief in held]),
        "misconceptions_endorsed": _mean([belief in endorsed for belief in held]),
    }
