"""What the pages read from a run. Each episode is parsed once, so a growing run stays quick to show."""

import json
import threading
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import Any, TypeVar

from knowsim._records import Episode, Store
from knowsim._records.store import Usage
from knowsim._report.curves import Trace, trace_of
from knowsim._runner.scored_store import ScoredStore
from knowsim._runner.summary import summarize

T = TypeVar("T")
Scores = dict[tuple[str, str], dict[str, Any]]
_PAGE = 200


class _Reader(Store):
    def marks(self) -> list[int]:
        """Every write adds a row or replaces one with a later one, so these grow whenever the run changes."""
        tables = ("episodes", "verdicts", "documents", "calls")
        return [self._rows(f"SELECT MAX(rowid) FROM {table}")[0][0] or 0 for table in tables]

    def after(self, mark: int, columns: str, table: str) -> Iterator[Any]:
        query = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}"
        while rows := self._rows(query, (mark,)):
            yield from rows
            mark = rows[-1][0]


class _Narrowed(ScoredStore):
    """The store as `summarize` reads it, with only the metrics that will be shown."""

    def __init__(self, folder: Path, heads: list[Episode], brief: bool) -> None:
        super().__init__(folder)
        self._heads, self._brief = heads, brief

    def get(self, kind: str, key: str, default: Any = None) -> Any:
        found = super().get(kind, key, default)
        if self._brief and kind == "protocol" and found.get("layout"):
            found["layout"]["group_by"] = found["layout"]["group_by"][:1]
        return found

    def episodes(self, *, full: bool = True) -> Iterator[Episode]:
        layout = self.get("protocol", "run", {}).get("layout", {})
        tables = () if self._brief else layout.get("tables", {}).values()
        shown = [*layout.get("headline", ()), *(name for names in tables for name in names)]
        for head in self._heads:
            kept = {name: head.metrics[name] for name in shown if name in head.metrics}
            yield head.model_copy(update={"metrics": kept}) if shown else head

    def usage(self, episode_id: str | None = None, *, prefix: str = "") -> list[Usage]:
        return [] if self._brief else super().usage(episode_id, prefix=prefix)

    def call_notes(self, prefix: str = "") -> dict[str, int]:
        return {} if self._brief else super().call_notes(prefix)


class Snapshot:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._locks = {name: threading.Lock() for name in ("heads", "traces", "scores")}
        # Name → the run's salt, the last row read, and what the rows became.
        self._read: dict[str, tuple[Any, int, dict[Any, Any]]] = {}

    @property
    def name(self) -> str:
        return self.folder.resolve().name

    def store(self) -> ScoredStore:
        return ScoredStore(self.folder)

    def protocol(self) -> dict[str, Any]:
        with self.store() as store:
            return dict(store.get("protocol", "run", {}))

    def version(self) -> str:
        with _Reader(self.folder) as reader:
            return "-".join(map(str, reader.marks()))

    def heads(self) -> list[Episode]:
        """Episodes in order of id, without messages, details or verdicts."""
        found = self._caught_up("heads", "id, head", "episodes", _head)
        with self.store() as store:
            return [store.scored(found[key]) for key in sorted(found)]

    def traces(self) -> dict[str, Trace]:
        found = self._caught_up(
            "traces", "id, body", "episodes", lambda b: trace_of(json.loads(b)["details"])
        )
        return {key: trace for (key,), trace in found.items() if trace}

    def scores(self) -> Scores:
        """(judge, rubric hash) → the rubric's name and version, and each episode's values."""
        passes: Scores = {}
        found = self._caught_up("scores", "episode, judge, rubric_hash, body", "verdicts", _values)
        for (episode, judge, rubric_hash), (rubric, values) in found.items():
            passes.setdefault((judge, rubric_hash), {"rubric": rubric, "values": {}})["values"][episode] = (
                values
            )
        return passes

    def summary(self, *, brief: bool = False) -> dict[str, Any]:
        """A brief one has the headline metrics by the first factor, and no usage."""
        with _Narrowed(self.folder, self.heads(), brief) as narrowed:
            return {**summarize(narrowed)}

    def saying(self, words: str, among: Collection[str]) -> set[str]:
        """The episodes with these words in a message, whatever their case."""
        wanted = words.casefold()
        with _Reader(self.folder) as reader:
            return {
                name
                for _, name, body in reader.after(0, "id, body", "episodes")
                if name in among
                and any(wanted in m["content"].casefold() for m in json.loads(body)["messages"])
            }

    def _caught_up(self, name: str, columns: str, table: str, parse: Callable[[str], T]) -> dict[Any, T]:
        with self._locks[name], _Reader(self.folder) as reader:
            salt = reader.get("protocol", "run", {}).get("salt")
            known, mark, found = self._read.get(name, (salt, 0, {}))
            if known != salt:  # The folder now holds another run.
                mark, found = 0, {}
            for row in reader.after(mark, columns, table):
                mark, found[row[1:-1]] = row[0], parse(row[-1])
            self._read[name] = salt, mark, found
            return dict(found)


def _head(text: str) -> Episode:
    try:
        return Episode.model_validate_json(text)
    except ValueError:  # The quicker parser refuses half a surrogate pair, which an error can quote.
        return Episode(**json.loads(text))


def _values(body: str) -> tuple[str, dict[str, float | None]]:
    verdict = json.loads(body)
    values = {name: score["value"] for name, score in verdict["scores"].items()}
    return f"{verdict['rubric']} version {verdict['rubric_version']}", values
