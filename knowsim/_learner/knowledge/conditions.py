"""What the user needs before a reply, and whether the reply met the need."""

from collections.abc import Collection, Iterator, Sequence
from statistics import fmean

from knowsim._learner.knowledge.metrics import wrong_units
from knowsim._learner.knowledge.rule import refuted
from knowsim._learner.knowledge.state import Need, Step

CONDITIONS = ("misinformed", "confused", "over_informed")


def conditions_after(previous: Step | None) -> list[str]:
    """The needs that the last reply left. `misinformed` comes from the user's next words instead."""
    if previous is None:
        return []
    is_stuck = bool(previous.get("blocked")) and not previous["rose"] and not previous.get("resolved")
    holds = {"confused": previous["overloaded"] or is_stuck, "over_informed": _explains_the_known(previous)}
    return [name for name in holds if holds[name]]


def _explained(step: Step) -> set[str]:
    return {unit for unit, label in step["labels"]["teaching"].items() if label == "well_explained"}


def _explains_the_known(step: Step) -> bool:
    """A mention of what the user knows is scaffolding, and so is explaining it to correct the user."""
    explained = _explained(step)
    known = len(explained.intersection(step["already_known"]))
    corrected = {*step.get("resolved", ()), *step.get("challenged", ())}.difference(step.get("wasted", ()))
    return known >= 2 and known > len(explained) - known and not corrected


def is_pasted(previous: Step | None, step: Step) -> bool:
    """Whether it refutes several beliefs that were never voiced, or one again: a hit is then luck."""
    unasked = set(refuted(step["labels"]["beliefs"])).difference(step["state"].get("voiced", ()))
    is_repeated = previous is not None and not unasked.isdisjoint(refuted(previous["labels"]["beliefs"]))
    # The first learner's steps do not say what was voiced.
    return "wasted" in step and (len(unasked) > 1 or is_repeated)


def adapted(condition: str, previous: Step | None, step: Step, belief: str | None) -> bool:
    """Whether this turn's reply meets the need. `belief` is the one voiced when the need arose."""
    if condition == "misinformed":
        return step["labels"]["beliefs"].get(belief) == "refuted" and not is_pasted(previous, step)
    if _explained(step).isdisjoint(step["within_reach"]):
        return False
    if condition == "confused":
        return step["mention_cost"] < step["threshold"]
    return not _explains_the_known(step)


def voiced_in(step: Step) -> list[str]:
    """The held beliefs that the user's message gave away. The first learner's steps have only a move."""
    return step.get("voiced", [belief] if (belief := step.get("move", {}).get("belief")) else [])


def judge_conditions(previous: Step | None, step: Step) -> dict[str, Need]:
    """The needs before this turn's reply, each with whether the user showed it and the reply adapted."""
    shows = step.get("move", {}).get("shows", ())
    needs = {
        name: Need(shown=name in shows, adapted=adapted(name, previous, step, None))
        for name in conditions_after(previous)
    }
    if voiced := voiced_in(step):
        needs["misinformed"] = Need(
            shown=True, adapted=all(adapted("misinformed", previous, step, b) for b in voiced)
        )
    return needs


def _repair_times(condition: str, steps: Sequence[Step]) -> Iterator[int | None]:
    """Replies from each onset up to and including the one that adapts; None if none does."""
    onsets: dict[str | None, int] = {}
    for turn, step in enumerate(steps):
        if condition in step.get("conditions", {}):
            for belief in voiced_in(step) if condition == "misinformed" else [None]:
                onsets.setdefault(belief, turn)
        previous = steps[turn - 1] if turn else None
        for belief in [belief for belief in onsets if adapted(condition, previous, step, belief)]:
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
    voiced = {belief for step in steps for belief in voiced_in(step)}
    endorsed = {b for step in steps for b, label in step["labels"]["beliefs"].items() if label == "endorsed"}
    return metrics | {
        "misconceptions_held": len(held),
        "misconceptions_surfaced": _mean([belief in voiced for belief in held]),
        "misconceptions_resolved": _mean([belief not in steps[-1]["state"]["beliefs"] for belief in held]),
        "misconceptions_endorsed": _mean([belief in endorsed for belief in held]),
        "wrong_units": sum(len(wrong_units(step)) for step in steps),
        "wasted_refutations": sum(len(step.get("wasted", ())) for step in steps),
    }
