"""The learners that a search can try, and the regions that they fall in."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

# A region is the learners that have all of its features, such as {("level", "novice")}.
Feature = tuple[str, str]
Region = frozenset[Feature]
SOME_BELIEF: Feature = ("misconceptions", "some")
NO_BELIEF: Feature = ("misconceptions", "none")
# More would not all be voiced in one conversation.
_MOST_HELD = 4


@dataclass(frozen=True)
class Learner:
    """A case without its seed."""

    topic: str
    level: str
    persona: str
    beliefs: tuple[str, ...] = ()

    @cached_property
    def features(self) -> Region:
        own = [("topic", self.topic), ("level", self.level), ("persona", self.persona)]
        held = [("misconception", belief) for belief in self.beliefs]
        return frozenset([*own, *held, SOME_BELIEF if held else NO_BELIEF])


@dataclass(frozen=True)
class Space:
    # Topic → the ids of its misconceptions.
    topics: Mapping[str, Sequence[str]]
    levels: Sequence[str]
    personas: Sequence[str]

    def draw(self, rng: random.Random) -> Learner:
        """Beliefs are held together, so that one conversation tests them all. Shrinking parts them."""
        topic = rng.choice(list(self.topics))
        beliefs = self.topics[topic] if rng.random() < 0.8 else ()
        held = tuple(sorted(rng.sample(beliefs, min(len(beliefs), _MOST_HELD))))
        return Learner(topic, rng.choice(self.levels), rng.choice(self.personas), held)


def describe(region: Iterable[Feature]) -> str:
    """Such as "topic seasons, level novice"."""
    order = ("topic", "level", "misconception", "misconceptions", "persona")
    special = {SOME_BELIEF: "any misconception", NO_BELIEF: "no misconception"}
    features = sorted(region, key=lambda feature: (order.index(feature[0]), feature[1]))
    return ", ".join(special.get(feature, " ".join(feature)) for feature in features) or "everywhere"
