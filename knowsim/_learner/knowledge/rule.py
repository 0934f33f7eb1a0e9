"""The published KnowSim learning rule, with misconceptions added. It alone makes a new state."""

from collections.abc import Collection, Mapping
from dataclasses import replace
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


def limit(topic: Topic, levels: Mapping[str, int], held: Collection[str], unit_id: str) -> int:
    """The highest level that the unit's prerequisites and the held beliefs allow."""
    is_capped = any(wrong.unit == unit_id and wrong.id in held for wrong in topic.misconceptions)
    return min(ceiling(topic, levels, unit_id), PARTIAL if is_capped else KNOWS_WELL)


def can_rise(topic: Topic, state: KnowledgeState) -> list[str]:
    """Units within reach that a good explanation would raise now, shallowest first."""
    levels = state.levels
    return [u for u in within_reach(topic, levels) if levels[u] < limit(topic, levels, state.beliefs, u)]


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
    # Ours, not published: the load of refuting a voiced belief, and the effect on one not yet voiced.
    refutation_cost: _Cost = 1
    latent_weight: float = Field(default=0.5, ge=0, le=1)

    def threshold(self, topic: Topic) -> int:
        return max(self.min_threshold, round(exact(self.capacity_share) * len(topic.units)))

    def apply(self, topic: Topic, state: KnowledgeState, labels: Labels) -> Step:
        """One turn of learning. The new state is `KnowledgeState(**step["state"])`."""
        _check_labels(topic, state, labels)
        before = state.levels
        mentioned = [u for u in topic.order if labels.teaching.get(u, "not_mentioned") != "not_mentioned"]
        mention_cost = sum((exact(self.mention_costs[before[u]]) for u in mentioned), Decimal(0))
        mention_cost += self._refutation_cost(state, labels)
        load = mention_cost + self._attempt_cost(before, labels)
        threshold = self.threshold(topic)
        excess = max(Decimal(0), load - threshold) / (exact(self.overload_width) * threshold)
        efficiency = float(1 / (1 + excess**2))
        after = self._move_beliefs(state, labels, efficiency)
        after = self._move_levels(topic, after, labels, mentioned, efficiency)
        step = Step(
            labels=labels.model_dump(),
            state=after.to_json(),
            load=float(load),
            mention_cost=float(mention_cost),
            threshold=threshold,
            overloaded=load >= threshold,
            efficiency=efficiency,
            mentioned=mentioned,
            within_reach=within_reach(topic, before),
            already_known=[u for u in mentioned if before[u] == KNOWS_WELL],
            rose=[],
        )
        return note_changes(topic, state, labels, step)

    def _refutation_cost(self, state: KnowledgeState, labels: Labels) -> Decimal:
        # A belief that the user never raised is news, like a unit that it is unaware of.
        raised = {*state.voiced, *labels.voiced}.intersection(state.beliefs)
        costs = (
            self.refutation_cost if key in raised else self.mention_costs[UNAWARE]
            for key in refuted(labels.beliefs)
        )
        return sum(map(exact, costs), Decimal(0))

    def _attempt_cost(self, levels: Mapping[str, int], labels: Labels) -> Decimal:
        total = Decimal(0)
        for unit_id, attempt in labels.attempts.items() if self.attempts_add_load else ():
            if attempt == "reasoning":
                total += exact(self.reasoning_costs[levels[unit_id]])
            elif attempt == "articulation":
                total += exact(self.articulation_cost)
        return total

    def _move_beliefs(self, state: KnowledgeState, labels: Labels, efficiency: float) -> KnowledgeState:
        if not state.beliefs:
            return state
        beliefs, voiced, doubted = dict(state.beliefs), voiced_by_now(state, labels), list(state.doubted)
        for key in state.beliefs:
            label = labels.beliefs.get(key)
            if label == "endorsed":
                beliefs[key] = min(MAX_STRENGTH, beliefs[key] + 1)
            elif label == "refuted" and key in voiced:
                beliefs[key] -= efficiency
            elif label == "refuted" and key not in doubted:
                beliefs[key] -= efficiency * self.latent_weight
                doubted.append(key)
        held = {key: strength for key, strength in beliefs.items() if strength > _ROUNDING}
        return replace(state, beliefs=held, voiced=voiced, doubted=doubted)

    def _move_levels(
        self, topic: Topic, state: KnowledgeState, labels: Labels, mentioned: list[str], efficiency: float
    ) -> KnowledgeState:
        levels = dict(state.levels)
        carry = dict(state.carry) if self.keep_carry else {}
        focus_size = max(1, round(exact(self.focus_share) * len(topic.units)))
        focus = sorted(mentioned, key=levels.__getitem__)[:focus_size]
        for unit_id in mentioned:
            label = labels.teaching[unit_id]
            taught = label == "well_explained" or (label == "shallow" and levels[unit_id] == UNAWARE)
            if not taught or levels[unit_id] >= limit(topic, levels, state.beliefs, unit_id):
                continue
            progress = 1.0
            if efficiency < 1:
                weight = 1 if unit_id in focus else self.unfocused_weight
                progress = state.carry.get(unit_id, 0) + efficiency * weight
            if progress >= 1 - _ROUNDING:
                levels[unit_id] += 1
                progress -= 1
            carry[unit_id] = progress
        return replace(state, levels=levels, carry={u: left for u, left in carry.items() if left > _ROUNDING})


def refuted(beliefs: Mapping[str, str]) -> list[str]:
    return [key for key, label in beliefs.items() if label == "refuted"]


def voiced_by_now(state: KnowledgeState, labels: Labels) -> list[str]:
    return list(dict.fromkeys([*state.voiced, *(key for key in labels.voiced if key in state.beliefs)]))


def note_changes(topic: Topic, before: KnowledgeState, labels: Labels, step: Step) -> Step:
    """Fill in what follows from the states on either side of the turn, whichever rule moved them."""
    old, new, held = before.levels, step["state"]["levels"], step["state"]["beliefs"]
    voiced = voiced_by_now(before, labels)
    step["rose"] = [u for u in topic.order if new[u] > old[u]]
    step["fell"] = [u for u in topic.order if new[u] < old[u]]
    step["blocked"] = [
        u
        for u in step["mentioned"]
        if labels.teaching.get(u) == "well_explained"
        and KNOWS_WELL > old[u] >= new[u] >= ceiling(topic, new, u)
    ]
    step["voiced"] = [key for key in before.beliefs if key in labels.voiced]
    step["resolved"] = [key for key in before.beliefs if key not in held]
    step["challenged"] = [key for key in held if labels.beliefs.get(key) in ("refuted", "contradicted")]
    step["wasted"] = [
        key
        for key in refuted(labels.beliefs)
        if key not in before.beliefs or (key in before.doubted and key not in voiced)
    ]
    return step


def _check_labels(topic: Topic, state: KnowledgeState, labels: Labels) -> None:
    # A label for an unknown unit would otherwise count as nothing taught.
    units, beliefs = {*labels.teaching, *labels.attempts}, {*labels.beliefs, *labels.voiced}
    if labels.asked:
        units.update(filter(None, [labels.asked.unit]))
        beliefs.update(filter(None, [labels.asked.belief]))
    if unknown := units - state.levels.keys():
        raise ValueError(f"the labels name {min(unknown)!r}, which is not a unit of {topic.id!r}")
    if unknown := beliefs - {wrong.id for wrong in topic.misconceptions}:
        raise ValueError(f"the labels name {min(unknown)!r}, which is not a misconception of {topic.id!r}")
