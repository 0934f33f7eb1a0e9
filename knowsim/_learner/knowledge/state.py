"""What the learner knows, what an exchange did, and the record of one update."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal, NotRequired

from pydantic import BaseModel, ConfigDict
from typing_extensions import TypedDict

LEVEL_NAMES = ("unaware", "struggling", "partial_understanding", "knows_well")
UNAWARE, STRUGGLING, PARTIAL, KNOWS_WELL = range(4)

Teaching = Literal["well_explained", "shallow", "not_mentioned"]
Attempt = Literal["reasoning", "articulation", "none"]
BeliefLabel = Literal["refuted", "contradicted", "endorsed", "not_addressed"]


@dataclass(frozen=True)
class KnowledgeState:
    """Levels (0 to 3) by unit, and the strength of each held misconception."""

    levels: Mapping[str, int]
    beliefs: Mapping[str, float] = field(default_factory=dict)
    carry: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("levels", "beliefs", "carry"):
            object.__setattr__(self, name, MappingProxyType(dict(getattr(self, name))))

    def __reduce__(self) -> tuple[Any, ...]:
        return KnowledgeState, tuple(self.to_json().values())

    def to_json(self) -> dict[str, Any]:
        return {"levels": dict(self.levels), "beliefs": dict(self.beliefs), "carry": dict(self.carry)}


class Labels(BaseModel):
    """An analyst's reading of one exchange. What it leaves out was not mentioned, tried or addressed."""

    model_config = ConfigDict(extra="forbid")

    teaching: dict[str, Teaching] = {}
    attempts: dict[str, Attempt] = {}
    beliefs: dict[str, BeliefLabel] = {}
    quotes: dict[str, str] = {}
    notes: list[str] = []


class Step(TypedDict):
    """One turn, as plain JSON. `state` is the state after it; the lists use the levels before it."""

    labels: dict[str, Any]
    state: dict[str, Any]
    load: float
    mention_cost: float
    threshold: int
    overloaded: bool
    efficiency: float
    mentioned: list[str]
    within_reach: list[str]
    already_known: list[str]
    rose: list[str]
    # Counted from 1.
    turn: NotRequired[int]
    # The user's move: kind, unit, belief, and the conditions that it shows.
    move: NotRequired[dict[str, Any]]
    # What the user needed before this reply: condition → {shown, adapted}.
    conditions: NotRequired[dict[str, dict[str, bool]]]
