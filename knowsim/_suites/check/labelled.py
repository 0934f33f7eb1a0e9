"""The analyst's agreement with labels that are given: of conversations, or of texts and claims."""

import os
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple, TypedDict

from knowsim._graph.setup import Setup
from knowsim._learner.analysts import analyse
from knowsim._learner.checks import Check, at_most
from knowsim._models import as_messages
from knowsim._records import Episode
from knowsim._records.store import FILE_NAME
from knowsim._runner.results import Outcome
from knowsim._suites.check.claims import ABSENT, STATED, WRONG, Exchange, read_claims
from knowsim._suites.check.verdict import agreement_check
from knowsim._suites.replay.sources import read_recordings
from knowsim._util.errors import InputError
from knowsim._util.stats import agreement

_UNLABELLED = {"teaching": "not_mentioned", "attempts": "none"}
_AS_CLAIM = {"well_explained": STATED, "shallow": STATED, "wrong": WRONG}
_MOST_WRONG_AS_TEACHING, _FEWEST_WRONG = 0.2, 10


class Pair(NamedTuple):
    analyst: str
    given: str
    cluster: str


class Agreed(TypedDict):
    """`marked` and `given` count the analyst's labels and the given ones that are not "nothing"."""

    n: int
    accuracy: dict[str, float | None]
    kappa: dict[str, float | None]
    marked: int
    given: int


def read_labelled(source: str | os.PathLike[str], sample: int | None = None, seed: int = 0) -> list[Exchange]:
    path = Path(source).expanduser()
    claims = read_claims(path) if path.is_file() and path.name != FILE_NAME else None
    exchanges = claims or list(_turns(path))
    return exchanges if sample is None else _sampled(exchanges, sample, seed)


def _turns(path: Path) -> Iterator[Exchange]:
    for one in read_recordings(path):
        if [message["role"] for message in one.messages] != ["user", "assistant"] * len(one.turns):
            raise InputError(f"{path}: {one.id!r} needs a message and a reply for each labelled turn.")
        messages = as_messages(one.messages)
        for turn, labels in enumerate(one.turns, 1):
            given = {
                kind: [(unit, getattr(labels, kind).get(unit, nothing)) for unit in one.topic.order]
                for kind, nothing in _UNLABELLED.items()
            }
            yield Exchange(f"{one.id}/{turn}", one.id, one.topic, messages[: 2 * turn], given)


def _sampled(exchanges: list[Exchange], size: int, seed: int) -> list[Exchange]:
    """Even across the labels, as the texts that are wrong are few and matter most."""
    kinds = defaultdict(list)
    for one in random.Random(seed).sample(exchanges, len(exchanges)):
        labels = {label for _, label in chain(*one.given.values())}
        kinds[next((label for label in (WRONG, STATED) if label in labels), ABSENT)].append(one)
    return [one for one in chain(*zip_longest(*kinds.values())) if one][:size]


async def relabel(exchange: Exchange, setup: Setup) -> Outcome:
    """Its details have, by kind of label, pairs of the analyst's and the given one."""
    labels = await analyse(setup._analyst, exchange.topic, [], exchange.messages, setup.preset == "paper")

    def ours(kind: str, unit: str) -> str:
        if kind in _UNLABELLED:
            return getattr(labels, kind).get(unit, _UNLABELLED[kind])
        if kind == "truth" and "endorsed" in labels.beliefs.values():
            return WRONG
        return _AS_CLAIM.get(labels.teaching.get(unit, ""), ABSENT)

    pairs = {kind: [[ours(kind, unit), one] for unit, one in given] for kind, given in exchange.given.items()}
    return {"messages": exchange.messages[-2:], "details": {"pairs": pairs}}


def pairs_of(episodes: Iterable[Episode]) -> dict[str, list[Pair]]:
    found: dict[str, list[Pair]] = defaultdict(list)
    for episode in episodes:
        for kind, pairs in episode.details.get("pairs", {}).items():
            found[kind] += [Pair(ours, given, episode.cluster) for ours, given in pairs]
    return dict(found)


def _agreed(pairs: Sequence[Pair], is_marked: Callable[[str], bool], *, exact: bool = False) -> Agreed:
    ours, given, clusters = zip(*pairs, strict=True)
    sides = [side if exact else [str(is_marked(label)) for label in side] for side in (ours, given)]
    found = agreement(sides[0], sides[1], clusters)
    marked = [sum(map(is_marked, side)) for side in (ours, given)]
    return Agreed(
        n=found.n,
        accuracy=asdict(found.accuracy),
        kappa=asdict(found.kappa),
        marked=marked[0],
        given=marked[1],
    )


def analyst_agreement(pairs: Mapping[str, list[Pair]]) -> dict[str, Agreed]:
    found = {}
    if teaching := pairs.get("teaching"):
        found["teaching"] = _agreed(teaching, "not_mentioned".__ne__, exact=True)
        found["attempts"] = _agreed(pairs["attempts"], "none".__ne__, exact=True)
        found["mentions"] = _agreed(teaching, "not_mentioned".__ne__)
    if claims := pairs.get("claims"):
        found["teaching"] = _agreed(claims, STATED.__eq__)
    judged = claims or pairs.get("truth", [])
    if "truth" in pairs or any(one.given == WRONG for one in judged):
        found["wrong"] = _agreed(judged, WRONG.__eq__)
    return found


def agreement_checks(pairs: Mapping[str, list[Pair]], agreed: Mapping[str, Agreed]) -> Iterator[Check]:
    if first := next(iter(agreed.values()), None):
        yield agreement_check({"kappa": first["kappa"]}, first["n"])
    if taught := [float(one.analyst == STATED) for one in pairs.get("claims", ()) if one.given == WRONG]:
        description = "Texts that contradict a claim, counted as teaching it"
        check = at_most("wrong_as_teaching", description, taught, _MOST_WRONG_AS_TEACHING)
        yield check if len(taught) >= _FEWEST_WRONG else replace(check, passed=None)
