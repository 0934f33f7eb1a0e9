"""The analyst's agreement with labelled conversations."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from knowsim._learner.analysts import analyse
from knowsim._models import Model, as_messages
from knowsim._records import Episode
from knowsim._suites.replay.sources import Recording, read_recordings
from knowsim._util.errors import InputError
from knowsim._util.stats import agreement

_ORDERS = {
    "teaching": ("not_mentioned", "shallow", "well_explained"),
    "attempts": ("none", "articulation", "reasoning"),
}


def read_labelled(source: Any) -> list[Recording]:
    recordings = list(read_recordings(source))
    for one in recordings:
        if [message["role"] for message in one.messages] != ["user", "assistant"] * len(one.turns):
            raise InputError(f"{source}: {one.id!r} needs a message and a reply for each labelled turn.")
    return recordings


async def relabel(recording: Recording, turn: int, analyst: Model | None) -> dict[str, Any]:
    messages = as_messages(recording.messages[: 2 * turn + 2])
    ours, theirs = await analyse(analyst, recording.topic, [], messages), recording.turns[turn]
    pairs = {
        kind: [
            [getattr(labels, kind).get(u, order[0]) for labels in (ours, theirs)]
            for u in recording.topic.order
        ]
        for kind, order in _ORDERS.items()
    }
    return {"messages": messages[-2:], "details": {"pairs": pairs}}


def analyst_agreement(episodes: Iterable[Episode]) -> dict[str, Any]:
    done = [one for one in episodes if "pairs" in one.details]
    found = {}
    for kind, order in _ORDERS.items() if done else ():
        rows = [(*pair, one.id) for one in done for pair in one.details["pairs"][kind]]
        result = agreement(*zip(*rows, strict=True), order=order)
        found[kind] = {"n": result.n, "accuracy": asdict(result.accuracy), "kappa": asdict(result.kappa)}
    return found
