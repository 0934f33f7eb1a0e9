"""How well one column tracks another."""

from collections.abc import Iterable
from typing import Any

from knowsim._util.stats.bootstrap import Statistic, bootstrap
from knowsim._util.stats.intervals import Estimate
from knowsim._util.stats.samples import Clusters, Values, complete, flags, numbers


def pearson(a: Values, b: Values, clusters: Clusters = None, *, seed: int = 0) -> Estimate:
    """Pearson's correlation; undefined when either column is constant."""
    return _estimate(pearson_of, a, b, clusters, seed)


def spearman(a: Values, b: Values, clusters: Clusters = None, *, seed: int = 0) -> Estimate:
    """Spearman's rank correlation; undefined when either column is constant."""
    return _estimate(spearman_of, a, b, clusters, seed)


def auc(
    scores: Values, positives: Iterable[bool | None], clusters: Clusters = None, *, seed: int = 0
) -> Estimate:
    """The chance that a positive case outscores a negative one, with ties as half."""
    (kept, truth), groups = complete(scores, positives, clusters=clusters)
    return _estimate(_auc_of, kept, flags(truth), groups, seed)


def _estimate(statistic: Statistic, a: Values, b: Values, clusters: Clusters, seed: int) -> Estimate:
    (x, y), groups = complete(a, b, clusters=clusters)
    return bootstrap({"only": statistic}, numbers(x), numbers(y), groups, seed)["only"]


def pearson_of(x: Any, y: Any) -> float | None:
    if x.min() == x.max() or y.min() == y.max():
        return None
    x, y = x - x.mean(), y - y.mean()
    return max(-1.0, min(1.0, float((x * y).sum() / ((x * x).sum() * (y * y).sum()) ** 0.5)))


def spearman_of(x: Any, y: Any) -> float | None:
    return pearson_of(_ranks(x), _ranks(y))


def _auc_of(scores: Any, truth: Any) -> float | None:
    positives = truth.sum()
    if positives in (0, len(truth)):
        return None
    wins = _ranks(scores)[truth == 1].sum() - positives * (positives + 1) / 2
    return float(wins / (positives * (len(truth) - positives)))


def _ranks(values: Any) -> Any:
    """Mid-ranks. Inside a bootstrap, scipy.stats would cost several times as much."""
    import numpy as np

    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[position]
