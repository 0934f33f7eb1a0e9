"""A versioned SQLite file whose errors say what a user can do about them."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self

from knowsim._util.errors import InputError, RunStopped


class Database:
    """Every write is committed at once, so a killed process loses nothing that it had written."""

    _KIND: ClassVar[str]
    _VERSION: ClassVar[int]
    _TABLES: ClassVar[str]

    def __init__(self, path: Path, *, create: bool) -> None:
        self.path, self._lock = path, threading.RLock()
        try:
            try:
                self._open("", create)
            except sqlite3.OperationalError:
                if create:
                    raise
                self._open(self._without_writing(), create)
        except sqlite3.OperationalError as error:
            if create:
                raise self._cannot_write(error) from error
            raise InputError(f"{path}: cannot be opened: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error

    def _without_writing(self) -> str:
        """SQLite reads through an index file that it cannot make in a read-only folder or on a full disk."""
        if Path(f"{self.path}-wal").exists():  # A killed run's last writes are still in this log.
            return f"?mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
        return "?immutable=1"

    def _open(self, query: str, create: bool) -> None:
        target = self.path.absolute().as_uri() + query if query else self.path
        self._db = sqlite3.connect(target, timeout=30, check_same_thread=False, uri=bool(query))
        try:
            if query:
                self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
            self._check_format(create)
            self._db.execute("PRAGMA synchronous = NORMAL")
        except BaseException:
            self._db.close()
            raise

    def _check_format(self, create: bool) -> None:
        query = "SELECT user_version, (SELECT COUNT(*) FROM sqlite_master) FROM pragma_user_version"
        version, tables = self._db.execute(query).fetchone()
        if version > self._VERSION:
            raise InputError(
                f"{self.path}: format version {version} is newer than this knowsim reads "
                f"({self._VERSION}). Upgrade knowsim."
            )
        if version == 0:
            if tables or not create:
                raise InputError(f"{self.path}: not a knowsim {self._KIND}.")
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(
                f"BEGIN IMMEDIATE; {self._TABLES} PRAGMA user_version = {self._VERSION}; COMMIT;"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def _damaged(self, error: Exception) -> InputError:
        return InputError(f"{self.path}: damaged, or not a knowsim {self._KIND}: {error}.")

    def _cannot_write(self, error: Exception) -> RunStopped:
        is_vague = getattr(error, "sqlite_errorname", "").startswith("SQLITE_IOERR")
        return RunStopped(f"Cannot write to {self.path}: {error}.{' Is the disk full?' * is_vague}")

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.DatabaseError as error:
            raise self._cannot_write(error) from error

    def _rows(self, query: str, values: Sequence[Any] | Mapping[str, str] = ()) -> list[Any]:
        try:
            with self._lock:
                return self._db.execute(query, values).fetchall()
        except sqlite3.DatabaseError as error:
            raise self._damaged(error) from error
