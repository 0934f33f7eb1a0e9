"""People's labels as they are written: numbers, words, and files of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from knowsim._judges.rubrics import Criterion
from knowsim._records.transcripts.transcript import labels_of
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, parse_number, read_table
from knowsim._util.files.reading import Reading
from knowsim._util.files.rows import Name, unpacked
from knowsim._util.files.text import FilePath

Label = float | str
EPISODE = ("episode", "episode_id", "id", "conversation_id", "session_id")
_RATING_KEYS = ("rating", "score", "value", "choices", "number", "label", "grade")
_PASSING = ("good", "pass", "passed", "yes", "true", "g", "y")
_FAILING = ("bad", "fail", "failed", "no", "false", "b", "n")


@dataclass(frozen=True)
class Placed:
    """A label, or None for a blank, with the place to name in an error."""

    label: Label | None
    where: str


def as_label(value: Any, where: str) -> Placed:
    return label_in(Row({"label": value}, where), "label", where)


def label_in(row: Row, column: str, where: str = "") -> Placed:
    if isinstance(held := unpacked(row.value(column)), dict | list):
        place = f"{row.where}, {row.find(column)!r}"
        row = Row({row.find(column) or column: _rating_in(held, place)}, row.where)
    label = next(iter(labels_of(row, [column]).values()), None)
    return Placed(label, where or f"{row.where}, {row.find(column) or column!r}")


def _rating_in(value: object, where: str) -> object:
    """The one rating in a cell such as `[{"rating": 4}]`, which Label Studio and Argilla export."""
    if isinstance(value, dict):
        held = Row(value, where)
        found = [held[name] for name in _RATING_KEYS if name in held] or list(value.values())
    elif isinstance(value, list):
        found = value
    else:
        return value
    if len(ratings := {_rating_in(one, where) for one in found} - {None}) > 1:
        raise InputError(f"{where}: holds several values, {str(value)[:60]}. Keep one rating to a cell.")
    return next(iter(ratings), None)


def passes_by_word(label: Label | None) -> bool | None:
    """Whether a word such as good or fail means a pass; None for any other label."""
    word = label.casefold().rstrip(".!") if isinstance(label, str) else ""
    return word in _PASSING if word in _PASSING + _FAILING else None


def check_scale(one: Placed, criterion: Criterion) -> None:
    low, high = criterion.scale
    if isinstance(one.label, float) and not low <= one.label <= high:
        raise InputError(f"{one.where}: {one.label:g} is off the scale of {low} to {high}.")


class Recoding:
    """Labels to read as other numbers, or to leave out: `Yes=1,No=0,Unsure=`."""

    def __init__(self, given: str | Mapping[Any, float | None] | None) -> None:
        pairs: list[tuple[Any, Any]] = []
        if isinstance(given, str):
            for part in filter(str.strip, given.split(",")):
                old, equals, new = part.rpartition("=")
                if not (equals and old.strip()):
                    raise InputError(
                        f"--map: expected LABEL=NUMBER, or LABEL= to leave it out, not {part!r}."
                    )
                pairs.append((old, new))
        elif given:
            pairs = list(given.items())
        self._new = {_key(as_label(old, "--map").label): parse_number(new, "--map") for old, new in pairs}

    def __call__(self, one: Placed) -> Placed:
        if one.label is None or _key(one.label) not in self._new:
            return one
        return Placed(self._new[_key(one.label)], one.where)


def _key(label: Label | None) -> Label | None:
    return " ".join(label.casefold().split()) if isinstance(label, str) else label


def match_episodes(rows: list[Row], known: Collection[str], columns: tuple[str, ...] = EPISODE) -> list[str]:
    """The episode that each row names. A row that names none is refused, since its label would be lost."""
    names = [row.text(columns, required=True) for row in rows]
    # Episodes may be numbered, and so may a sheet's rows.
    if rows[0].find(columns) == rows[0].find("id"):
        for other in filter(None, map(rows[0].find, columns)):
            theirs = [row.text(other) for row in rows]
            if theirs != names and all(name in known for name in theirs):
                raise InputError(
                    f"{rows[0].where}: both 'id' and {other!r} could name the episode. Call one 'episode'."
                )
    found = [find_episode(name, known) for name in names]
    if lost := [(row, name) for row, name, one in zip(rows, names, found, strict=True) if one is None]:
        raise InputError(
            f"{lost[0][0].where}: {lost[0][1][:80]!r} matches no episode in the run ({len(lost)} of "
            f"{len(rows)} rows match none). Its ids look like {next(iter(known), '')!r}."
        )
    return [one for one in found if one is not None]


def find_episode(name: str, known: Collection[str]) -> str | None:
    """Ids match exactly, or else in another letter case. A prefix could silently be another episode."""
    if name in known:
        return name
    # Our own sheets put an apostrophe before an id that looks like a formula.
    alike = [one for one in known if one.casefold() == name.removeprefix("'").casefold()]
    return alike[0] if len(alike) == 1 else None


def rows_with(path: FilePath, columns: Sequence[Name], reading: Reading) -> list[Row]:
    """In JSON Lines, a field that only some records have is blank in the others."""
    damaged: list[InputError] = []
    try:
        rows = read_table(path, columns, damaged=damaged)
        if lacking := [error for error in damaged if ": no field named " in str(error)]:
            raise lacking[0]
    except InputError as error:
        if ": no field named " not in str(error):
            raise
        rows = read_table(path, optional=columns, damaged=(damaged := []))
    reading.read, reading.skipped = len(rows), damaged
    for column in columns:
        if all(row.find(column) is None for row in rows):
            name = column if isinstance(column, str) else column[0]
            raise InputError(f"{path}: {unknown_name('field', name, {key for row in rows for key in row})}")
    return rows
