"""How much of each unit a text has: by the meaning of its words, or by the words themselves."""

import math
from collections import Counter
from collections.abc import Collection, Hashable, Iterable
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np

from knowsim._learner.knowledge import Topic, Unit
from knowsim._util.text import content_words, sentences

if TYPE_CHECKING:
    from knowsim._models.local.encoder import Encoder

W = TypeVar("W", bound=Hashable)
_USUAL_WEIGHT = 15
# The thresholds were fitted on units of about these lengths.
_FEWEST_PIECES, _MOST_PIECES = 5, 50
_LIKE_THE_QUESTION = 0.95
_NAME_WEIGHT = 2


class Match(NamedTuple):
    similarity: float
    # A long unit is seldom said in full, so less of it is asked for.
    log_length: float


def _rarity(units: Collection[Iterable[W]]) -> dict[W, float]:
    units_with = Counter(word for own in units for word in set(own))
    return {word: 1 - math.log(count, len(units) + 1) for word, count in units_with.items()}


def unit_overlap(topic: Topic, text: str) -> dict[str, float]:
    """The share of each unit's words that the text has, with rarer words weighing more."""
    words = {unit.id: content_words(f"{unit.concept} {unit.description}") for unit in topic.units}
    weight, said = _rarity(words.values()), content_words(text)

    def share(own: set[str]) -> float:
        total = math.fsum(weight[word] for word in own)
        # A short description counts as longer than it is, so that two chance words do not teach it.
        padded = min(max(total, _USUAL_WEIGHT), 3 * total)
        return math.fsum(weight[word] for word in own & said) / padded if own else 0.0

    return {unit_id: share(own) for unit_id, own in words.items()}


def unit_matches(encoder: "Encoder", topic: Topic, text: str) -> dict[str, Match]:
    """How near each unit's words come to their nearest in the text, as in BERTScore's recall.

    Words that other units share, or that are like the question's, weigh less: any reply has them.
    """
    units = {
        unit.id: encoder.encode(f"{unit.concept}: {unit.description}" if unit.description else unit.concept)
        for unit in topic.units
    }
    rarity = _rarity([ids for ids, _ in units.values()])
    question = encoder.encode(topic.question)[1]
    said = np.concatenate([question[:0], *(encoder.encode(one)[1] for one in sentences(text))])

    def match(unit: Unit) -> Match:
        ids, vectors = units[unit.id]
        if not ids:
            return Match(0.0, 0.0)
        nearest, expected = ((vectors @ other.T).max(axis=1, initial=0) for other in (said, question))
        weights = np.array([rarity[index] for index in ids]) * (1 - expected.clip(max=_LIKE_THE_QUESTION))
        weights[: len(encoder.encode(unit.concept)[0])] *= _NAME_WEIGHT
        length = min(max(len(ids), _FEWEST_PIECES), _MOST_PIECES)
        return Match(float(np.average(nearest, weights=weights)), math.log(length))

    return {unit.id: match(unit) for unit in topic.units}
