"""The user's and the analyst's prompts together, in the largest turn. Print the figures with -rP."""

from itertools import pairwise

import pytest
from scripted_roles import UTTERANCE

import knowsim
from knowsim._suites.replay.sources import read_recordings

MOST, MOST_UNCACHED = 26_000, 8_000


def after_shared_start(then, now):
    differing = (place for place, (a, b) in enumerate(zip(then, now, strict=False)) if a != b)
    return len(now) - next(differing, len(then))


def largest_turn(topic, levels, replies):
    """The most characters in a turn, and after the first turn the most that follow a role's last prompt."""
    sent = {"user": [], "analyst": []}

    def user(messages):
        sent["user"].append("".join(message["content"] for message in messages))
        return " ".join([UTTERANCE] * 8)

    def analyst(messages):
        sent["analyst"].append("".join(message["content"] for message in messages))
        units = [{"id": unit, "teaching": "well_explained", "attempt": "none"} for unit in topic.order]
        beliefs = {wrong.id: {"label": "not_addressed"} for wrong in topic.misconceptions}
        return {"units": units, "beliefs": beliefs, "asked": None, "voiced": []}

    roles = {"user": user, "analyst": analyst, "assistant": replies, "judge": "none"}
    graph = knowsim.tutoring_graph(**roles, turns=len(replies), probe=False, early_stop=False)
    graph.invoke({"topic": topic, "levels": levels})
    assert len(sent["user"]) == len(sent["analyst"]) == len(replies)
    turns = list(zip(*sent.values(), strict=True))
    uncached = [sum(map(after_shared_start, before, turn)) for before, turn in pairwise(turns)]
    return max(sum(map(len, turn)) for turn in turns), max(uncached)


def test_the_published_conversations_fit(shared_data):
    for recording in read_recordings(shared_data / "knowsim_paper" / "recorded"):
        replies = [message["content"] for message in recording.messages[1::2]]
        size, uncached = largest_turn(recording.topic, dict(recording.start.levels), replies)
        print(recording.id, max(map(len, replies)), size, uncached)
        assert size < MOST
        assert uncached < MOST_UNCACHED


@pytest.mark.parametrize("length", [1500, 5000])
def test_thirty_turns_fit_and_only_a_long_reply_itself_goes_past_the_uncached_limit(length):
    replies = [(f"{turn} is long. " * 500)[:length] for turn in range(10, 40)]
    size, uncached = largest_turn(knowsim.load_topic("quadratics"), None, replies)
    print(length, size, uncached)
    assert size < MOST
    # The analyst must read all of a reply.
    assert uncached - length < MOST_UNCACHED - 1500
