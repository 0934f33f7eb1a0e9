"""The data released with the KnowSim paper: items/*.jsonl, graphs/*.json and initial_states.json."""

import logging
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from knowsim._learner.knowledge import Topic
from knowsim._learner.knowledge.topic import MAX_UNITS
from knowsim._learner.topics.edges import prerequisites
from knowsim._learner.topics.entries import Entry, by_id
from knowsim._learner.topics.questions import Question, question_from
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, read_document, read_records, validate

_STATES = "initial_states.json"
_log = logging.getLogger("knowsim")


class _Open(BaseModel):
    model_config = ConfigDict(extra="ignore")


class _Node(_Open):
    id: str
    concept: str
    description: str = ""
    abstraction_level: float = Field(default=0, allow_inf_nan=False, ge=-1e6, le=1e6)


class _Edge(_Open):
    before: str = Field(alias="from")
    to: str


class _Graph(_Open):
    nodes: list[_Node] = Field(max_length=MAX_UNITS)
    edges: list[_Edge] = Field(max_length=10 * MAX_UNITS)


class _State(_Open):
    state: str


class _Starts(BaseModel):
    levels: dict[str, dict[str, _State]]


def is_graph_file(data: Any) -> bool:
    return isinstance(data, dict) and any(isinstance(one, dict) and "nodes" in one for one in data.values())


def is_published_folder(folder: Path) -> bool:
    return (folder / "graphs").is_dir() and (folder / "items").is_dir()


def _files_in(folder: Path, pattern: str) -> list[Path]:
    return sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))


class Published:
    """The published files around a path, each read once and only if needed."""

    def __init__(self, near: Path) -> None:
        folder = near if near.is_dir() else near.parent
        above = folder.parent if folder.name not in ("", "..") else folder.resolve().parent
        self.root = folder if (folder / "graphs").is_dir() or (folder / "items").is_dir() else above

    @cached_property
    def graphs(self) -> dict[str, Row]:
        files = _files_in(self.root / "graphs", "*.json")
        rows = [row for path in files for row in _graph_rows(read_document(path), path)]
        return _keyed(rows)

    @cached_property
    def items(self) -> dict[str, Row]:
        files = _files_in(self.root / "items", "*.jsonl")
        return _keyed([row for path in files for row in read_records(path)])

    @cached_property
    def _states(self) -> dict[str, Any] | None:
        path = self.root / _STATES
        if not path.is_file():
            _log.warning("%s is missing, so starting states will be sampled.", path)
            return None
        data = read_document(path)
        tasks = [task for name, task in data.items() if name != "_meta"] if isinstance(data, dict) else [None]
        if not all(isinstance(task, dict) for task in tasks):
            raise InputError(f"{path}: expected task → item → level → unit → state.")
        return {item_id: levels for task in tasks if task for item_id, levels in task.items()}

    def all_entries(self) -> list[Entry]:
        if not self.items:
            raise InputError(f"{self.root / 'items'}: holds no .jsonl file.")
        return self.item_entries(list(self.items.values()))

    def item_entries(self, items: list[Row]) -> list[Entry]:
        return [Entry(_id(item), item.where, partial(self._from_item, item)) for item in items]

    def graph_entries(self, data: Any, path: Path) -> list[Entry]:
        return [Entry(_id(row), row.where, partial(self._from_graph, row)) for row in _graph_rows(data, path)]

    def _from_item(self, item: Row) -> Topic:
        if _id(item) not in self.graphs:
            raise InputError(
                f"{item.where}: {_id(item)!r} has no units, and no graph in {self.root / 'graphs'}. "
                "Make a topic from it with `knowsim topic build`."
            )
        return self.topic(self.graphs[_id(item)], question_from(item))

    def _from_graph(self, graph: Row) -> Topic:
        if _id(graph) not in self.items:
            raise InputError(f"{graph.where}: no item in {self.root / 'items'} gives its question.")
        return self.topic(graph, question_from(self.items[_id(graph)]))

    def topic(self, row: Row, question: Question) -> Topic:
        graph = validate(_Graph, row["graph"], row.where)
        abstraction = {node.id: node.abstraction_level for node in graph.nodes}
        required = prerequisites(question.id, abstraction, [(edge.before, edge.to) for edge in graph.edges])
        data = {
            "id": question.id,
            "question": question.text,
            "reference": question.reference,
            "source": "Imported from data in the format of KnowSim (Lee et al., 2026, arXiv 2608.17150).",
            "units": [
                {**node.model_dump(exclude={"abstraction_level"}), "requires": required[node.id]}
                for node in graph.nodes
            ],
        }
        topic = validate(Topic, data, row.where)
        if states := self._starting_states(question.id):
            return validate(Topic, {**data, "starting_states": states}, self._states_place(question.id))
        return topic

    def _states_place(self, item_id: str) -> str:
        return f"{self.root / _STATES}, {item_id}"

    def _starting_states(self, item_id: str) -> dict[str, dict[str, str]]:
        if self._states is None:
            return {}
        if item_id not in self._states:
            _log.warning(
                "%s: not listed, so its starting states will be sampled.", self._states_place(item_id)
            )
            return {}
        starts = validate(_Starts, {"levels": self._states[item_id]}, self._states_place(item_id))
        # Units are keyed "<id>: <concept>".
        return {
            level: {key.partition(":")[0].strip(): given.state for key, given in units.items()}
            for level, units in starts.levels.items()
        }


def _id(row: Row) -> str:
    return row.text("id", required=True)


def _graph_rows(data: Any, path: Path) -> list[Row]:
    if not is_graph_file(data):
        raise InputError(f"{path}: expected item ids, each with 'nodes' and 'edges'.")
    return [Row({"id": item_id, "graph": graph}, f"{path}, {item_id}") for item_id, graph in data.items()]


def _keyed(rows: list[Row]) -> dict[str, Row]:
    return {key: item.row for key, item in by_id(map(_Identified, rows)).items()}


class _Identified:
    def __init__(self, row: Row) -> None:
        self.id, self.where, self.row = _id(row), row.where, row


def published_topic(near: Path, item_id: str) -> Topic:
    """The topic of a recorded conversation. Replay needs only the graph, so the items may be absent."""
    data = Published(Path(near).expanduser())
    if not data.graphs:
        raise InputError(f"{near}: {item_id!r} needs its graph, but {data.root / 'graphs'} holds none.")
    if item_id not in data.graphs:
        raise InputError(f"{data.root / 'graphs'}: {unknown_name('item', item_id, data.graphs)}")
    item = data.items.get(item_id)
    question = Question(item_id, item_id, "", str(near)) if item is None else question_from(item)
    return data.topic(data.graphs[item_id], question)
