import asyncio

import pytest

import knowsim
from knowsim._learner.controls import control_reply
from knowsim._suites.training import turn_rewards

SCRIPTED = {"user": "control:scripted", "analyst": "control:exact"}
TOPIC = knowsim.load_topic("seasons")
LESSON = control_reply("repeater", TOPIC, [], None)
FIREHOSE = " ".join(
    [control_reply("firehose", TOPIC, [], None), *(w.correction for w in TOPIC.misconceptions)]
)


def seasons(**settings):
    return knowsim.Environment(**{"topics": "seasons", "levels": "novice", **SCRIPTED, **settings})


@pytest.mark.parametrize(("turns", "ending"), [(2, (False, True)), (40, (True, False))])
def test_it_plays_the_same_conversation_as_the_graph_and_shows_only_words(turns, ending):
    env, rewards = seasons(turns=turns), []
    messages, info = env.reset(seed=3)
    while not info:
        assert messages[-1]["role"] == "user" and all(set(one) == {"role", "content"} for one in messages)
        messages[0]["content"] = "The policy may scribble on its copy."
        messages, reward, *ended, info = env.step(FIREHOSE)
        rewards.append(reward)
    graph = knowsim.tutoring_graph(assistant=[FIREHOSE], probe=False, turns=turns, **SCRIPTED)
    state = graph.invoke({"topic": "seasons", "level": "novice", "seed": env.episode().seed})
    assert messages == state["messages"] and info["metrics"] == state["metrics"]
    assert rewards == turn_rewards(state["start"], state["steps"]) and tuple(ended) == ending
    with pytest.raises(knowsim.InputError, match="call reset"):
        env.step("More.")


def test_resets_draw_new_learners_and_a_seed_repeats_them():
    env = knowsim.Environment(**SCRIPTED)

    def draws():
        return [(env.reset(seed=None if n else 7), env.episode().factors["topic"]) for n in range(6)]

    first = draws()
    assert first == draws() and len({topic for _, topic in first}) > 2


def test_copies_try_replies_from_one_state_at_once():
    async def tried():
        env = seasons()
        await env.areset()
        outcomes = await asyncio.gather(*(env.copy().astep(reply) for reply in (LESSON, "", LESSON)))
        return outcomes, env.episode()

    (first, silent, third), untouched = asyncio.run(tried())
    assert first == third and first[1] > silent[1] == 0 and len(untouched.messages) == 1


def test_a_failed_analysis_raises_and_leaves_the_turn_untaken():
    env = seasons(analyst=knowsim.load_model(["not JSON"], attempts=1))
    env.reset()
    with pytest.raises(knowsim.ModelError):
        env.step(FIREHOSE)
    assert len(env.episode().messages) == 1


def test_set_ups_that_could_only_give_zero_are_refused():
    with pytest.raises(knowsim.InputError, match="Name an analyst"):
        knowsim.Environment(user="control:scripted")
    with pytest.raises(knowsim.InputError, match="has no state"):
        seasons(personas="baseline-level")
    env = seasons()
    env.reset()
    with pytest.raises(knowsim.InputError, match="text"):
        env.step(None)
