"""Reading a run as it grows: only what was written since the last look."""

from collections.abc import Iterator
from typing import Literal

from knowsim._records.store import Store

Part = Literal["heads", "bodies", "verdicts"]
_PAGE = 200
# Part → its table, and the columns of a row's key and its JSON.
_SOURCES = {
    "heads": ("episodes", "id, head"),
    "bodies": ("episodes", "id, body"),
    "verdicts": ("verdicts", "episode, judge, rubric_hash, body"),
}


class FollowedStore(Store):
    def marks(self) -> list[int]:
        """Every write adds a row or replaces one with a later one, so these grow whenever the run changes."""
        tables = ("episodes", "verdicts", "documents", "calls")
        return [self._rows(f"SELECT MAX(rowid) FROM {table}")[0][0] or 0 for table in tables]

    def written_after(self, mark: int, part: Part) -> Iterator[tuple[int, tuple[str, ...], str]]:
        """Each later row's mark, key and JSON, oldest first."""
        table, columns = _SOURCES[part]
        query = f"SELECT rowid, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_PAGE}"
        while rows := self._rows(query, (mark,)):
            yield from ((row[0], row[1:-1], row[-1]) for row in rows)
            mark = rows[-1][0]
