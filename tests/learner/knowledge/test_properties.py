import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowsim._learner.knowledge import (
    USER_LEVELS,
    KnowledgeState,
    Labels,
    LearningRule,
    Topic,
    calibration_metrics,
    judge_conditions,
    starting_state,
    state_metrics,
)
from knowsim._learner.topics import builtin_topics, load_topic

seeded = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@st.composite
def conversations(draw):
    ids = [f"u{number}" for number in range(draw(st.integers(1, 9)))]
    units = [
        {"id": name, "concept": name, "requires": [earlier for earlier in ids[:place] if draw(st.booleans())]}
        for place, name in enumerate(ids)
    ]
    wrong = [
        {
            "id": f"m{n}",
            "unit": draw(st.sampled_from(ids)),
            "belief": "No.",
            "correction": "Yes.",
            "strength": n + 1,
        }
        for n in range(draw(st.integers(0, 3)))
    ]
    topic = Topic(id="t", question="Why?", units=draw(st.permutations(units)), misconceptions=wrong)
    states = [starting_state(topic, draw(st.sampled_from(USER_LEVELS)), draw(st.integers(0, 99)))]
    steps = []

    def labelled(keys, *labels):
        return {key: draw(st.sampled_from(labels)) for key in keys}

    for _ in range(draw(st.integers(1, 6))):
        labels = Labels(
            teaching=labelled(ids, "well_explained", "shallow", "wrong", "not_mentioned"),
            attempts=labelled(ids, "none", "reasoning", "articulation"),
            beliefs=labelled(
                [m["id"] for m in wrong], "not_addressed", "refuted", "contradicted", "endorsed"
            ),
            voiced=[m["id"] for m in wrong if draw(st.booleans())],
        )
        step = LearningRule().apply(topic, states[-1], labels)
        step["conditions"] = judge_conditions(steps[-1] if steps else None, step)
        steps.append(step)
        states.append(KnowledgeState(**step["state"]))
    return topic, states, steps


@seeded
@given(conversations())
def test_levels_never_fall_and_rise_by_one_within_their_ceiling(conversation):
    topic, states, steps = conversation
    for before, after, step in zip(states, states[1:], steps, strict=False):
        for unit in topic.units:
            rise = after.levels[unit.id] - before.levels[unit.id]
            assert rise in (0, 1)
            if rise:
                assert step["labels"]["teaching"][unit.id] in ("well_explained", "shallow")
                assert after.levels[unit.id] <= max(
                    1, min((after.levels[u] for u in unit.requires), default=3)
                )


@seeded
@given(conversations())
def test_only_a_refutation_weakens_a_belief_and_a_held_one_caps_its_unit(conversation):
    topic, states, steps = conversation
    for before, after, step in zip(states, states[1:], steps, strict=False):
        assert after.beliefs.keys() <= before.beliefs.keys()
        for belief, strength in before.beliefs.items():
            assert (after.beliefs.get(belief, 0) < strength) == (
                step["labels"]["beliefs"][belief] == "refuted" and belief not in step["wasted"]
            )
    for state in states:
        for belief, strength in state.beliefs.items():
            assert 0 < strength <= 3
            assert state.levels[topic.misconception(belief).unit] <= 2


@seeded
@given(conversations())
def test_metrics_stay_in_range(conversation):
    _, states, steps = conversation
    metrics = state_metrics(states[0].levels, steps) | calibration_metrics(states[0].beliefs, steps)
    counts = ("_steps", "_turns", "_repair", "_held", "_units", "_refutations")
    assert all(0 <= value <= 1 for name, value in metrics.items() if value and not name.endswith(counts))
    assert metrics["delivery_calibration"] <= metrics["published_calibration"] <= metrics["targeting"]


def test_one_seed_gives_one_starting_state_in_any_process():
    code = (
        "import json; from knowsim._learner.knowledge import starting_state;"
        "from knowsim._learner.topics import load_topic;"
        "print(json.dumps([starting_state(load_topic('p_values'), 'novice', s).to_json() for s in range(9)]))"
    )
    here = [starting_state(load_topic("p_values"), "novice", seed).to_json() for seed in range(9)]
    for hash_seed in ("1", "2"):
        output = subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": hash_seed}
        )
        assert json.loads(output) == here
    assert len({json.dumps(state) for state in here}) > 5


@pytest.mark.parametrize(("level", "share"), [("novice", 0.1), ("intermediate", 0.55), ("advanced", 0.8)])
def test_starting_states_know_the_published_share_and_no_unit_before_its_prerequisites(level, share):
    for topic in builtin_topics():
        levels = starting_state(topic, level, 7, beliefs=()).levels
        known = [unit for unit in topic.units if levels[unit.id] == 3]
        assert len(known) == max(1, round(round(share * len(levels), 6)))
        assert all(levels[before] == 3 for unit in known for before in unit.requires)


def test_a_case_holds_some_beliefs_but_leaves_the_probe_a_distractor():
    for topic in builtin_topics():
        for seed in range(20):
            assert 1 <= len(starting_state(topic, "novice", seed).beliefs) < len(topic.misconceptions)
