"""The statistics of a comparison: pair the cases, test each difference, and correct for the whole table."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from knowsim._records import Episode
from knowsim._util.stats import Difference, cases_to_settle, holm, paired_difference
from knowsim._util.stats.intervals import ALPHA, degrees_of_freedom, t_critical


@dataclass(frozen=True, eq=False)
class Entrant:
    """One assistant's episodes in one run, by case."""

    label: str
    cases: Mapping[str, Episode]
    assistant: str = ""
    run: int = 0


Pair = tuple[Entrant, Entrant]


@dataclass(frozen=True)
class Paired:
    """One metric, on the cases for which both sides have a value."""

    a: list[float]
    b: list[float]
    clusters: list[Hashable]
    left_out: dict[str, int]


def paired(first: Entrant, second: Entrant, metric: str) -> Paired:
    unpaired = len(first.cases.keys() ^ second.cases.keys())
    found = Paired([], [], [], {"unpaired": unpaired, "failed": 0, "unscored": 0, "not_applicable": 0})
    for case in sorted(first.cases.keys() & second.cases.keys()):
        both = first.cases[case], second.cases[case]
        a, b = (one.metrics.get(metric) for one in both)
        if any(one.status == "failed" for one in both):
            found.left_out["failed"] += 1
        elif a is None or b is None:
            unscored = any(one.unscored and one.metrics.get(metric) is None for one in both)
            found.left_out["unscored" if unscored else "not_applicable"] += 1
        else:
            found.a.append(a)
            found.b.append(b)
            found.clusters.append(both[0].cluster or case)
    return found


def compare_pairs(pairs: Sequence[Pair], metrics: Sequence[str]) -> list[dict[str, Any]]:
    """A row for each pair and metric. The correction covers all of them as one family."""
    cells = [(a, b, metric, paired(a, b, metric)) for a, b in pairs for metric in metrics]
    gaps = [paired_difference(values.a, values.b, values.clusters) for *_, values in cells]
    tests = sum(gap.p_value is not None for gap in gaps)
    return [
        {"a": a.label, "b": b.label, "metric": metric} | _row(values, gap, p_holm, tests)
        for (a, b, metric, values), gap, p_holm in zip(
            cells, gaps, holm(gap.p_value for gap in gaps), strict=True
        )
    ]


def _row(values: Paired, gap: Difference, p_holm: float | None, tests: int) -> dict[str, Any]:
    low = high = None
    if gap.mean is not None and gap.standard_error is not None:
        # Holm's method has no intervals of its own, so these are Bonferroni's.
        margin = t_critical(degrees_of_freedom(values.clusters), ALPHA / tests) * gap.standard_error
        low, high = gap.mean - margin, gap.mean + margin
    if p_holm is None or gap.mean is None:
        verdict, more = "untested", None
    elif p_holm < ALPHA:
        verdict, more = "higher" if gap.mean > 0 else "lower", 0
    else:
        verdict, more = "unsettled", cases_to_settle(gap, comparisons=tests)
    return {
        "mean_a": fmean(values.a) if values.a else None,
        "mean_b": fmean(values.b) if values.b else None,
        "difference": gap.mean,
        "low": low,
        "high": high,
        "p_value": gap.p_value,
        "p_holm": p_holm,
        "verdict": verdict,
        "cases_to_settle": more,
        "n": gap.n,
        "clusters": gap.clusters,
        "left_out": values.left_out,
    }
