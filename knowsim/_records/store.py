"""A run folder's SQLite file: settings, the journal of model calls, episodes and verdicts."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypedDict, cast

from knowsim._models.scope import Call
from knowsim._records.database import Database
from knowsim._records.episode import Episode, Verdict
from knowsim._util.errors import InputError

FORMAT_VERSION = 1
FILE_NAME = "run.sqlite"
_PAGE = 200
_BODY = {"messages", "details"}
_PREFIXED = "substr(episode, 1, length(:id)) = :id"
_SCHEMA = """
CREATE TABLE IF NOT EXISTS documents (kind TEXT, key TEXT, body TEXT NOT NULL, PRIMARY KEY (kind, key));
CREATE TABLE IF NOT EXISTS calls (
    episode TEXT, key TEXT, role TEXT, model TEXT, result TEXT,
    input_tokens INTEGER, output_tokens INTEGER, cost REAL, requests INTEGER, notes TEXT);
CREATE INDEX IF NOT EXISTS calls_by_episode ON calls (episode);
CREATE TABLE IF NOT EXISTS episodes (id TEXT PRIMARY KEY, done INTEGER, head TEXT, body TEXT);
CREATE TABLE IF NOT EXISTS verdicts (
    episode TEXT, judge TEXT, rubric_hash TEXT, body TEXT, PRIMARY KEY (episode, judge, rubric_hash));
"""


class Usage(TypedDict):
    """One role's calls to one model. A reply from the cache is `cached`, and not among the `calls`."""

    role: str
    model: str
    calls: int
    cached: int
    requests: int
    input_tokens: int
    output_tokens: int
    # None where a call had no known price.
    cost: float | None


def total_cost(costs: Iterable[float | None]) -> float | None:
    """Unknown if any part is."""
    parts = list(costs)
    return None if None in parts else sum(part or 0 for part in parts)


def _dump(value: Any) -> str:
    # ASCII, because a model's reply can hold a lone surrogate, which UTF-8 cannot.
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


class Store(Database):
    _KIND, _VERSION, _TABLES = "run", FORMAT_VERSION, _SCHEMA

    def __init__(self, folder: Path | str, *, create: bool = False) -> None:
        given = Path(folder).expanduser()
        self.folder = given.parent if given.name == FILE_NAME else given
        if not create and not (self.folder / FILE_NAME).is_file():
            raise InputError(f"{folder}: not a run folder, as it has no {FILE_NAME}.")
        super().__init__(self.folder / FILE_NAME, create=create)

    def put(self, kind: str, key: str, body: Any) -> None:
        """Keep a JSON document with the run, such as its settings, a rubric or a person's grade."""
        with self._writing() as db:
            db.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", (kind, key, _dump(body)))

    def get(self, kind: str, key: str, default: Any = None) -> Any:
        rows = self._rows("SELECT body FROM documents WHERE kind = ? AND key = ?", (kind, key))
        return json.loads(rows[0][0]) if rows else default

    def documents(self, kind: str) -> dict[str, Any]:
        rows = self._rows("SELECT key, body FROM documents WHERE kind = ? ORDER BY rowid", (kind,))
        return {key: json.loads(body) for key, body in rows}

    def add_call(self, episode_id: str, call: Call) -> None:
        result = None if call.result is None else _dump(call.result)
        notes = _dump(call.notes) if call.notes else None
        counts = (call.input_tokens, call.output_tokens, call.cost, call.requests)
        with self._writing() as db:
            db.execute(
                "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (episode_id, call.key, call.role, call.model, result, *counts, notes),
            )

    def journal(self, episode_id: str) -> dict[str, Any]:
        """The results of an episode's finished calls, by key."""
        query = "SELECT key, result FROM calls WHERE episode = ? AND result IS NOT NULL ORDER BY rowid"
        return {key: json.loads(result) for key, result in self._rows(query, (episode_id,))}

    def forget(self, episode_id: str, key_prefix: str) -> None:
        """Take some of an episode's results out of the journal. Their calls and costs still count."""
        with self._writing() as db:
            db.execute(
                "UPDATE calls SET result = NULL WHERE episode = ? AND instr(key, ?) = 1",
                (episode_id, key_prefix),
            )

    def usage(self, episode_id: str | None = None, *, prefix: str = "") -> list[Usage]:
        """By role and model: of one episode, or of all whose ids have the prefix."""
        where, value = ("episode = :id", episode_id) if episode_id else (_PREFIXED, prefix)
        query = f"""
            SELECT role, model, SUM(requests > 0), SUM(requests = 0), SUM(requests),
                   SUM(input_tokens), SUM(output_tokens),
                   CASE WHEN SUM(cost IS NULL AND input_tokens > 0) = 0 THEN TOTAL(cost) END
            FROM calls WHERE {where} GROUP BY role, model"""
        rows = self._rows(query, {"id": value})
        return [cast(Usage, dict(zip(Usage.__annotations__, row, strict=True))) for row in rows]

    def spent(self, prefix: str = "") -> float:
        """Dollars, over the calls that had a known price."""
        return float(self._rows(f"SELECT TOTAL(cost) FROM calls WHERE {_PREFIXED}", {"id": prefix})[0][0])

    def answered(self, episode_id: str) -> dict[tuple[str, str], int]:
        """How many of an episode's calls the journal can replay, by role and model."""
        query = """SELECT role, model, COUNT(DISTINCT key) FROM calls
            WHERE episode = ? AND result IS NOT NULL GROUP BY role, model"""
        return {(role, model): count for role, model, count in self._rows(query, (episode_id,))}

    def call_notes(self, prefix: str = "") -> dict[str, int]:
        """What had to change for calls to succeed, with how often."""
        counts: Counter[str] = Counter()
        query = f"""SELECT model, notes, COUNT(*) FROM calls
            WHERE notes IS NOT NULL AND {_PREFIXED} GROUP BY model, notes"""
        for model, notes, count in self._rows(query, {"id": prefix}):
            counts.update({f"{model}: {note}": count for note in json.loads(notes)})
        return dict(counts)

    def save(self, episode: Episode) -> None:
        record = episode.model_dump(exclude={"verdicts", *_BODY})
        body = _dump({"messages": episode.messages, "details": episode.details})
        done = episode.status == "complete" and not episode.needs_retry
        with self._writing() as db:
            db.execute(
                "INSERT OR REPLACE INTO episodes VALUES (?, ?, ?, ?)", (episode.id, done, _dump(record), body)
            )
            for verdict in episode.verdicts:
                self._insert_verdict(episode.id, verdict)

    def add_verdict(self, episode_id: str, verdict: Verdict) -> None:
        """Keep a verdict beside its episode. Those of other judges and rubric versions stay."""
        with self._writing():
            self._insert_verdict(episode_id, verdict)

    def _insert_verdict(self, episode_id: str, verdict: Verdict) -> None:
        values = (episode_id, verdict.judge, verdict.rubric_hash, _dump(verdict.model_dump()))
        self._db.execute("INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?)", values)

    def verdicts(self, episode_id: str) -> list[Verdict]:
        rows = self._rows("SELECT body FROM verdicts WHERE episode = ? ORDER BY rowid", (episode_id,))
        return [Verdict(**json.loads(body)) for (body,) in rows]

    def has_results(self) -> bool:
        query = "SELECT 1 FROM calls WHERE result IS NOT NULL UNION ALL SELECT 1 FROM episodes LIMIT 1"
        return bool(self._rows(query))

    def states(self, episode_id: str | None = None) -> Counter[str]:
        """How many episodes are complete, failed or need a retry: of all, or of one id."""
        query = f"""
            SELECT CASE WHEN done THEN 'complete' WHEN json_extract(head, '$.status') = 'failed'
                   THEN 'failed' ELSE 'needs_retry' END AS state, COUNT(*)
            FROM episodes {"WHERE id = ?" if episode_id else ""} GROUP BY state"""
        return Counter(dict(self._rows(query, [episode_id] * bool(episode_id))))

    def is_done(self, episode_id: str) -> bool:
        return bool(self._rows("SELECT 1 FROM episodes WHERE id = ? AND done", (episode_id,)))

    def episode(self, episode_id: str) -> Episode | None:
        rows = self._rows("SELECT head, body FROM episodes WHERE id = ?", (episode_id,))
        if not rows:
            return None
        return Episode(**json.loads(rows[0][0]), **json.loads(rows[0][1]), verdicts=self.verdicts(episode_id))

    def episodes(self, *, full: bool = True) -> Iterator[Episode]:
        """Episodes in order of id, a page at a time. Unless `full`, without messages, details or verdicts."""
        last = ""
        while rows := self._rows(
            "SELECT id, head FROM episodes WHERE id > ? ORDER BY id LIMIT ?", (last, _PAGE)
        ):
            for episode_id, head in rows:
                if episode := self.episode(episode_id) if full else Episode(**json.loads(head)):
                    yield episode
            last = rows[-1][0]
