"""Estimates with 95% intervals. What is undefined is None; a value that is None or NaN is left out of `n`."""

from knowsim._util.stats.agreements import Agreement, Alignment, agreement, alignment
from knowsim._util.stats.association import auc, pearson, spearman
from knowsim._util.stats.comparisons import Difference, cases_to_settle, holm, paired_difference
from knowsim._util.stats.correction import corrected_mean
from knowsim._util.stats.intervals import Estimate, mean_interval, rate_interval

__all__ = [
    "Agreement",
    "Alignment",
    "Difference",
    "Estimate",
    "agreement",
    "alignment",
    "auc",
    "cases_to_settle",
    "corrected_mean",
    "holm",
    "mean_interval",
    "paired_difference",
    "pearson",
    "rate_interval",
    "spearman",
]
