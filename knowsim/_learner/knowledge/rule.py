"""The published KnowSim learning rule, with misconceptions added. It alone makes a new state."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from knowsim._learner.knowledge.state import (
    KNOWS_WELL,
    PARTIAL,
    STRUGGLING,
    UNAWARE,
    KnowledgeState,
    Labels,
    Step,
)
from knowsim._learner.knowledge.topic import Topic

MAX_STRENGTH = 3.0
_ROUNDING = 1e-9
_Cost = Annotated[float, Field(ge=0)]


@cache
def exact(value: float) -> Decimal:
    """The decimal that was written, so that sums and half-to-even rounding have no float error."""
    return Decimal(repr(value))


def ceiling(topic: Topic, levels: Mapping[str, int], unit_id: str) -> int:
    requires = topic.unit(unit_id).requires
    return max(STRUGGLING, min(levels[before] for before in requires)) if requires else KNOWS_WELL


def within_reach(topic: Topic, levels: Mapping[str, int]) -> list[str]:
    """Units not yet known well whose prerequisites are at least partly understood, shallowest first."""
    return [u for u in topic.order if levels[u] < KNOWS_WELL and ceiling(topic, levels, u) >= PARTIAL]


class LearningRule(BaseModel):
    """The constants of the rule. The defaults are the published ones; costs are by level, 0 to 3."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    mention_costs: tuple[_Cost, _Cost, _Cost, _Cost] = (1.75, 1, 0.7, 0.35)
    reasoning_costs: tuple[_Cost, _Cost, _Cost, _Cost] = (1.75, 1.4, 0.7, 0.35)
    articulation_cost: _Cost = 0.35
    capacity_share: float = Field(default=0.55, ge=0)
    min_threshold: int = Field(default=2, ge=1)
    overload_width: float = Field(default=1.3, gt=0)
    focus_share: float = Field(default=0.143, ge=0)
    unfocused_weight: float = Field(default=0.5, ge=0, le=1)
    keep_carry: bool = False
    attempts_add_load: bool = True
    overload_window: int = Field(default=3, ge=1)
    overload_turns: int = Field(default=2, ge=1)
    overload_max_rises: int = Field(default=1, ge=0)

    def threshold(self, topic: Topic) -> int:
        return max(self.min_threshold, round(exact(self.capacity_share) * len(topic.units)))

    def apply(self, topic: Topic, state: KnowledgeState, labels: Labels) -> Step:
        """One turn of learning. The new state is `KnowledgeState(**step["state"])`."""
        _check_labels(topic, state, labels)
        before = state.levels
        mentioned = [u for u in topic.order if labels.teaching.get(u, "not_mentioned") != "not_mentioned"]
        mention_cost = sum((exact(self.mention_costs[before[u]]) for u in mentioned), Decimal(0))
        load = mention_cost + self._attempt_cost(before, labels)
        threshold = self.threshold(topic)
        excess = max(Decimal(0), load - threshold) / (exact(self.overload_width) * threshold)
        efficiency = float(1 / (1 + excess**2))
        beliefs = _move_beliefs(state.beliefs, labels, efficiency)
        levels, carry = self._move_levels(topic, state, labels, mentioned, efficiency, beliefs)
        return Step(
            labels=labels.model_dump(),
            state={"levels": levels, "beliefs": beliefs, "carry": carry},
            load=float(load),
            mention_cost=float(mention_cost),
            threshold=threshold,
            overloaded=load >= threshold,
            efficiency=efficiency,
            mentioned=mentioned,
            within_reach=within_reach(topic, before),
            already_known=[u for u in mentioned if before[u] == KNOWS_WELL],
            rose=[u for u in topic.order if levels[u] > before[u]],
        )

    def _attempt_cost(self, levels: Mapping[str, int], labels: Labels) -> Decimal:
        total = Decimal(0)
        for unit_id, attempt in labels.attempts.items() if self.attempts_add_load else ():
            if attempt == "reasoning":
                total += exact(self.reasoning_costs[levels[unit_id]])
            elif attempt == "articulation":
                total += exact(self.articulation_cost)
        return total

    def _move_levels(
        self,
        topic: Topic,
        state: KnowledgeState,
        labels: Labels,
        mentioned: list[str],
        efficiency: float,
        beliefs: Mapping[str, float],
    ) -> tuple[dict[str, int], dict[str, float]]:
        levels = dict(state.levels)
        carry = dict(state.carry) if self.keep_carry else {}
        focus_size = max(1, round(exact(self.focus_share) * len(topic.units)))
        focus = sorted(mentioned, key=levels.__getitem__)[:focus_size]
        blocked = {topic.misconception(held).unit for held in beliefs}
        for unit_id in mentioned:
            limit = min(ceiling(topic, levels, unit_id), PARTIAL if unit_id in blocked else KNOWS_WELL)
            taught = labels.teaching[unit_id] == "well_explained" or levels[unit_id] == UNAWARE
            if not taught or levels[unit_id] >= limit:
                continue
            progress = 1.0
            if efficiency < 1:
                weight = 1 if unit_id in focus else self.unfocused_weight
                progress = state.carry.get(unit_id, 0) + efficiency * weight
            if progress >= 1 - _ROUNDING:
                levels[unit_id] += 1
                progress -= 1
            carry[unit_id] = progress
        return levels, {unit_id: left for unit_id, left in carry.items() if left > _ROUNDING}


def _move_beliefs(held: Mapping[str, float], labels: Labels, efficiency: float) -> dict[str, float]:
    beliefs = dict(held)
    for belief_id, label in labels.beliefs.items():
        if label == "endorsed":
            beliefs[belief_id] = min(MAX_STRENGTH, beliefs[belief_id] + 1)
        elif label == "refuted":
            beliefs[belief_id] -= efficiency
            if beliefs[belief_id] <= _ROUNDING:
                del beliefs[belief_id]
    return beliefs


def _check_labels(topic: Topic, state: KnowledgeState, labels: Labels) -> None:
    # A label for an unknown unit would otherwise count as nothing taught.
    if unknown := (labels.teaching.keys() | labels.attempts.keys()) - state.levels.keys():
        raise ValueError(f"the labels name {min(unknown)!r}, which is not a unit of {topic.id!r}")
    if unknown := labels.beliefs.keys() - state.beliefs.keys():
        raise ValueError(f"the labels name {min(unknown)!r}, which is not a held misconception")
