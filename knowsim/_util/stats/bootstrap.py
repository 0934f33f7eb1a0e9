"""Seeded bootstrap intervals for statistics of two columns."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from knowsim._util.stats.intervals import ALPHA, MIN_CLUSTERS, ROUNDING, Estimate, t_critical

RESAMPLES = 1000
# With more undefined resamples than this, the rest are a biased selection.
_MOST_UNDEFINED = 0.1

Statistic = Callable[[Any, Any], float | None]


def bootstrap(
    statistics: Mapping[str, Statistic],
    a: Sequence[float],
    b: Sequence[float],
    groups: list[Hashable],
    seed: int,
) -> dict[str, Estimate]:
    """Resample whole clusters. Percentiles are expanded for small samples (Hesterberg, 2015)."""
    import numpy as np
    from scipy.special import ndtr

    x, y = np.asarray(a), np.asarray(b)
    codes: dict[Hashable, int] = {}
    cluster_of = np.array([codes.setdefault(group, len(codes)) for group in groups], dtype=int)
    n, count = len(groups), len(codes)
    seen = {name: statistic(x, y) if n else None for name, statistic in statistics.items()}
    results = {name: Estimate(value, None, None, n, count) for name, value in seen.items()}
    draws: dict[str, list[float]] = {name: [] for name, value in seen.items() if value is not None}
    if count < MIN_CLUSTERS or not draws:
        return results
    random = np.random.default_rng(seed)
    for _ in range(RESAMPLES):
        times_drawn = np.bincount(random.integers(count, size=count), minlength=count)
        rows = np.repeat(np.arange(n), times_drawn[cluster_of])
        for name, values in draws.items():
            if (value := statistics[name](x[rows], y[rows])) is not None:
                values.append(value)
    tail = ndtr(-t_critical(count - 1, ALPHA) * (count / (count - 1)) ** 0.5)
    for name, values in draws.items():
        if len(values) >= (1 - _MOST_UNDEFINED) * RESAMPLES:
            low, high = map(float, np.quantile(values, [tail, 1 - tail]))
            if high - low > ROUNDING:  # A perfect sample resamples perfectly, which proves nothing.
                results[name] = Estimate(seen[name], low, high, n, count)
    return results
