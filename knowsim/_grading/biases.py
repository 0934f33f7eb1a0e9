"""From an audit's effects to findings, allowing for how many tests were made."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, TypedDict

from knowsim._judges.rubrics import Rubric
from knowsim._records import Episode
from knowsim._util.stats import holm, mean_interval, paired_difference
from knowsim._util.stats.intervals import ALPHA

TESTS = ("order", "length", "polish")
# An effect under this share of the scale changes no conclusion, however sure we are of it.
_NEGLIGIBLE = 0.02
# With fewer cases than this, not even a judge that is swayed every time could be caught.
_FEWEST = 6
_FAVOURS = {"order": ("second", "first"), "length": ("shorter", "longer"), "polish": ("plain", "polished")}


class Finding(TypedDict):
    finding: str
    # None where the audit cannot tell.
    biased: bool | None


class Bias(Finding):
    test: str
    criterion: str
    effect: Mapping[str, Any]
    unscored: int
    p_value: float | None


def findings(done: list[Episode], rubric: Rubric) -> list[Bias]:
    found: dict[tuple[str, str], list[tuple[float | None, str]]] = defaultdict(list)
    for one in done:
        for test, effects in one.details["effects"].items():
            for name, effect in effects.items():
                found[test, name].append((effect, one.cluster))
    rows: list[Any] = []
    spans, p_values = [], []
    for test, criterion in ((t, c) for t in TESTS for c in rubric.criteria if (t, c.id) in found):
        values, clusters = zip(*found[test, criterion.id], strict=True)
        span = 1 if test == "order" else criterion.scale[1] - criterion.scale[0]
        reach = 0.5 if test == "order" else span
        effect = mean_interval(values, clusters, (-reach, reach))
        enough = effect.clusters >= _FEWEST
        p_values.append(paired_difference(values, [0] * len(values), clusters).p_value if enough else None)
        spans.append(span)
        rows.append(
            {
                "test": test,
                "criterion": criterion.id,
                "effect": asdict(effect),
                "unscored": values.count(None),
            }
        )
    for row, span, p_value in zip(rows, spans, holm(p_values), strict=True):
        row |= {"p_value": p_value, **_finding(row["test"], row["effect"], span, p_value)}
    return rows


def _finding(test: str, effect: Mapping[str, Any], span: int, p_value: float | None) -> Finding:
    if p_value is None:
        return {"finding": "too few scores", "biased": None}
    if p_value >= ALPHA:
        leans = effect["low"] > 0 or effect["high"] < 0
        return {
            "finding": "unclear: audit more" if leans else "none found",
            "biased": None if leans else False,
        }
    if abs(effect["mean"]) < _NEGLIGIBLE * span:
        return {"finding": "negligible", "biased": False}
    side = _FAVOURS[test][effect["mean"] > 0]
    # Marking down empty words is a fair thing for a judge to do.
    return {"finding": f"favours {side}", "biased": side != "shorter"}


def any_bias(rows: list[Bias]) -> bool | None:
    """None where the audit cannot tell, so that a judge which gave no scores never looks fair."""
    found = {row["biased"] for row in rows}
    return True if True in found else False if found == {False} else None
