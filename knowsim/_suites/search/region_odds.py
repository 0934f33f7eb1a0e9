"""Where to look next: the odds that each region of one or two features is a weak one."""

import random
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from knowsim._suites.search.space import NO_BELIEF, Learner, Region, Space
from knowsim._suites.search.symptoms import Result

_CANDIDATES = 120
# What one conversation does to the odds of its regions. A good one lowers them, which spreads the search.
_GOOD, _BAD, _MOST_ODDS = 0.2, 3.0, 4.0


@lru_cache(maxsize=4096)
def _regions(learner: Learner) -> tuple[tuple[Region, float], ...]:
    """Each with its prior odds. Topic and level are taken to matter more often than the persona does."""
    topic, level, persona = ("topic", learner.topic), ("level", learner.level), ("persona", learner.persona)
    own = [topic, level, persona, *([] if learner.beliefs else [NO_BELIEF])]
    found = [(frozenset([feature]), 1.0) for feature in own]
    for pair in combinations(own, 2):
        found.append((frozenset(pair), 0.1 if NO_BELIEF in pair else 1.0 if level in pair else 0.4))
    for belief in learner.beliefs:
        held = frozenset([topic, ("misconception", belief)])
        found += [(held, 1.0), (held | {level}, 0.1), (held | {persona}, 0.05)]
    return (*found, (learner.features, 0.02))


class RegionOdds:
    def __init__(self, space: Space, rng: random.Random) -> None:
        self._space, self._rng = space, rng
        self._factors: dict[Region, float] = {}

    def choose(self, count: int, is_known: Callable[[Learner], bool]) -> list[Learner]:
        """The most suspect learners outside the known weaknesses, and unlike one another."""
        drawn = dict.fromkeys(self._space.draw(self._rng) for _ in range(_CANDIDATES + 4 * count))
        # Without its beliefs, a learner may escape a weakness that would hide any other.
        drawn |= dict.fromkeys(replace(one, beliefs=()) for one in list(drawn) if is_known(one))
        candidates = [learner for learner in drawn if not is_known(learner)]
        factors, chosen = dict(self._factors), []
        for _ in range(count if candidates else 0):
            best = max(candidates, key=lambda one: sum(p * factors.get(r, 1) for r, p in _regions(one)))
            _scale(factors, (region for region, _ in _regions(best)), _GOOD)
            chosen.append(best)
        return chosen

    def observe(self, learner: Learner, result: Result | None, bar: float) -> None:
        for region, _ in _regions(learner):
            belief = next((value for name, value in region if name == "misconception"), None)
            if result is None:
                factor = _GOOD  # Or a topic whose episodes always break would take the whole budget.
            elif result.is_low(bar) or (belief and result.beliefs.get(belief)):
                factor = _BAD
            elif belief and belief not in result.beliefs:
                factor = 0.7  # It never came up.
            elif result.score is None or not bar:
                factor = _GOOD
            else:
                # A score near the bar hints at a weakness close by; at twice the bar it is a usual one.
                factor = _GOOD + (1 - _GOOD) * max(0.0, 2 - result.score / bar) ** 2
            _scale(self._factors, [region], factor)

    def clear(self, learner: Learner) -> None:
        """Its bad conversation is accounted for, by chance or by a finding."""
        for region, _ in _regions(learner):
            self._factors[region] = min(self._factors.get(region, 1), 2 * _GOOD)


def _scale(factors: dict[Region, float], regions: Iterable[Region], by: float) -> None:
    for region in regions:
        factors[region] = min(_MOST_ODDS, factors.get(region, 1) * by)
