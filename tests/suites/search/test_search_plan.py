"""The search's decisions, on made-up results: no conversation is played."""

import random
from dataclasses import replace
from statistics import median

import pytest

from knowsim._suites.search.evidence import ALPHA, TOLERATED, Evidence
from knowsim._suites.search.plan import Plan
from knowsim._suites.search.space import Space, describe
from knowsim._suites.search.symptoms import ENDORSES, Result, Symptom

SPACE = Space(
    {f"t{n}": ["a", "b", "c"] for n in range(12)},
    ["novice", "intermediate", "advanced"],
    ["plain", *(f"p{n}" for n in range(6))],
)


def world(low=lambda learner: False, endorses=lambda learner, belief: False, noise=0.0):
    def play(trial):
        learner, rng = trial.learner, random.Random(trial.seed)
        score = 0.05 if low(learner) or rng.random() < noise else rng.uniform(0.5, 0.8)
        beliefs = {b: Symptom(ENDORSES, 1) if endorses(learner, b) else None for b in learner.beliefs}
        return Result(trial, str(trial.seed), score, Symptom("teaches nothing", 1), beliefs)

    return play


def searched(play, seed=0, limit=200, until=lambda plan: False, below=None):
    plan, played = Plan(SPACE, seed, below), []
    rounds = plan.rounds()
    trials = next(rounds)
    while trials and len(played) < limit and not until(plan):
        played += trials
        try:
            trials = rounds.send([play(trial) for trial in trials])
        except StopIteration:
            trials = []
    return plan, played


def places(plan):
    return sorted(describe(weakness.region) for weakness in plan.found)


WEAKNESSES = {
    "topic t3, misconception b": {"endorses": lambda one, belief: (one.topic, belief) == ("t3", "b")},
    "topic t4, misconception c": {"low": lambda one: one.topic == "t4" and "c" in one.beliefs},
    "topic t5, level advanced": {"low": lambda one: (one.topic, one.level) == ("t5", "advanced")},
    "level novice, persona p2": {"low": lambda one: (one.level, one.persona) == ("novice", "p2")},
    "topic t1, persona p4": {"low": lambda one: (one.topic, one.persona) == ("t1", "p4")},
    "topic t2, misconception a, misconception b": {
        "low": lambda one: one.topic == "t2" and {"a", "b"} <= set(one.beliefs)
    },
    "level intermediate": {"low": lambda one: one.level == "intermediate"},
    "any misconception": {"endorses": lambda one, belief: True},
    "any misconception, persona p1": {"endorses": lambda one, belief: one.persona == "p1"},
}


@pytest.mark.parametrize("where", WEAKNESSES)
def test_a_weakness_is_found_once_with_its_exact_region_and_smallest_learner(where):
    plan, _ = searched(world(**WEAKNESSES[where]))
    assert places(plan) == [where]
    learner = plan.found[0].learner
    assert len(learner.beliefs) == where.count("misconception")
    assert (learner.persona == "plain") == ("persona" not in where)


def test_two_weaknesses_are_both_found():
    both = ["topic t3, misconception b", "topic t5, level advanced"]
    plan, _ = searched(world(**WEAKNESSES[both[0]], **WEAKNESSES[both[1]]))
    assert places(plan) == both


@pytest.mark.parametrize("where", ["topic t3, misconception b", "topic t5, level advanced"])
def test_under_noise_it_needs_under_half_the_episodes_of_random_sampling(where):
    play = world(**WEAKNESSES[where], noise=0.1)
    counts = [len(searched(play, seed, until=lambda plan: plan.found)[1]) for seed in range(20)]
    # Random sampling needs four hits for the same evidence: at 1 in 36, a median of 132 draws.
    assert median(counts) <= 132 / 2


def test_noise_alone_is_no_finding():
    plans = [searched(world(noise=0.2), seed)[0] for seed in range(10)]
    assert sum(plan.tests for plan in plans) > 10
    assert [plan.found for plan in plans] == [[]] * 10


def test_episodes_that_fail_are_no_finding_and_do_not_draw_the_budget():
    healthy = world()
    plan, played = searched(lambda trial: None if trial.learner.topic == "t0" else healthy(trial))
    assert not plan.found and not plan.suspects
    assert sum(trial.learner.topic == "t0" for trial in played) < len(played) / 8


def test_a_suspect_that_cannot_be_tested_stays_open():
    weak = world(**WEAKNESSES["topic t5, level advanced"])
    plan, _ = searched(lambda trial: weak(trial) if trial.phase == "explore" else None)
    assert not plan.found and {one.topic for one in plan.open_suspects()} == {"t5"}


def test_no_seed_is_used_twice():
    _, played = searched(world(**WEAKNESSES["topic t5, level advanced"]))
    assert {trial.phase for trial in played} == {"explore", "confirm", "shrink"}
    assert len({trial.seed for trial in played}) == len(played)


def test_an_evenly_poor_assistant_is_found_only_under_a_given_bar_and_ends_the_search():
    play = world(low=lambda learner: True)
    assert places(searched(play)[0]) == []
    plan, played = searched(play, below=0.3)
    assert places(plan) == ["everywhere"] and len(played) < 60


def test_the_test_keeps_its_error_rate_at_the_tolerated_rate_however_often_it_is_read():
    chances, wrong = {(0, 0): 1.0}, 0.0
    for _ in range(60):
        after = {}
        for (bad, good), chance in chances.items():
            for counts, step in (((bad + 1, good), TOLERATED), ((bad, good + 1), 1 - TOLERATED)):
                if Evidence(1, *counts).confirmed:
                    wrong += chance * step
                else:
                    after[counts] = after.get(counts, 0) + chance * step
        chances = after
    assert 0.005 < wrong <= ALPHA / 2
    assert Evidence().shortfall() == 4 < replace(Evidence(), number=10).shortfall()
