"""Means and rates whose intervals allow for cases that share a topic."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from statistics import NormalDist, fmean
from typing import Literal

from knowsim._util.errors import InputError
from knowsim._util.stats.samples import Clusters, Values, complete, flags, numbers

ALPHA = 0.05
MIN_CLUSTERS = 3
# With fewer, a sample too often misses the rare clusters that carry a skewed metric's mean.
FEW_CLUSTERS = 10
_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
# Differences below this share of the values' size are rounding error.
ROUNDING = 1e-12

Bounds = tuple[float, float]
Caution = Literal["all_equal", "few_clusters", "skewed"]


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval, from `n` values in `clusters` independent groups."""

    mean: float | None
    low: float | None
    high: float | None
    n: int
    clusters: int
    # Why the interval is only rough, or wider than the spread of the values suggests.
    caution: Caution | None = field(default=None, kw_only=True)


def t_critical(freedom: float, alpha: float = ALPHA) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - alpha / 2))


def cluster_totals(values: list[float], groups: list[Hashable]) -> dict[Hashable, float]:
    """Each cluster's summed distance from the overall mean."""
    mean = fmean(values)
    totals: dict[Hashable, float] = defaultdict(float)
    for value, group in zip(values, groups, strict=True):
        totals[group] += value - mean
    return dict(totals)


def standard_error(values: list[float], groups: list[Hashable]) -> float:
    """The leave-one-cluster-out jackknife (CR3). It is 0 only when all values are equal."""
    n, sizes = len(values), Counter(groups)
    noise = ROUNDING * max(map(abs, values))
    if max(values) - min(values) <= noise:
        return 0.0
    shifts = [total / (n - sizes[group]) for group, total in cluster_totals(values, groups).items()]
    error = math.hypot(*shifts) * math.sqrt(1 - 1 / len(sizes))
    if error <= noise and len(sizes) < n:
        return standard_error(values, list(range(n)))  # The clusters' means tie by chance.
    return error


def degrees_of_freedom(groups: list[Hashable]) -> float:
    """Bell and McCaffrey's: one less than the number of clusters, and fewer when their sizes differ."""
    shares = [size / len(groups) for size in Counter(groups).values()]
    terms = [share**2 / (1 - share) for share in shares]
    return 1 / (sum(share**2 for share in shares) + sum(terms) ** 2 - sum(term**2 for term in terms))


def mean_interval(values: Values, clusters: Clusters = None, bounds: Bounds | None = None) -> Estimate:
    """The mean, with a cluster-robust t interval kept within the scale's `bounds`.

    There is no interval under 3 clusters, nor for equal values on a scale with no bounds.
    """
    (kept,), groups = complete(values, clusters=clusters)
    if not kept:
        return Estimate(None, None, None, 0, 0)
    if bounds is None and all(isinstance(value, bool) for value in kept):
        bounds = (0, 1)
    data = numbers(kept)
    floor, ceiling = bounds or (-math.inf, math.inf)
    for value in (min(data), max(data)):
        if max(floor - value, value - ceiling) > 1e-9:
            raise InputError(f"The value {value:g} is off the scale from {floor:g} to {ceiling:g}.")
    mean, count = fmean(data), len(set(groups))
    if count < MIN_CLUSTERS:
        return Estimate(mean, None, None, len(data), count)
    interval, caution = _interval(data, groups, floor, ceiling)
    if count < FEW_CLUSTERS and caution != "all_equal":
        caution = "few_clusters"
    if interval is None:
        return Estimate(mean, None, None, len(data), count, caution=caution)
    low, high = float(max(interval[0], floor)), float(min(interval[1], ceiling))
    return Estimate(mean, min(low, mean), max(high, mean), len(data), count, caution=caution)


def rate_interval(successes: Iterable[bool | None], clusters: Clusters = None) -> Estimate:
    """The share of successes, with Wilson's interval on the effective number of cases."""
    (kept,), groups = complete(successes, clusters=clusters)
    return mean_interval(flags(kept), groups, (0, 1))


def _interval(
    data: list[float], groups: list[Hashable], floor: float, ceiling: float
) -> tuple[Bounds | None, Caution | None]:
    mean, error, count = fmean(data), standard_error(data, groups), len(set(groups))
    span = ceiling - floor
    if error == 0:
        if not math.isfinite(span):
            return None, "all_equal"
        # This share of clusters could differ without one being seen, and could lie anywhere on the scale.
        unseen = _wilson(0, count)[1]
        return (mean - unseen * (mean - floor), mean + unseen * (ceiling - mean)), "all_equal"
    critical = t_critical(degrees_of_freedom(groups))
    if not set(data) <= {floor, ceiling}:
        below, above = _skew_allowance(data, groups, error, critical, floor, ceiling)
        interval = mean - critical * error - below, mean + critical * error + above
        return interval, "skewed" if below or above else None
    rate = (mean - floor) / span
    # Korn and Graubard's effective sample size, which lies between the clusters and the cases.
    effective = rate * (1 - rate) / (error / span) ** 2 * (_Z / critical) ** 2
    low, high = _wilson(rate, max(count, min(effective, len(data))))
    return (floor + span * low, floor + span * high), None


def _skew_allowance(
    data: list[float], groups: list[Hashable], error: float, critical: float, floor: float, ceiling: float
) -> Bounds:
    """What to add below and above a t interval, which falls short on the side of a long tail."""
    mean, totals = fmean(data), list(cluster_totals(data, groups).values())
    count = len(totals)
    # Values that crowd one end of the scale have a tail towards the other, whether or not it was seen.
    crowded = 2 * error * math.sqrt(count)
    if math.isfinite(span := ceiling - floor):
        # Allow for one more cluster, at the far end.
        if mean - floor < min(crowded, span / 3):
            return 0.0, (ceiling - mean) / (count + 1)
        if ceiling - mean < min(crowded, span / 3):
            return (mean - floor) / (count + 1), 0.0
    spread = math.sqrt(fmean(total**2 for total in totals))
    if count < 2 * MIN_CLUSTERS or spread <= ROUNDING * max(map(abs, data)):
        return 0.0, 0.0
    skew = fmean((total / spread) ** 3 for total in totals) * math.sqrt(count * (count - 1)) / (count - 2)
    if abs(skew) < 1 and not (skew > 0 and min(data) >= 0 and mean < crowded / 2):
        return 0.0, 0.0
    # Hall's transformation, in the form of Willink (2005).
    a = abs(skew) / (6 * math.sqrt(count))
    reach = (1 - math.cbrt(1 - 6 * a * (critical + a))) / (2 * a)
    extra = max(0.0, reach - critical) * error
    return (0.0, extra) if skew > 0 else (extra, 0.0)


def _wilson(rate: float, n: float) -> Bounds:
    centre = rate + _Z**2 / (2 * n)
    margin = _Z * math.sqrt(rate * (1 - rate) / n + (_Z / (2 * n)) ** 2)
    return (centre - margin) / (1 + _Z**2 / n), (centre + margin) / (1 + _Z**2 / n)
