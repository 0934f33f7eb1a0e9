"""How a user's file was read: the format and columns, whether named or found, and what was left out."""

import logging
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Self, TypeVar

from typing_extensions import TypedDict

from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files.rows import Row, name_key, normal_name

Item = TypeVar("Item")
Result = TypeVar("Result")
# What each column holds: "prompt=question,response=model_output", or the same as a mapping.
Columns = str | Mapping[str, str] | None
_log = logging.getLogger("knowsim")


class Ambiguous(InputError):
    """Two readings are plausible. That puts the whole file in doubt, so it is never skipped."""


class InputSummary(TypedDict):
    file: str
    format: str
    columns: dict[str, str]
    read: int
    skipped: int


class InputFindings(TypedDict):
    inputs: list[InputSummary]
    warnings: list[str]


@dataclass
class Reading:
    """`named` has the columns that the user chose, and `columns` those that were used, by role."""

    file: str
    format: str = ""
    named: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    read: int = 0
    skipped: list[InputError] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def names(self, role: str, usual: Sequence[str]) -> tuple[str, ...]:
        """The names to look under. A column that the user gave to one role serves no other."""
        if role in self.named:
            return (self.named[role],)
        taken = set(map(name_key, self.named.values()))
        return tuple(name for name in usual if name_key(name) not in taken)

    def note(self, header: Row, **roles: Sequence[str]) -> None:
        self.columns |= {role: found for role, names in roles.items() if (found := header.find(tuple(names)))}

    def check_named(self, header: Row) -> None:
        for role, given in self.named.items():
            for name in given.split("+") if role == "options" and given not in header else [given]:
                if name not in header:
                    raise InputError(f"{self.file}: --columns: {unknown_name('column', name, list(header))}")

    def each(self, items: Iterable[Item], read: Callable[[Item], Result]) -> list[Result]:
        """What can be read. An unusable item is counted, unless every one is."""
        results, faults = [], []
        for item in items:
            try:
                results.append(read(item))
            except Ambiguous:
                raise
            except InputError as error:
                faults.append(error)
        if faults and not results:
            raise faults[0]
        self.skipped += faults
        return results

    def either(self, role: str, first: str, second: str) -> Ambiguous:
        return Ambiguous(
            f"{self.file}: {first!r} and {second!r} could each be the {role}. "
            f"Name one, as in --columns '{role}={second}'."
        )

    def summary(self) -> InputSummary:
        return InputSummary(
            file=self.file,
            format=self.format,
            columns=self.columns,
            read=self.read,
            skipped=len(self.skipped),
        )

    def announced(self) -> Self:
        columns = ", ".join(f"{role}={name}" for role, name in self.columns.items())
        line = f"Read {self.file} as {self.format}{f' ({columns})' if columns else ''}: {self.read} used"
        line += f", {len(self.skipped)} skipped." if self.skipped else "."
        print("".join(letter if letter.isprintable() else " " for letter in line), file=sys.stderr)
        return self


@contextmanager
def reading_of(
    path: object, format: str | None, formats: Collection[str], columns: Columns, roles: Collection[str]
) -> Iterator[Reading]:
    """Checks what the user named, and keeps the warnings that are logged while the file is read."""
    if format and normal_name(format) not in formats:
        raise InputError(f"--format: {unknown_name('format', str(format), formats)}")
    reading = Reading(str(path), normal_name(format or ""), _named(columns, roles))
    thread = threading.get_ident()

    def keep(record: logging.LogRecord) -> bool:
        if record.thread != thread or record.levelno < logging.WARNING:
            return True
        if is_new := record.getMessage() not in reading.warnings:
            reading.warnings.append(record.getMessage())
        return is_new

    _log.addFilter(keep)
    try:
        yield reading
    finally:
        _log.removeFilter(keep)
    if count := len(reading.skipped):
        counted = "1 record was" if count == 1 else f"{count} records were"
        causes = " ".join(map(str, reading.skipped[:3])) + f" And {count - 3} more." * (count > 3)
        reading.warnings.append(f"{counted} skipped as unusable, and {reading.read} used. {causes}")
        _log.warning("%s", reading.warnings[-1])


def _named(columns: Columns, roles: Collection[str]) -> dict[str, str]:
    if isinstance(columns, str):
        pairs = [part.partition("=")[::2] for part in columns.split(",") if part.strip()]
    else:
        pairs = list((columns or {}).items())
    named: dict[str, str] = {}
    for role, column in pairs:
        if not isinstance(column, str) or not column.strip():
            raise InputError(f"--columns: expected ROLE=COLUMN, not {role!r}. Roles: {', '.join(roles)}.")
        if normal_name(role) not in roles:
            raise InputError(f"--columns: {unknown_name('role', role.strip(), roles)}")
        if normal_name(role) in named:
            raise InputError(f"--columns: {role.strip()!r} is given twice.")
        named[normal_name(role)] = column.strip()
    return named


def header_of(rows: Sequence[Row]) -> Row:
    """Every name that any record has, as records of JSON need not all have the same."""
    written = dict.fromkeys(name for row in rows for name in row)
    return Row(dict.fromkeys({name_key(name): name for name in written}.values()), rows[0].where)


def input_findings(readings: Sequence[Reading], warnings: Iterable[str] = ()) -> InputFindings:
    """What a summary says about the files, with their warnings before the given ones."""
    return InputFindings(
        inputs=[one.summary() for one in readings],
        warnings=[*(warning for one in readings for warning in one.warnings), *warnings],
    )
