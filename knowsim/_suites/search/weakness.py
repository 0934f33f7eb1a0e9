"""One suspected weakness: confirm it on fresh seeds, then find the smallest learner and the region."""

import random
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice, repeat
from typing import TypeVar

from knowsim._suites.search.evidence import Evidence
from knowsim._suites.search.space import NO_BELIEF, SOME_BELIEF, Learner, Region, Space
from knowsim._suites.search.symptoms import Result, Symptom

T = TypeVar("T")
# Yields a phase and the learners to play at once, and is sent their results.
Asking = Generator[tuple[str, list[Learner]], list[Result | None], T]

_MOST_TO_CONFIRM, _MOST_TO_SHRINK = 40, 14
# A change keeps the weakness if this many conversations go badly before that many go well.
_BAD_NEEDED, _GOOD_ALLOWED = 4, 2


class Weakness:
    """Low scores with this learner or, if `belief` is given, the mishandling of that belief."""

    def __init__(self, learner: Learner, belief: str | None, bars: Mapping[str, float]) -> None:
        self.learner, self.belief, self._bars = learner, belief, bars
        self.region: Region = learner.features - {SOME_BELIEF}
        self.evidence = Evidence()
        self.shrunk = False
        # The bad conversations of `learner`, which shrinking replaces by those of a smaller one.
        self.examples: list[tuple[Result, Symptom]] = []

    @property
    def cause(self) -> str:
        return Counter(symptom.cause for _, symptom in self.examples).most_common(1)[0][0]

    def hides(self, learner: Learner) -> bool:
        """Whether a conversation with this learner could only show this weakness again."""
        is_specific = any(name == "misconception" for name, _ in self.region)
        return self.region <= learner.features and (self.belief is None or is_specific)

    def explains(self, other: "Weakness") -> bool:
        if self.belief and other.belief:
            return self.region <= replace(other.learner, beliefs=(other.belief,)).features
        return self.hides(other.learner)

    def covers(self, other: "Weakness") -> bool:
        """Whether the other is this weakness again, in a narrower region."""
        held = other.learner.features & {SOME_BELIEF}
        return other is not self and other.cause == self.cause and self.region <= other.region | held

    def symptom(self, result: Result | None) -> Symptom | bool | None:
        """How the weakness showed; False if it did not, and None if the conversation cannot tell."""
        if result is None:
            return None
        if self.belief is None:
            return result.is_low(self._bars[result.trial.learner.level]) and result.waste
        held = result.trial.learner.beliefs
        belief = held[0] if len(held) == 1 else self.belief
        return (result.beliefs[belief] or False) if belief in result.beliefs else None

    def confirm(self, number: int) -> Asking[bool]:
        evidence = self.evidence = Evidence(number)
        played = 0
        while not (evidence.confirmed or evidence.hopeless) and played < _MOST_TO_CONFIRM:
            count = evidence.shortfall()
            bad, good = yield from self._try("confirm", [self.learner] * count)
            played, evidence.bad, evidence.good = (
                played + count,
                evidence.bad + len(bad),
                evidence.good + good,
            )
            self.examples += bad
        return evidence.confirmed

    def shrink(self, space: Space, rng: random.Random) -> Asking[None]:
        yield from self._drop_beliefs()
        yield from self._widen(space, rng)
        if "plain" in space.personas and ("persona", self.learner.persona) not in self.region:
            yield from self._adopt(replace(self.learner, persona="plain"))
        self.shrunk = True

    def _try(self, phase: str, learners: list[Learner]) -> Asking[tuple[list[tuple[Result, Symptom]], int]]:
        results = yield phase, learners
        shown = [(result, self.symptom(result)) for result in results]
        bad = [(result, symptom) for result, symptom in shown if result and isinstance(symptom, Symptom)]
        return bad, sum(symptom is False for _, symptom in shown)

    def _persists(self, learners: Iterator[Learner]) -> Asking[list[tuple[Result, Symptom]]]:
        """The bad conversations if the weakness is still there with these learners; otherwise none."""
        bad: list[tuple[Result, Symptom]] = []
        good = played = 0
        while len(bad) < _BAD_NEEDED and good < _GOOD_ALLOWED and played < _MOST_TO_SHRINK:
            count = _BAD_NEEDED - len(bad) if played else _GOOD_ALLOWED
            more_bad, more_good = yield from self._try("shrink", list(islice(learners, count)))
            bad, good, played = bad + more_bad, good + more_good, played + count
        return bad if len(bad) >= _BAD_NEEDED else []

    def _adopt(self, smaller: Learner) -> Asking[bool]:
        if smaller != self.learner and (bad := (yield from self._persists(repeat(smaller)))):
            self.learner, self.examples = smaller, bad
        return smaller == self.learner

    def _drop_beliefs(self) -> Asking[None]:
        held = self.learner.beliefs
        for fewer in [(self.belief,)] if self.belief else [(), *((belief,) for belief in held)]:
            if (yield from self._adopt(replace(self.learner, beliefs=fewer))):
                break
        else:
            for belief in held if len(held) > 2 else ():
                rest = tuple(other for other in self.learner.beliefs if other != belief)
                if belief != self.belief and len(rest) > 1:
                    yield from self._adopt(replace(self.learner, beliefs=rest))
        self.region = self.learner.features - {SOME_BELIEF}
        if held and not self.learner.beliefs:
            self.region -= {NO_BELIEF}  # It showed both with and without.

    def _widen(self, space: Space, rng: random.Random) -> Asking[None]:
        """Drop from the region each feature that the weakness survives a change of."""
        learner = self.learner

        def others(values: Sequence[str], *own: str) -> list[str]:
            return rng.sample(rest := [value for value in values if value not in own], len(rest))

        def survives(change: Callable[[str], Learner], values: list[str]) -> Asking[bool]:
            return bool(values) and bool((yield from self._persists(map(change, cycle(values)))))

        def holding(belief: str) -> Learner:
            return replace(learner, beliefs=(belief,))

        def asking_about(topic: str) -> Learner:
            beliefs = (rng.choice(space.topics[topic]),) if learner.beliefs else ()
            return replace(learner, topic=topic, beliefs=beliefs)

        beliefs = others(space.topics[learner.topic], *learner.beliefs)
        if NO_BELIEF in self.region and (not beliefs or (yield from survives(holding, beliefs))):
            self.region -= {NO_BELIEF}
        any_belief = len(learner.beliefs) == 1 and (not beliefs or (yield from survives(holding, beliefs)))
        without_belief = frozenset(f for f in self.region if f[0] != "misconception") | {SOME_BELIEF}
        if any_belief and beliefs:
            self.region = without_belief
        if any_belief or not learner.beliefs:
            topics = [topic for topic, own in space.topics.items() if own or not learner.beliefs]
            if (yield from survives(asking_about, others(topics, learner.topic))):
                self.region = (without_belief if any_belief else self.region) - {("topic", learner.topic)}
        if (yield from survives(lambda v: replace(learner, level=v), others(space.levels, learner.level))):
            self.region -= {("level", learner.level)}
        personas = others(space.personas, learner.persona)
        if (yield from survives(lambda v: replace(learner, persona=v), personas)):
            self.region -= {("persona", learner.persona)}
