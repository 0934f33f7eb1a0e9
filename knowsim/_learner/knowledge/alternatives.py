"""Other accounts of learning, to see how far a result depends on the published one. Neither is validated."""

from bisect import bisect_right
from dataclasses import replace
from typing import cast

from pydantic import Field

from knowsim._learner.knowledge.rule import LearningRule, limit
from knowsim._learner.knowledge.state import STRUGGLING, UNAWARE, KnowledgeState, Labels
from knowsim._learner.knowledge.topic import Topic

# The chance of knowing a unit that each starting level stands for, and where levels 1 to 3 begin.
_PRIORS = (0.05, 0.3, 0.6, 0.95)
_CUTS = (0.2, 0.5, 0.8)


class KnowledgeTracing(LearningRule):
    """Bayesian knowledge tracing (Corbett and Anderson, 1995): each unit is known with some probability.

    An explanation is a chance to learn. The user's reasoning is an observed answer, taken as right unless
    it gives away a misconception about the unit. A level is a band of the probability.
    """

    learn: float = Field(default=0.4, ge=0, le=1)
    shallow_learn: float = Field(default=0.1, ge=0, le=1)
    guess: float = Field(default=0.3, gt=0, lt=1)
    slip: float = Field(default=0.1, gt=0, lt=1)

    def _move_levels(
        self, topic: Topic, state: KnowledgeState, labels: Labels, mentioned: list[str], efficiency: float
    ) -> KnowledgeState:
        levels = dict(state.levels)
        chances = {u: _PRIORS[levels[u]] for u in topic.order}
        chances |= cast(dict[str, float], state.memory.get("known", {}))
        mistaken = {topic.misconception(key).unit for key in labels.voiced}
        rates = {"well_explained": self.learn, "shallow": self.shallow_learn}
        for unit_id in topic.order:
            chance = chances[unit_id]
            if unit_id in mistaken or labels.attempts.get(unit_id) == "reasoning":
                chance = self._observed(chance, is_right=unit_id not in mistaken)
            chance += (1 - chance) * rates.get(labels.teaching.get(unit_id, ""), 0) * efficiency
            highest = max(levels[unit_id], limit(topic, levels, state.beliefs, unit_id))
            if bisect_right(_CUTS, chance) > highest:
                # What a prerequisite blocks is lost, not saved up for later.
                chance = max(chances[unit_id], _PRIORS[highest])
            chances[unit_id], levels[unit_id] = chance, min(highest, bisect_right(_CUTS, chance))
        return replace(state, levels=levels, memory={**state.memory, "known": dict(chances)})

    def _observed(self, chance: float, *, is_right: bool) -> float:
        if_known, if_not = (1 - self.slip, self.guess) if is_right else (self.slip, 1 - self.guess)
        return chance * if_known / (chance * if_known + (1 - chance) * if_not)


class Forgetting(LearningRule):
    """The published rule, but a level gained here is lost after `retention` turns without its unit."""

    retention: int = Field(default=4, ge=1)

    def _move_levels(
        self, topic: Topic, state: KnowledgeState, labels: Labels, mentioned: list[str], efficiency: float
    ) -> KnowledgeState:
        learnt = super()._move_levels(topic, state, labels, mentioned, efficiency)
        levels = dict(learnt.levels)
        # Unit → the level that it was known at before, and the turns since it last came up.
        fresh = dict(cast(dict[str, list[int]], state.memory.get("fresh", {})))
        for unit_id in topic.order:
            floor, idle = fresh.pop(unit_id, (state.levels[unit_id], 0))
            came_up = unit_id in mentioned or labels.attempts.get(unit_id, "none") != "none"
            idle = 0 if came_up else idle + 1
            # Nobody becomes unaware of a thing again.
            floor = STRUGGLING if floor == UNAWARE else floor
            if idle >= self.retention and levels[unit_id] > floor:
                levels[unit_id], idle = levels[unit_id] - 1, 0
            if levels[unit_id] > floor:
                fresh[unit_id] = [floor, idle]
        return replace(learnt, levels=levels, memory={**state.memory, "fresh": dict(fresh)})  # type: ignore[arg-type]
