"""Whether the winner is better than the original, on the held-out topics."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from knowsim._records import Episode
from knowsim._runner.pairs import Entrant, Row, Scale, advantage, compare_pairs, lost_cases
from knowsim._suites.improve.suites import CANDIDATE, ORIGINAL

_GOAL = "delivery_calibration"
_GUARDS = ("responsiveness", "knowledge_gain", "cognitive_overload", "misconceptions_endorsed")


class Decision(NamedTuple):
    improved: bool
    reason: str
    rows: list[Row]


def decide(episodes: Iterable[Episode], protocol: Mapping[str, Any]) -> Decision:
    """Each metric is tested alone: correcting for several would make a harm harder to show."""
    heads = list(episodes)
    new, old = (
        Entrant(name, {e.case: e for e in heads if e.assistant == name}) for name in (CANDIDATE, ORIGINAL)
    )
    rows = [
        compare_pairs([(new, old)], [name], {name: Scale.of(name, protocol)})[0] for name in (_GOAL, *_GUARDS)
    ]
    goal, *guards = rows
    if not goal["n"]:
        return Decision(False, "No held-out case was complete with both prompts.", rows)
    change = f"from {goal['mean_b']:.2f} to {goal['mean_a']:.2f}"
    moved = f"On {goal['clusters']} held-out topics, calibration went {change}"
    worse = " and ".join(row["metric"] for row in guards if _is_worse(row))
    if goal["outcome"] != "better":
        why = "is settled worse" if goal["outcome"] else "is not settled"
        why += f", with {lost} cases lost" if (lost := lost_cases(goal)) else ""
        return Decision(False, f"{moved}, which {why}.{f' Also, {worse} got worse.' * bool(worse)}", rows)
    if worse:
        return Decision(False, f"{moved}, but {worse} got worse.", rows)
    return Decision(True, f"{moved}. That is settled, and nothing else is settled worse.", rows)


def _is_worse(row: Row) -> bool:
    """Lost cases excuse no harm, and nor does one so even that it has no interval."""
    is_even = row["verdict"] == "unsettled" and row["low"] is None
    return row["outcome"] == "worse" or (advantage(row) < 0 and (row["missing_could_overturn"] or is_even))
