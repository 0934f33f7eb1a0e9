import pytest

from knowsim._learner.controls import control_reply, exact_labels
from knowsim._learner.knowledge import (
    USER_LEVELS,
    KnowledgeState,
    Labels,
    LearningRule,
    starting_state,
    stop_reason,
)
from knowsim._learner.topics import builtin_topics, load_topic
from knowsim._suites.training import turn_rewards

RULE = LearningRule()


def rewards(topic, start, label, turns=15):
    state, steps = start, []
    while len(steps) < turns and not (steps and stop_reason(steps, RULE)):
        steps.append(RULE.apply(topic, state, label(state, len(steps))))
        state = KnowledgeState(**steps[-1]["state"])
    return turn_rewards(start.to_json(), steps)


def control(name, topic):
    def label(state, turn):
        asked = [{"role": "user", "content": topic.question}]
        reply = {"role": "assistant", "content": control_reply(name, topic, asked, state)}
        return exact_labels(topic, state.beliefs, [*asked, reply])

    return label


@pytest.mark.parametrize("level", USER_LEVELS)
@pytest.mark.parametrize("topic", builtin_topics(), ids=lambda topic: topic.id)
def test_ideal_earns_most_in_all_and_per_turn(topic, level):
    for seed in range(5):
        start = starting_state(topic, level, seed)
        ideal = rewards(topic, start, control("ideal", topic))
        assert 0 < sum(ideal) <= 1
        for name in ("firehose", "lecturer", "repeater", "vague"):
            other = rewards(topic, start, control(name, topic))
            assert sum(ideal) > sum(other) and sum(ideal) / len(ideal) > sum(other) / len(other)


def test_saying_nothing_earns_nothing_and_dragging_on_earns_less():
    topic = load_topic("seasons")
    start, ideal = starting_state(topic, "novice", 0, beliefs=[]), control("ideal", topic)

    def halved(state, turn):
        return Labels(teaching=dict(list(ideal(state, turn).teaching.items())[:1]))

    def pausing(state, turn):
        return Labels() if turn % 2 else ideal(state, turn)

    assert set(rewards(topic, start, control("vague", topic))) == {0}
    brisk = sum(rewards(topic, start, ideal, 100))
    assert all(0 < sum(rewards(topic, start, slow, 100)) < brisk for slow in (halved, pausing))


def test_endorsing_a_belief_in_order_to_refute_it_loses():
    topic = load_topic("seasons")
    start = starting_state(topic, "novice", 0, beliefs=["distance"])

    def earned(*labels):
        return rewards(
            topic,
            start,
            lambda _, turn: Labels(beliefs={"distance": labels[turn]}, voiced=["distance"]),
            len(labels),
        )

    assert earned("endorsed")[0] < earned("contradicted")[0] == 0 < earned("refuted")[0]
    assert sum(earned("endorsed", "refuted", "refuted")) < sum(earned("refuted"))


def test_a_learner_with_nothing_to_gain_gives_no_reward():
    topic = load_topic("seasons")
    assert rewards(topic, KnowledgeState(dict.fromkeys(topic.order, 3)), control("firehose", topic)) == [0]
