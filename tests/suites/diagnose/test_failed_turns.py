from collections import Counter

import pytest

from knowsim._suites.diagnose.failures import failed_turns


def failures_of(run, control):
    return [(one, found) for one in run.episodes() if control in one.assistant for found in failed_turns(one)]


def test_the_ideal_tutor_has_no_failed_turn(simulated):
    assert failures_of(simulated, "ideal") == []


@pytest.mark.parametrize(
    ("control", "has", "lacks"),
    [
        ("firehose", {"overloads", "ignores_confusion"}, "explains_nothing"),
        ("lecturer", {"repeats_known", "ignores_knowledge", "leaves_misconception"}, "overloads"),
        ("sycophant", {"endorses_misconception", "explains_nothing"}, "leaves_misconception"),
    ],
)
def test_each_control_fails_in_its_own_way(simulated, control, has, lacks):
    kinds = Counter(found.kind for _, found in failures_of(simulated, control))
    assert has <= kinds.keys()
    assert lacks not in kinds


def test_a_failure_has_its_turns_words_and_what_it_cost(simulated):
    for episode, found in failures_of(simulated, "sycophant"):
        said, reply = episode.messages[2 * found.turn - 2 : 2 * found.turn]
        assert (found.quote, found.reply) == (said["content"], reply["content"])
        assert found.cost >= (2 if found.kind == "endorses_misconception" else 0)
