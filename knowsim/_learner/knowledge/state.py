"""What the learner knows, what an exchange did, and the record of one update."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict, JsonValue
from typing_extensions import TypedDict

LEVEL_NAMES = ("unaware", "struggling", "partial_understanding", "knows_well")
UNAWARE, STRUGGLING, PARTIAL, KNOWS_WELL = range(4)

Teaching = Literal["well_explained", "shallow", "wrong", "not_mentioned"]
Attempt = Literal["reasoning", "articulation", "none"]
BeliefLabel = Literal["refuted", "contradicted", "endorsed", "not_addressed"]


class StateJson(TypedDict):
    """A KnowledgeState as it is stored. The optional keys are left out while they are empty."""

    levels: dict[str, int]
    beliefs: dict[str, float]
    carry: dict[str, float]
    voiced: NotRequired[list[str]]
    doubted: NotRequired[list[str]]
    memory: NotRequired[dict[str, Any]]


@dataclass(frozen=True)
class KnowledgeState:
    """Levels (0 to 3) by unit, and the strength of each held misconception."""

    levels: Mapping[str, int]
    beliefs: Mapping[str, float] = field(default_factory=dict)
    # Progress towards a unit's next level, made under overload.
    carry: Mapping[str, float] = field(default_factory=dict)
    # Beliefs that the user's words have given away, whether or not they are still held.
    voiced: Sequence[str] = ()
    # Beliefs that were refuted before they were voiced, which weakens them only once.
    doubted: Sequence[str] = ()
    # Whatever a custom rule keeps from turn to turn, as JSON.
    memory: Mapping[str, JsonValue] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("levels", "beliefs", "carry"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))
        for name in ("voiced", "doubted"):
            object.__setattr__(self, name, tuple(getattr(self, name)))
        object.__setattr__(self, "memory", MappingProxyType(deepcopy(dict(self.memory))))

    def __reduce__(self) -> tuple[Any, ...]:
        numbers = map(dict, (self.levels, self.beliefs, self.carry))
        return KnowledgeState, (*numbers, self.voiced, self.doubted, dict(self.memory))

    def to_json(self) -> StateJson:
        data = StateJson(levels=dict(self.levels), beliefs=dict(self.beliefs), carry=dict(self.carry))
        if self.voiced:
            data["voiced"] = list(self.voiced)
        if self.doubted:
            data["doubted"] = list(self.doubted)
        if self.memory:
            data["memory"] = dict(self.memory)
        return data


class Asked(BaseModel):
    """A question that the reply put to the user. With no unit and no belief, it is about something else."""

    model_config = ConfigDict(extra="forbid")

    unit: str | None = None
    belief: str | None = None
    quote: str = ""


class Labels(BaseModel):
    """An analyst's reading of one exchange. What it leaves out was not mentioned, tried or addressed."""

    model_config = ConfigDict(extra="forbid")

    teaching: dict[str, Teaching] = {}
    attempts: dict[str, Attempt] = {}
    # Any of the topic's misconceptions, held or not.
    beliefs: dict[str, BeliefLabel] = {}
    quotes: dict[str, str] = {}
    notes: list[str] = []
    # None if the reply asked nothing.
    asked: Asked | None = None
    # Misconceptions that the user's message gave away. The learn node adds the one in the user's move.
    voiced: list[str] = []


class Need(TypedDict):
    """Whether the user's words showed a need, and whether the reply met it."""

    shown: bool
    adapted: bool


class Step(TypedDict):
    """One turn, as plain JSON. `state` is the state after it; the lists use the levels before it."""

    labels: dict[str, Any]
    state: StateJson
    load: float
    mention_cost: float
    threshold: int
    overloaded: bool
    efficiency: float
    mentioned: list[str]
    within_reach: list[str]
    already_known: list[str]
    rose: list[str]
    # The next six are in every new step, and absent from those of the first learner.
    fell: NotRequired[list[str]]
    # Well-explained units that a prerequisite kept from rising.
    blocked: NotRequired[list[str]]
    # Held beliefs that the user's message gave away. `state["voiced"]` has all so far.
    voiced: NotRequired[list[str]]
    # Beliefs that went in this turn.
    resolved: NotRequired[list[str]]
    # Beliefs that were refuted or contradicted, and are still held.
    challenged: NotRequired[list[str]]
    # Refutations that nobody needed.
    wasted: NotRequired[list[str]]
    # Counted from 1.
    turn: NotRequired[int]
    # The user's move: kind, unit, belief, and the conditions that it shows.
    move: NotRequired[dict[str, Any]]
    # What the user needed before this reply.
    conditions: NotRequired[dict[str, Need]]
