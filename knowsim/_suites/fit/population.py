"""Personas from counts. No text of the source goes into them unless it is asked for."""

import math
import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from knowsim._learner.checks import speech_act
from knowsim._learner.personas.moves import reply_kind
from knowsim._learner.personas.profile import MAX_WORDS, MoveWeights, Persona
from knowsim._suites.fit.people import FollowUp, Person

_LENGTHS_KEPT = 20
_FEWEST_IN_A_GROUP, _FEWEST_IN_A_CONTEXT = 2, 8
_POLITE = re.compile(r"\b(please|thanks|thank you)\b", re.IGNORECASE)
_FIRST_PERSON = re.compile(r"\b(I|my|me)\b", re.IGNORECASE)


def fit_personas(people: Sequence[Person], name: str, count: int, quotes: int, seed: int) -> list[Persona]:
    """Groups of equal size, from the tersest people to the wordiest, so that using each equally fits all."""
    talkers = sorted((one for one in people if one.follow_ups), key=_wordiness)
    count = max(1, min(count, len(talkers) // _FEWEST_IN_A_GROUP))
    groups = [talkers[len(talkers) * n // count : len(talkers) * (n + 1) // count] for n in range(count)]
    # Those who left after one reply cannot be grouped, but count towards every group's chance of leaving.
    silent = (len(people) - len(talkers)) / count
    rng = random.Random(seed)
    return [_persona(f"{name}-{n}", group, silent, quotes, rng) for n, group in enumerate(groups, 1)]


def weighted(people: Sequence[Person]) -> tuple[list[FollowUp], list[float]]:
    """Each person counts the same, however much they wrote."""
    return (
        [one for person in people for one in person.follow_ups],
        [1 / len(person.follow_ups) for person in people for _ in person.follow_ups],
    )


def _wordiness(person: Person) -> float:
    return fmean(math.log(len(one.said.split())) for one in person.follow_ups)


def _persona(name: str, group: Sequence[Person], silent: float, quotes: int, rng: random.Random) -> Persona:
    turns, weights = weighted(group)

    def share(holds: Callable[[str], object], among: Callable[[str], object] = bool) -> float:
        counted = [
            (bool(holds(one.said)), w) for one, w in zip(turns, weights, strict=True) if among(one.said)
        ]
        return round(fmean(*zip(*counted, strict=True)), 2) if counted else 0.0

    middles = (np.arange(_LENGTHS_KEPT) + 0.5) / _LENGTHS_KEPT
    lengths = [min(MAX_WORDS, len(one.said.split())) for one in turns]
    words = np.quantile(lengths, middles, weights=weights, method="inverted_cdf")
    kinds = Counter(reply_kind(one.reply) for one in turns)
    after = {
        kind: _moves([one for one in turns if reply_kind(one.reply) == kind])
        for kind, count in kinds.items()
        if kind and count >= _FEWEST_IN_A_CONTEXT
    }
    others = [one for one in turns if reply_kind(one.reply) not in after]
    manner = [
        "You often say please or thanks."
        if share(_POLITE.search) > 0.15
        else "You skip greetings and thanks.",
        "You talk about yourself and your own thinking."
        if share(_FIRST_PERSON.search) > 0.2
        else "You type only the query or the answer itself, and say nothing of yourself.",
    ]
    return Persona(
        name=name,
        manner=" ".join(manner),
        # Confusion itself cannot be seen, so this takes everyone to have been confused at some point.
        shows_confusion=round(
            fmean(any(speech_act(t.said) == "confused" for t in p.follow_ups) for p in group), 2
        ),
        moves=_moves(others or turns),
        moves_after=after,
        words=tuple(int(length) for length in words),
        leaves=round((len(group) + silent) / (len(turns) + len(group) + silent), 2),
        lowercase=share(str.islower, among=lambda text: text.lower() != text.upper()),
        unpunctuated=share(lambda text: text[-1] not in ".?!"),
        examples=tuple(one.said for one in rng.sample(turns, min(quotes, len(turns)))),
    )


def _moves(turns: Sequence[FollowUp]) -> MoveWeights:
    counts = Counter(speech_act(one.said) for one in turns)
    # Half a count each keeps a move that a small sample missed from becoming impossible.
    smoothed = {name: counts[name] + 0.5 for name in MoveWeights.model_fields}
    return MoveWeights(**{name: round(count / sum(smoothed.values()), 3) for name, count in smoothed.items()})
