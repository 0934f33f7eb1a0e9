"""Whether two assistants differ on the cases they share."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist, fmean

from knowsim._util.stats.intervals import (
    ALPHA,
    MIN_CLUSTERS,
    ROUNDING,
    Estimate,
    degrees_of_freedom,
    standard_error,
    t_critical,
)
from knowsim._util.stats.samples import Clusters, Values, complete, is_missing, numbers


@dataclass(frozen=True)
class Difference(Estimate):
    """The mean of `a - b`, with a two-sided p-value."""

    p_value: float | None = None
    standard_error: float | None = None


def paired_difference(a: Values, b: Values, clusters: Clusters = None) -> Difference:
    """A cluster-robust paired t test. A pair that lacks either value is left out."""
    from scipy.special import stdtr

    (first, second), groups = complete(a, b, clusters=clusters)
    pairs = zip(numbers(first), numbers(second), strict=True)
    gaps = [0.0 if math.isclose(x, y, rel_tol=ROUNDING) else x - y for x, y in pairs]
    n, count = len(gaps), len(set(groups))
    if count < MIN_CLUSTERS:
        return Difference(fmean(gaps) if gaps else None, None, None, n, count)
    mean, error = fmean(gaps), standard_error(gaps, groups)
    if error == 0:
        # Equal gaps give no spread to build an interval on, but the sign test over clusters is exact.
        return Difference(mean, None, None, n, count, 0.5 ** (count - 1) if mean else 1.0)
    freedom = degrees_of_freedom(groups)
    margin = t_critical(freedom) * error
    p_value = 2 * float(stdtr(freedom, -abs(mean) / error))
    return Difference(mean, mean - margin, mean + margin, n, count, p_value, error)


def holm(p_values: Iterable[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the order given. None stays None and is not counted as a test."""
    values = list(p_values)
    ranked = sorted((p, index) for index, p in enumerate(values) if p is not None and not is_missing(p))
    adjusted: list[float | None] = [None] * len(values)
    highest = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = highest = max(highest, min(1.0, p * (len(ranked) - rank)))
    return adjusted


def cases_to_settle(difference: Difference, *, comparisons: int = 1, power: float = 0.8) -> int | None:
    """About how many more cases, on new topics, would detect a true gap of the size seen.

    0 when it is settled already, and None when there is no gap or too little data to say.
    """
    alpha = ALPHA / max(comparisons, 1)
    gap, error = abs(difference.mean or 0), difference.standard_error
    if difference.p_value is None or gap <= ROUNDING * (error or 0):
        return None
    if difference.p_value < alpha:
        return 0
    if error is None:
        needed = math.floor(1 - math.log2(alpha)) + 1
    else:
        normal = NormalDist()
        critical = normal.inv_cdf(1 - alpha / 2)
        growth = ((critical + normal.inv_cdf(power)) * error / gap) ** 2
        # The last term is Guenther's allowance for using a t test.
        needed = math.ceil(difference.clusters * growth + critical**2 / 2)
    return math.ceil(max(needed - difference.clusters, 1) * difference.n / difference.clusters)
