"""The figures in the shared data's README, computed from its files."""

import pytest

from knowsim._util.files import read_table
from knowsim._util.stats import agreement, alignment, pearson, spearman


@pytest.fixture
def ratings(shared_data):
    rows = read_table(shared_data / "curate/human_baseline_eval_comparisons.xlsx")
    return lambda rater: [row.number(f"{rater} eval rating") for row in rows]


@pytest.mark.parametrize(
    ("first", "second", "agreed", "kappa"),
    [("human 1", "human 2", 48, 0.8485), ("model", "human 1", 45, 0.7378), ("model", "human 2", 49, 0.8850)],
)
def test_curate_agreement(ratings, first, second, agreed, kappa):
    result = agreement(ratings(first), ratings(second))
    assert (result.n, result.accuracy.mean, round(result.kappa.mean, 4)) == (52, agreed / 52, kappa)
    assert result.kappa.low < kappa < result.kappa.high


@pytest.mark.parametrize(
    ("rater", "expected"), [("human 2", (24 / 27, 0, 0.9412)), ("human 1", (23 / 28, 1 / 23, 0.8838))]
)
def test_curate_alignment(ratings, rater, expected):
    bad = [None if rating == 1 else rating == 0 for rating in ratings(rater)]
    result = alignment([rating == 0 for rating in ratings("model")], bad)
    assert (result.coverage, result.false_failure_rate, round(result.alignment, 4)) == expected


def test_halie_correlations(shared_data):
    rows = read_table(shared_data / "halie/survey_responses.csv")
    columns = [[row.number(name) for row in rows] for name in ("helpfulness", "fluency")]
    assert (round(pearson(*columns).mean, 4), round(spearman(*columns).mean, 4)) == (0.6767, 0.6494)
