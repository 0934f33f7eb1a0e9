"""Correct a judged mean with a few human labels: prediction-powered inference."""

import math
from collections.abc import Hashable
from itertools import pairwise
from statistics import covariance, fmean, variance

from knowsim._util.errors import InputError
from knowsim._util.stats.intervals import (
    MIN_CLUSTERS,
    Bounds,
    Estimate,
    cluster_totals,
    degrees_of_freedom,
    mean_interval,
    standard_error,
    t_critical,
)
from knowsim._util.stats.samples import Clusters, Values, complete, numbers


def corrected_mean(
    judged_unlabelled: Values,
    judged_labelled: Values,
    human: Values,
    *,
    unlabelled_clusters: Clusters = None,
    labelled_clusters: Clusters = None,
    bounds: Bounds | None = None,
) -> Estimate:
    """The mean that people would give to all the cases (PPI++; Angelopoulos, Duchi and Zrnic, 2023).

    The labelled cases must be a random sample. A useless judge gets no weight, leaving people's own mean.
    """
    if (unlabelled_clusters is None) != (labelled_clusters is None):
        raise InputError("Give clusters for both the labelled and the unlabelled cases, or for neither.")
    (rest,), rest_groups = complete(judged_unlabelled, clusters=unlabelled_clusters)
    (judged, truth), groups = complete(judged_labelled, human, clusters=labelled_clusters)
    rest, judged, truth = numbers(rest), numbers(judged), numbers(truth)
    if labelled_clusters is None:
        rest_groups = [len(groups) + index for index in range(len(rest))]
        groups = list(range(len(groups)))
    n, count = len(rest) + len(truth), len({*groups, *rest_groups})
    alone = mean_interval(truth, groups, bounds)
    enough = min(len(set(groups)), len(set(rest_groups))) >= MIN_CLUSTERS
    weight = _weight(rest, judged, truth) if enough else 0.0
    if weight == 0:
        return Estimate(alone.mean, alone.low, alone.high, n, count)
    predicted = [weight * score for score in rest]
    misses = [label - weight * score for label, score in zip(truth, judged, strict=True)]
    mean = fmean(predicted) + fmean(misses)
    spread = (
        standard_error(predicted, rest_groups) ** 2
        + standard_error(misses, groups) ** 2
        + 2 * max(0.0, _covariance_of_means(predicted, rest_groups, misses, groups))
        # A few labels often miss a good judge's rare errors, so allow for one more, of one step.
        + (min(high - low for low, high in pairwise(sorted(set(truth)))) / len(truth)) ** 2
    )
    # Fitting the weight uses up a degree of freedom.
    margin = t_critical(max(degrees_of_freedom(groups) - 1, 1)) * math.sqrt(spread)
    floor, ceiling = bounds or (-math.inf, math.inf)
    mean = min(max(mean, floor), ceiling)
    return Estimate(mean, max(mean - margin, floor), min(mean + margin, ceiling), n, count)


def _weight(rest: list[float], judged: list[float], truth: list[float]) -> float:
    """How far to trust the judge: the weight that gives the narrowest interval, from 0 to 1."""
    if len(set(judged)) == 1 or len(set(truth)) == 1:
        return 0.0
    best = covariance(judged, truth) / ((1 + len(judged) / len(rest)) * variance([*rest, *judged]))
    return min(max(best, 0.0), 1.0)


def _covariance_of_means(
    a: list[float], a_groups: list[Hashable], b: list[float], b_groups: list[Hashable]
) -> float:
    """Labelled and unlabelled cases on one topic move together."""
    totals = cluster_totals(b, b_groups)
    shared = sum(total * totals.get(group, 0.0) for group, total in cluster_totals(a, a_groups).items())
    return shared / (len(a) * len(b))
