"""The statistics of a comparison: pair the cases, test each difference, and correct for the whole table."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, Literal, NamedTuple, NotRequired, Self, TypedDict

from knowsim._records import Episode
from knowsim._records.directions import Better, direction_of
from knowsim._util.stats import Difference, cases_to_settle, holm, paired_difference
from knowsim._util.stats.intervals import ALPHA, Bounds, degrees_of_freedom, t_critical


class Scale(NamedTuple):
    better: Better | None = None
    bounds: Bounds | None = None

    @classmethod
    def of(cls, metric: str, protocol: Mapping[str, Any]) -> Self:
        return cls(direction_of(metric, protocol), protocol.get("layout", {}).get("bounds", {}).get(metric))


class Result(NamedTuple):
    """What pairing reads of an episode, in a fraction of the memory."""

    status: str
    cluster: str
    factors: Mapping[str, str]
    metrics: Mapping[str, float | None]
    unscored: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Entrant:
    """One assistant's episodes in one run, by case."""

    label: str
    cases: Mapping[str, Episode | Result]
    assistant: str = ""
    run: int = 0


Pair = tuple[Entrant, Entrant]


class Row(TypedDict):
    """`a` against `b` on one metric, over the cases that both have a value for."""

    a: str
    b: str
    metric: str
    # Set when the row covers one value of a factor.
    factor: NotRequired[str]
    value: NotRequired[str]
    mean_a: float | None
    mean_b: float | None
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    p_holm: float | None
    verdict: Literal["higher", "lower", "unsettled", "untested"]
    better: Better | None
    # What `a` is settled to be. None when unsettled, or when the metric has no better direction.
    outcome: Literal["better", "worse"] | None
    # The shared cases alone would settle it, but those that failed or are unscored could undo that.
    missing_could_overturn: bool
    cases_to_settle: int | None
    n: int
    clusters: int
    left_out: dict[str, int]


class Cell(NamedTuple):
    """A row to be worked out."""

    a: Entrant
    b: Entrant
    metric: str
    scale: Scale = Scale()
    # A factor and its value.
    group: tuple[str, str] | None = None


@dataclass(frozen=True)
class Paired:
    """One metric, on the cases for which both sides have a value."""

    left_out: dict[str, int]
    a: list[float] = field(default_factory=list)
    b: list[float] = field(default_factory=list)
    clusters: list[Hashable] = field(default_factory=list)
    # Each side's value, if it has one, and the cluster, for the cases that failed or are unscored.
    lost: list[tuple[float | None, float | None, Hashable]] = field(default_factory=list)


def is_lost(one: Episode | Result, metric: str) -> bool:
    """Whether the metric should have a value here and has none. A fault in another metric does not count."""
    if one.status == "failed" or metric in one.unscored:
        return True
    if not one.unscored or one.metrics.get(metric) is not None:
        return False
    # A step that failed as a whole, such as the probe, is filed under a name of its own.
    whole_step = any(name not in one.metrics for name in one.unscored)
    return whole_step and (metric not in one.metrics or all(v is None for v in one.metrics.values()))


def paired(first: Entrant, second: Entrant, metric: str) -> Paired:
    unpaired = len(first.cases.keys() ^ second.cases.keys())
    found = Paired({"unpaired": unpaired, "failed": 0, "unscored": 0, "not_applicable": 0})
    for case in sorted(first.cases.keys() & second.cases.keys()):
        both = first.cases[case], second.cases[case]
        a, b = both[0].metrics.get(metric), both[1].metrics.get(metric)
        cluster = both[0].cluster or case
        if a is not None and b is not None:
            found.a.append(a)
            found.b.append(b)
            found.clusters.append(cluster)
        elif all(value is not None or is_lost(one, metric) for one, value in zip(both, (a, b), strict=True)):
            found.left_out["failed" if any(one.status == "failed" for one in both) else "unscored"] += 1
            found.lost.append((a, b, cluster))
        else:
            found.left_out["not_applicable"] += 1
    return found


def split(entrant: Entrant, factor: str) -> dict[str, Entrant]:
    """The entrant's cases for each value of a factor."""
    parts: dict[str, dict[str, Episode | Result]] = defaultdict(dict)
    for case, one in entrant.cases.items():
        if (value := one.factors.get(factor)) is not None:
            # A claim about one topic is about its own cases, which are independent given the topic.
            alone = Result(one.status, "", one.factors, one.metrics, one.unscored)
            parts[value][case] = alone if value == one.cluster else one
    return {value: replace(entrant, cases=cases) for value, cases in parts.items()}


def in_order(values: Iterable[str], factor: str, protocol: Mapping[str, Any]) -> list[str]:
    """As the run lists them, such as novice to advanced, and otherwise by name."""
    places = {name: place for place, name in enumerate(protocol.get("parts", {}).get(f"{factor}s", ()))}
    return sorted(values, key=lambda value: (places.get(value, len(places)), value))


def compare_pairs(
    pairs: Sequence[Pair], metrics: Sequence[str], scales: Mapping[str, Scale] | None = None
) -> list[Row]:
    """A row for each pair and metric. The correction covers all of them as one family."""
    scales = scales or {}
    return compare_cells([Cell(a, b, name, scales.get(name, Scale())) for a, b in pairs for name in metrics])


def compare_cells(cells: Sequence[Cell], unseen: int = 0) -> list[Row]:
    """`unseen` counts the comparisons that these were picked from, which the correction must cover too."""
    samples = [paired(cell.a, cell.b, cell.metric) for cell in cells]
    gaps = [paired_difference(one.a, one.b, one.clusters) for one in samples]
    tests = sum(gap.p_value is not None for gap in gaps) + unseen
    adjusted = holm([*(gap.p_value for gap in gaps), *[1.0] * unseen])
    return [_row(*parts, tests) for parts in zip(cells, samples, gaps, adjusted, strict=False)]


def _row(cell: Cell, values: Paired, gap: Difference, p_holm: float | None, tests: int) -> Row:
    low = high = None
    if gap.mean is not None and gap.standard_error is not None:
        # Holm's method has no intervals of its own, so these are Bonferroni's.
        margin = t_critical(degrees_of_freedom(values.clusters), ALPHA / tests) * gap.standard_error
        low, high = gap.mean - margin, gap.mean + margin
        if p_holm is not None and p_holm < ALPHA:  # What the test rules out, the interval leaves out.
            low, high = (max(low, 0.0), high) if gap.mean > 0 else (low, min(high, 0.0))
    row = Row(
        a=cell.a.label,
        b=cell.b.label,
        metric=cell.metric,
        mean_a=fmean(values.a) if values.a else None,
        mean_b=fmean(values.b) if values.b else None,
        difference=gap.mean,
        low=low,
        high=high,
        p_value=gap.p_value,
        p_holm=p_holm,
        verdict="untested" if p_holm is None else "unsettled",
        better=cell.scale.better,
        outcome=None,
        missing_could_overturn=False,
        cases_to_settle=None,
        n=gap.n,
        clusters=gap.clusters,
        left_out=values.left_out,
    )
    if cell.group:
        row["factor"], row["value"] = cell.group
    if p_holm is None or gap.mean is None:
        return row
    if p_holm >= ALPHA:
        row["cases_to_settle"] = cases_to_settle(gap, comparisons=tests)
    elif values.lost and not _holds_at_worst(values, gap.mean > 0, cell.scale.bounds):
        row["missing_could_overturn"] = True
    else:
        row["verdict"], row["cases_to_settle"] = "higher" if gap.mean > 0 else "lower", 0
        if cell.scale.better:
            row["outcome"] = "better" if row["verdict"] == cell.scale.better else "worse"
    return row


def _holds_at_worst(values: Paired, a_is_higher: bool, bounds: Bounds | None) -> bool:
    """Whether the gap stays significant when every missing value goes against it as far as it can.

    A metric with no bounds is taken to stay within the range that was seen.
    """
    seen = [*values.a, *values.b, *(one for a, b, _ in values.lost for one in (a, b) if one is not None)]
    floor, ceiling = bounds or (min(seen), max(seen))
    worst_a, worst_b = (floor, ceiling) if a_is_higher else (ceiling, floor)
    filled = paired_difference(
        [*values.a, *(worst_a if a is None else a for a, _, _ in values.lost)],
        [*values.b, *(worst_b if b is None else b for _, b, _ in values.lost)],
        [*values.clusters, *(cluster for *_, cluster in values.lost)],
    )
    return ((filled.mean or 0) > 0) == a_is_higher and filled.p_value is not None and filled.p_value < ALPHA


def lost_cases(row: Row) -> int:
    return row["left_out"]["failed"] + row["left_out"]["unscored"]


def advantage(row: Row) -> float:
    """How far `a` is ahead. For a metric with no better direction, how much higher it is."""
    return (row["difference"] or 0.0) * (-1 if row["better"] == "lower" else 1)


def is_settled(row: Row) -> bool:
    return row["verdict"] in ("higher", "lower")
