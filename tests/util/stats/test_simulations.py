"""Seeded simulations: do the intervals hold what they claim?"""

import numpy as np
import pytest

from knowsim._util.stats import (
    cases_to_settle,
    corrected_mean,
    mean_interval,
    paired_difference,
    rate_interval,
)

TRIALS = 1000
DESIGNS = {"five": [6] * 5, "thirty": [3] * 30, "uneven": [1, 2, 2, 3, 3, 4, 5, 8, 12, 20]}


def clustered(random, sizes):
    """Values with mean 0, half of whose variance is shared within a cluster."""
    groups = np.repeat(np.arange(len(sizes)), sizes)
    return random.normal(size=len(sizes))[groups] + random.normal(size=len(groups)), groups.tolist()


def coverage(draw, truth):
    random = np.random.default_rng(1)
    estimates = [draw(random) for _ in range(TRIALS)]
    return np.mean([e.low is not None and e.low <= truth <= e.high for e in estimates])


@pytest.mark.parametrize("sizes", DESIGNS.values(), ids=DESIGNS)
def test_clustered_mean_covers(sizes):
    assert 0.93 <= coverage(lambda random: mean_interval(*clustered(random, sizes)), 0) <= 0.975


def test_ignoring_clusters_would_not_cover():
    assert coverage(lambda random: mean_interval(clustered(random, DESIGNS["five"])[0]), 0) < 0.8


@pytest.mark.parametrize("sizes", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize(("cut", "truth"), [(0, 0.5), (1.2816 * 2**0.5, 0.9)])
def test_clustered_rate_covers(sizes, cut, truth):
    def draw(random):
        values, groups = clustered(random, sizes)
        return rate_interval(values < cut, groups)

    assert 0.925 <= coverage(draw, truth) <= 0.99


@pytest.mark.parametrize("sizes", DESIGNS.values(), ids=DESIGNS)
@pytest.mark.parametrize("binary", [False, True])
def test_equal_assistants_are_called_different_about_one_time_in_twenty(sizes, binary):
    random = np.random.default_rng(2)
    alarms = []
    for _ in range(TRIALS):
        difficulty, groups = clustered(random, sizes)
        a, b = (difficulty + clustered(random, sizes)[0] for _ in range(2))
        alarms.append(paired_difference(*((a > 0, b > 0) if binary else (a, b)), groups).p_value < 0.05)
    assert 0.025 <= np.mean(alarms) <= 0.07


@pytest.mark.parametrize("labelled", [20, 60])
@pytest.mark.parametrize("leniency", [0.1, 0.5, 0.95])
def test_corrected_rate_covers_despite_a_lenient_judge(labelled, leniency):
    def draw(random):
        human = random.random(300) < 0.6
        judge = human | (random.random(300) < leniency)
        return corrected_mean(judge[labelled:], judge[:labelled], human[:labelled], bounds=(0, 1))

    # With few labels the interval allows for one unseen error, so it errs on the wide side.
    assert 0.93 <= coverage(draw, 0.6) <= (0.985 if labelled > 20 else 0.995)


def test_corrected_mean_covers_with_clusters():
    def draw(random):
        human, groups = clustered(random, [8] * 25)
        judge = human + 1 + 0.5 * clustered(random, [8] * 25)[0]
        groups, chosen = np.array(groups), random.permutation(200) < 40
        return corrected_mean(
            judge[~chosen],
            judge[chosen],
            human[chosen],
            unlabelled_clusters=groups[~chosen],
            labelled_clusters=groups[chosen],
        )

    assert 0.93 <= coverage(draw, 0) <= 0.975


def test_a_good_judge_narrows_the_interval():
    random = np.random.default_rng(3)
    human = random.normal(size=1000)
    judge = human + 1 + random.normal(scale=0.3, size=1000)
    corrected, alone = corrected_mean(judge[40:], judge[:40], human[:40]), mean_interval(human[:40])
    assert corrected.high - corrected.low < (alone.high - alone.low) / 2


def test_the_cases_asked_for_give_the_stated_power():
    random = np.random.default_rng(4)
    pilot = random.normal(size=20)
    pilot = (pilot - pilot.mean()) / pilot.std(ddof=1) + 0.3
    total = 20 + cases_to_settle(paired_difference(pilot, [0] * 20))
    tests = [paired_difference(random.normal(0.3, size=total), [0] * total) for _ in range(TRIALS)]
    assert 0.76 <= np.mean([test.p_value < 0.05 for test in tests]) <= 0.84


SKEWED = {
    "mostly_zero": lambda random, n: (random.random(n) < 0.2) * random.beta(1, 3, n),
    "beta": lambda random, n: random.beta(0.1, 2, n),
    "lognormal": lambda random, n: np.minimum(1, 0.02 * random.lognormal(0, 1.5, n)),
    "near_the_top": lambda random, n: 1 - random.beta(0.3, 3, n),
}


@pytest.mark.parametrize(("topics", "least", "caution"), [(3, 0.88, "few_clusters"), (12, 0.95, "skewed")])
@pytest.mark.parametrize("shape", SKEWED.values(), ids=SKEWED)
def test_a_skewed_mean_covers_and_is_flagged(shape, topics, least, caution):
    random = np.random.default_rng(5)
    truth = shape(random, 200_000).mean()
    found = [mean_interval(shape(random, topics), bounds=(0, 1)) for _ in range(TRIALS)]
    covered = np.mean([one.low <= truth <= one.high for one in found])
    print(f"{topics} topics: {covered:.1%}")
    assert covered >= least
    assert np.mean([one.caution in (caution, "all_equal") for one in found]) > 0.95


def test_a_skewed_mean_with_no_bounds_covers():
    covered = coverage(lambda random: mean_interval(random.lognormal(size=12)), np.exp(0.5))
    print(f"no bounds: {covered:.1%}")
    assert covered >= 0.9


def test_equal_values_say_why_their_interval_is_wide():
    assert mean_interval([0] * 30, list(range(5)) * 6, (0, 1)).caution == "all_equal"
