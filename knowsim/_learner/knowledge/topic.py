"""A question, its units with their prerequisites, and its misconceptions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

import networkx as nx
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    StringConstraints,
    field_validator,
    model_serializer,
    model_validator,
)

from knowsim._util.display import html

MAX_UNITS = 500
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
LevelName = Literal["unaware", "struggling", "partial_understanding", "knows_well"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Unit(_Frozen):
    """One separately testable piece of the answer."""

    id: Text
    concept: Text
    description: str = ""
    requires: tuple[Text, ...] = ()
    # The document that it comes from, and the words there that support it.
    source: str = ""
    quote: str = ""

    @model_serializer(mode="wrap")
    def _omit_unset_citation(self, dump: SerializerFunctionWrapHandler) -> Any:
        # As for a topic's language: the digests of older topics must not change.
        return {name: value for name, value in dump(self).items() if value or name not in ("source", "quote")}

    @field_validator("requires", mode="before")
    @classmethod
    def _allow_one_or_none(cls, value: Any) -> Any:
        if value is None or value == "":
            return ()
        return (value,) if isinstance(value, str | int) else value


class Misconception(_Frozen):
    """A wrong belief, which keeps its unit from being known well until it is refuted."""

    id: Text
    unit: Text
    belief: Text
    correction: Text
    strength: float = Field(default=1, gt=0, le=3)


class Topic(_Frozen):
    """A question and what there is to know about it."""

    format_version: Literal[1, 2] = 1
    id: Text
    question: Text
    reference: str = ""
    domain: str = ""
    source: str = ""
    # The code of the language that the learner speaks, such as "es". Empty is English.
    language: str = ""
    units: tuple[Unit, ...] = Field(min_length=1, max_length=MAX_UNITS)
    misconceptions: tuple[Misconception, ...] = ()
    starting_states: dict[str, dict[str, LevelName]] = {}

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for kind, items in (("unit", self.units), ("misconception", self.misconceptions)):
            for name, count in Counter(item.id for item in items).items():
                if count > 1:
                    raise ValueError(f"duplicate {kind} id {name!r}")
        ids = {unit.id for unit in self.units}
        for unit in self.units:
            if unknown := [name for name in unit.requires if name not in ids]:
                raise ValueError(f"unit {unit.id!r} has the unknown prerequisite {unknown[0]!r}")
        for wrong in self.misconceptions:
            if wrong.unit not in ids:
                raise ValueError(f"misconception {wrong.id!r} names the unknown unit {wrong.unit!r}")
        for level, given in self.starting_states.items():
            if odd := sorted(ids ^ set(given)):
                cause = "leaves out the" if odd[0] in ids else "names the unknown"
                raise ValueError(f"the starting state {level!r} {cause} unit {odd[0]!r}")
        if cycle := _find_cycle(self.graph()):
            path = " → ".join([*(edge[0] for edge in cycle), cycle[0][0]])
            raise ValueError(f"the prerequisites form a cycle: {path}")
        return self

    @model_validator(mode="after")
    def _set_version(self) -> Self:
        vars(self)["format_version"] = 2 if any(unit.source or unit.quote for unit in self.units) else 1
        return self

    @model_serializer(mode="wrap")
    def _omit_unset_language(self, dump: SerializerFunctionWrapHandler) -> Any:
        # Stored runs know a topic by the digest of its JSON, which must not change.
        return {name: value for name, value in dump(self).items() if name != "language" or value}

    def _repr_html_(self) -> str:
        return html("topic", self)

    def graph(self) -> nx.DiGraph:
        """A new networkx graph, with an edge from each prerequisite to its dependent."""
        graph = nx.DiGraph()
        graph.add_nodes_from((unit.id, {"concept": unit.concept}) for unit in self.units)
        graph.add_edges_from((before, unit.id) for unit in self.units for before in unit.requires)
        return graph

    def unit(self, unit_id: str) -> Unit:
        return self._units[unit_id]

    def misconception(self, misconception_id: str) -> Misconception:
        return {wrong.id: wrong for wrong in self.misconceptions}[misconception_id]

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        # Built anew, since a plain copy would keep the old cached order and skip the checks.
        return type(self)(
            **{**{name: getattr(self, name) for name in type(self).model_fields}, **(update or {})}
        )

    @cached_property
    def _units(self) -> dict[str, Unit]:
        return {unit.id: unit for unit in self.units}

    @cached_property
    def depths(self) -> dict[str, int]:
        """0 for a root, otherwise one more than the deepest prerequisite."""
        layers = nx.topological_generations(self.graph())
        return {unit_id: depth for depth, layer in enumerate(layers) for unit_id in layer}

    @cached_property
    def order(self) -> tuple[str, ...]:
        """Unit ids by depth, then by position in the file."""
        return tuple(sorted(self._units, key=self.depths.__getitem__))

    @cached_property
    def _json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


def _find_cycle(graph: nx.DiGraph) -> list[tuple[str, str]]:
    return [] if nx.is_directed_acyclic_graph(graph) else list(nx.find_cycle(graph))


def break_cycles(
    unit_ids: Sequence[str], edges: Iterable[tuple[str, str]], specificity: Mapping[str, int] | None = None
) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """The (prerequisite, dependent) edges kept and dropped.

    Each cycle loses the edge that goes most against the order from general to specific: by
    `specificity` (lower is more general), then by position in `unit_ids`.
    """
    kept = list(dict.fromkeys(edges))
    position = {unit_id: index for index, unit_id in enumerate(unit_ids)}
    rank = specificity or {}
    graph = nx.DiGraph(kept)
    dropped = []
    while cycle := _find_cycle(graph):
        worst = max(
            cycle, key=lambda e: (rank.get(e[0], 0) - rank.get(e[1], 0), position[e[0]] - position[e[1]])
        )
        graph.remove_edge(*worst)
        kept.remove(worst)
        dropped.append(worst)
    return kept, dropped
