"""A conversation as the learner lived it: where it started, and each turn's labels and new state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

from pydantic import JsonValue

from knowsim._learner.knowledge.rule import LearningRule
from knowsim._learner.knowledge.state import KnowledgeState, Labels, Step
from knowsim._learner.knowledge.topic import Topic

# Raised whenever the learner changes so that scores from before and after cannot be compared.
LEARNER_VERSION = 2


class _HasDetails(Protocol):
    @property
    def details(self) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class Trajectory:
    """A typed view of what an episode's `details` say about its learner."""

    topic: Topic
    start: KnowledgeState
    steps: Sequence[Step]
    stop_reason: str | None = None
    # The record of its learning rule, which is empty for the published one.
    rule: Mapping[str, JsonValue] = field(default_factory=dict)
    # The version of the simulated learner.
    learner: int = LEARNER_VERSION

    @classmethod
    def of(cls, episode: _HasDetails) -> Self | None:
        """The episode's trajectory, or None if it kept no learner's state."""
        return cls._read(episode.details)

    @classmethod
    def _read(cls, details: Mapping[str, Any], topic: Topic | None = None) -> Self | None:
        if not (isinstance(details.get("topic"), Mapping) and details.get("start") and details.get("steps")):
            return None
        return cls(
            topic or Topic(**details["topic"]),
            KnowledgeState(**details["start"]),
            details["steps"],
            details.get("stop_reason"),
            details.get("rule", {}),
            # A conversation that has not been scored yet does not say.
            details.get("learner", LEARNER_VERSION if "blocked" in details["steps"][0] else 1),
        )

    @property
    def states(self) -> list[KnowledgeState]:
        """The state at the start, and after each turn."""
        return [self.start, *(KnowledgeState(**step["state"]) for step in self.steps)]

    @property
    def labels(self) -> list[Labels]:
        """The analyst's reading of each turn."""
        return [Labels(**step["labels"]) for step in self.steps]


def replay_steps(
    rule: LearningRule, topic: Topic, state: KnowledgeState, turns: Iterable[Labels], learner: int
) -> list[Step]:
    """The steps that follow from these labels, for the version of the learner that they were made for."""
    if learner == 1 and "refutation_cost" not in rule.model_fields_set:
        rule = rule.model_copy(update={"refutation_cost": 0})
    steps = []
    for labels in turns:
        if learner == 1:
            # It knew only of held beliefs, and dropped one on refutation whether or not it had voiced it.
            held = {key: label for key, label in labels.beliefs.items() if key in state.beliefs}
            labels = labels.model_copy(update={"beliefs": held, "voiced": list(held)})
        steps.append(rule.apply(topic, state, labels))
        state = KnowledgeState(**steps[-1]["state"])
    return steps
