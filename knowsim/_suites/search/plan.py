"""The search itself, with no I/O: it asks for rounds of conversations, and is told their results.

The same results always lead to the same next round, which is how a search resumes.
"""

import random
from collections.abc import Generator
from statistics import median

from knowsim._suites.search.region_odds import RegionOdds
from knowsim._suites.search.space import Learner, Space
from knowsim._suites.search.symptoms import Result, Trial
from knowsim._suites.search.weakness import Asking, Weakness
from knowsim._util.hashing import derive_seed

# The conversations that are played before any is called bad, to learn the assistant's usual score.
SURVEY = 8
_SMALLEST_ROUND, _LARGEST_ROUND = 4, 64


class Plan:
    def __init__(self, space: Space, seed: int, below: float | None = None) -> None:
        self.space, self._seed, self._rng = space, seed, random.Random(derive_seed(seed, "search"))
        self.odds = RegionOdds(space, self._rng)
        self._below = below
        self.explored: list[Result] = []
        self.found: list[Weakness] = []
        # Bad conversations that have not been followed up yet.
        self.suspects: list[Weakness] = []
        # Tests that ran out of conversations with no answer either way.
        self._undecided: list[Weakness] = []
        self.tests = self._asked = 0

    def rounds(self) -> Generator[list[Trial], list[Result | None], None]:
        """It ends only when the weaknesses found cover every learner."""
        asking = self._search()
        results: list[Result | None] | None = None
        while True:
            try:
                phase, learners = next(asking) if results is None else asking.send(results)
            except StopIteration:
                return
            numbered = enumerate(learners, self._asked)
            trials = [Trial(one, derive_seed(self._seed, "trial", number), phase) for number, one in numbered]
            self._asked += len(trials)
            results = yield trials

    def _search(self) -> Asking[None]:
        read = 0
        while learners := self.odds.choose(self._round_size(), self._is_known):
            results = yield "explore", learners
            self.explored += filter(None, results)
            for learner in (one for one, result in zip(learners, results, strict=True) if result is None):
                self.odds.observe(learner, None, 0)
            if bars := self.bars():
                for result in self.explored[read:]:
                    self._read(result, bars)
                read = len(self.explored)
                yield from self._follow_up()

    def _round_size(self) -> int:
        """Small rounds react sooner, and large ones keep more calls in flight."""
        count = len(self.explored)
        return max(_SMALLEST_ROUND, SURVEY - count, min(_LARGEST_ROUND, count // 6))

    def usual(self, level: str | None = None) -> float | None:
        results = (one for one in self.explored if level in (None, one.trial.learner.level))
        scores = [one.score for one in results if one.score is not None]
        return median(scores) if scores else None

    def bars(self) -> dict[str, float]:
        """The score under which a conversation is bad, by level. A suspect keeps those it began with."""
        if self._below is not None:
            return dict.fromkeys(self.space.levels, self._below)
        if len(self.explored) < SURVEY:
            return {}
        # Some levels are harder for any assistant, but a collapse on a whole level is still a weakness.
        overall = self.usual() or 0
        return {
            level: min(overall, max(self.usual(level) or 0, overall / 2)) / 2 for level in self.space.levels
        }

    def _is_known(self, learner: Learner) -> bool:
        return any(weakness.hides(learner) for weakness in self.found)

    def _read(self, result: Result, bars: dict[str, float]) -> None:
        learner = result.trial.learner
        suspects = [Weakness(learner, belief, bars) for belief in (None, *learner.beliefs)]
        shown = [one for one in suspects if one.symptom(result)]
        self.suspects += [one for one in shown if not self._is_explained(one)]
        self.odds.observe(learner, result, bars[learner.level])
        if shown and all(map(self._is_explained, shown)):
            self.odds.clear(learner)

    def _is_explained(self, suspect: Weakness) -> bool:
        return any(known.explains(suspect) for known in self.found)

    def _follow_up(self) -> Asking[None]:
        if not (learners := list(dict.fromkeys(one.learner for one in self.suspects))):
            return
        # One more conversation each weeds out most bad luck, before a test spends any of the error rate.
        again = dict(zip(learners, (yield "confirm", learners), strict=True))
        self.suspects = [one for one in self.suspects if one.symptom(again[one.learner]) is not False]
        while self.suspects:
            suspect = self.suspects[0]
            if not self._is_explained(suspect):
                self.tests += 1
                if (yield from suspect.confirm(self.tests)):
                    self.found.append(suspect)
                    yield from suspect.shrink(self.space, self._rng)
                    self.found = [one for one in self.found if not suspect.covers(one)]
                elif not suspect.evidence.hopeless:
                    self._undecided.append(suspect)
            self.suspects.pop(0)
        for learner in learners:
            self.odds.clear(learner)

    def open_suspects(self) -> list[Learner]:
        left = (one for one in (*self.suspects, *self._undecided) if not self._is_explained(one))
        return list(dict.fromkeys(one.learner for one in left))
