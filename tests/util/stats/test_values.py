import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics

from knowsim._util.errors import InputError
from knowsim._util.stats import (
    Estimate,
    agreement,
    alignment,
    auc,
    cases_to_settle,
    corrected_mean,
    holm,
    mean_interval,
    paired_difference,
    pearson,
    rate_interval,
)


def ends(estimate):
    return estimate.low, estimate.high


def test_equal_clusters_give_the_t_interval_of_their_means():
    result = mean_interval([1, 3, 4, 6, 2, 4, 9, 9], "aabbccdd")
    assert ends(result) == approx(tuple(stats.ttest_1samp([2, 5, 3, 9], 0).confidence_interval()))
    assert (result.n, result.clusters) == (8, 4)


@pytest.mark.parametrize("passed", [0, 1, 7, 10])
def test_independent_rates_get_wilsons_interval(passed):
    expected = stats.binomtest(passed, 10).proportion_ci(method="wilson")
    assert ends(rate_interval([True] * passed + [False] * (10 - passed))) == approx(tuple(expected))


def test_no_interval_feigns_certainty():
    assert mean_interval([]) == Estimate(None, None, None, 0, 0)
    assert mean_interval([1, 2, 3, 6], "aabb") == Estimate(3, None, None, 4, 2)
    assert ends(mean_interval([0.1 + 0.2, 0.3, 0.3])) == (None, None)
    assert rate_interval([True] * 30, "abc" * 10).low < 0.5
    constant = mean_interval([4] * 10, bounds=(1, 5))
    assert 1 < constant.low < 4 < constant.high < 5
    tied = mean_interval([1, 3] * 3, "aabbcc")
    assert tied.low < 2 < tied.high
    assert ends(agreement([0, 1] * 10, [0, 1] * 10).kappa) == (None, None)


def test_missing_values_are_left_out_and_never_count_as_zero():
    assert mean_interval([4, None, float("nan"), 2]) == Estimate(3, None, None, 2, 2)
    assert rate_interval([True, None]).mean == 1
    assert paired_difference([1, None, 5], [0, 9, None]).mean == 1
    assert agreement([1, None], [1, 0]).n == alignment([True, None], [True, True]).n == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: mean_interval([1, 2], "abc"), "line up"),
        (lambda: mean_interval([1, float("inf")]), "finite"),
        (lambda: mean_interval([1, 7], bounds=(1, 5)), "7 is off the scale"),
        (lambda: rate_interval(["no"]), "true or false"),
        (lambda: agreement([1], ["yes"]), "mix text"),
        (lambda: agreement(["yes"], ["maybe"], order=["no", "yes"]), "Unknown label 'maybe'"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_paired_difference_is_the_paired_t_test():
    a, b = [3, 5, 4, 6, 8], [2, 5, 1, 5, 4]
    result, expected = paired_difference(a, b), stats.ttest_rel(a, b)
    assert (result.mean, result.p_value) == approx((1.8, expected.pvalue))
    assert ends(result) == approx(tuple(expected.confidence_interval()))


def test_equal_gaps_fall_back_on_the_sign_test():
    same, ahead = paired_difference([1] * 4, [1] * 4), paired_difference([1] * 4, [0] * 4)
    assert (same.p_value, ahead.p_value) == (1, 0.125)
    assert (cases_to_settle(same), cases_to_settle(ahead)) == (None, 2)
    assert cases_to_settle(paired_difference([1] * 6, [0] * 6)) == 0
    assert cases_to_settle(paired_difference([1] * 6, [0] * 6), comparisons=3) == 1


def test_holm():
    assert holm([0.01, None, 0.04, 0.03, 0.9]) == approx([0.04, None, 0.09, 0.09, 0.9])


def test_agreement_matches_the_libraries_and_repeats():
    random = np.random.default_rng(0)
    human = random.integers(1, 6, 80)
    judge = np.clip(human + random.integers(-1, 3, 80), 1, 5)
    result = agreement(judge, human)
    assert result.kappa.mean == approx(metrics.cohen_kappa_score(judge, human))
    assert result.weighted_kappa.mean == approx(metrics.cohen_kappa_score(judge, human, weights="quadratic"))
    assert result.pearson.mean == approx(stats.pearsonr(judge, human).statistic)
    assert result.spearman.mean == approx(stats.spearmanr(judge, human).statistic)
    assert np.array_equal(result.confusion, metrics.confusion_matrix(human, judge))
    assert auc(judge, human > 3).mean == approx(metrics.roc_auc_score(human > 3, judge))
    assert ends(result.pearson) == approx(tuple(stats.pearsonr(judge, human).confidence_interval()), abs=0.04)
    assert result == agreement(judge, human)


def test_alpha_matches_worked_examples():
    # Examples A and B of Krippendorff, "Computing Krippendorff's Alpha-Reliability" (2011).
    binary = agreement([0, 1, 0, 0, 0, 0, 0, 0, 1, 0], [1, 1, 1, 0, 0, 1, 0, 0, 0, 0])
    assert binary.alpha.mean == approx(0.095, abs=5e-4)
    assert agreement("aabbdcccedda", "babbbccceddd").alpha.mean == approx(0.692, abs=5e-4)


def test_copies_within_a_cluster_do_not_narrow_the_bootstrap():
    x, y = np.random.default_rng(0).normal(size=(2, 20)).tolist()
    assert ends(pearson(x * 5, y * 5, list(range(20)) * 5)) == approx(ends(pearson(x, y)))


def test_text_labels_match_in_any_case_and_correlate_only_when_ordered():
    judge, human = ["yes", "NO ", "partly"], ["Yes", "No", "Partly"]
    result = agreement(judge, human)
    assert (result.accuracy.mean, result.pearson.mean, result.labels) == (1, None, ("No", "Partly", "Yes"))
    assert agreement(judge, human, order=["no", "partly", "yes"]).pearson.mean == 1


def test_undefined_figures_are_none():
    assert agreement([], []).kappa.mean is None
    assert agreement([1, 1, 1], [1, 1, 1]).kappa.mean is None
    assert agreement([1.5, 2.2, 3.1], [1, 2, 3]).accuracy.mean is None
    assert pearson([1, 1, 1], [1, 2, 3]).mean is None
    assert auc([1, 2], [True, True]).mean is None
    assert alignment([True], [True]).alignment is None
    assert corrected_mean([1, 2, 3], [], []).mean is None
