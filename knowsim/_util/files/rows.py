"""A record whose fields are found however their names were typed."""

import ast
import json
import math
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from knowsim._util.errors import InputError

# A column's name, or several names for the same column.
Name = str | tuple[str, ...]
# In an annotation tool's export, this column means that an item has a row for each person who rated it.
ANNOTATOR = ("annotator", "annotator_id", "rater", "rater_id", "labeler", "labeller", "reviewer", "worker_id")

_NO_NUMBER = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—")
_PLAIN_DIGITS = str.maketrans("０１２３４５６７８９．，＋－−", "0123456789.,+--")
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
_COMMA_OR_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_LITERAL_PART = re.compile(
    r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\}|[0-9.]++)(\s+(?=['"{0-9-]))?""", re.DOTALL
)


class WrittenFloat(float):
    """A number such as 1.10 that gives back its spelling where text is wanted."""

    def __init__(self, written: str | float) -> None:
        self.written = str(written)

    def __str__(self) -> str:
        return self.written


class Percentage(str):
    """A workbook's cell that shows 25% and holds 0.25: the first as text, the second as a number."""

    share: float


@lru_cache(maxsize=4096)
def normal_name(name: str) -> str:
    """`User's Hard-Constraint ` becomes `users_hard_constraint`."""
    folded = re.sub(r"['’‘`\u200b\ufeff]", "", unicodedata.normalize("NFKC", str(name)).casefold())
    kept = "".join(letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in folded)
    return "_".join(kept.split()) or folded.strip()


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What two spellings of one name share: `sessionId`, `Session ID` and `session_id` all match."""
    return normal_name(name).replace("_", "")


class Spellings:
    """Gives `tides`, `Tides` and every Unicode form of one word the spelling that came first."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        key = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
        return self._first.setdefault(" ".join(key.split()), text)


def unpacked(value: object) -> object:
    """The list or object that a cell spells out in JSON or as Python prints it. Others are unchanged."""
    if not isinstance(value, str) or (text := value.strip())[:1] + text[-1:] not in ("[]", "{}"):
        return value
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of stray backslashes, and keeps them.
        for read in (json.loads, _python_value):
            try:
                found = read(text)
                # Refuses what JSON has no form for, and half characters, which could not be saved.
                json.dumps(found, ensure_ascii=False).encode()
            except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
                continue
            return found if isinstance(found, list | dict) else value
    return value


def _python_value(text: str) -> object:
    # NumPy prints no commas, and Python would join ['a' 'b'] into one text.
    text = (
        re.sub(r"array\((\[.*?\]),\s*dtype=object\)", r"\1", text, flags=re.DOTALL)
        if text.count("array(") < 9
        else text
    )
    return ast.literal_eval(_LITERAL_PART.sub(lambda part: part[1] + "," * bool(part[2]), text))


def aliases(name: Name) -> tuple[str, ...]:
    return (name,) if isinstance(name, str) else tuple(name)


def as_text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def parse_number(value: Any, where: str) -> float | None:
    """A finite number, written with a decimal point or comma. None for a blank or `n/a`."""
    if isinstance(value, bool):
        return float(value)
    if isinstance(value, Percentage):
        return value.share
    text = "" if value is None else str(value).strip().translate(_PLAIN_DIGITS)
    if text.lower() in _NO_NUMBER:
        return None
    if _COMMA_OR_THOUSANDS.fullmatch(text):
        readings = f"{text.replace(',', '.')} or {text.replace(',', '')}"
        raise InputError(f"{where}: {text!r} could mean {readings}. Write the one you mean.")
    if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
        raise InputError(f"{where}: {text[:60]!r} is not a number.")
    return number


@lru_cache(maxsize=256)
def _by_key(names: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in names:
        found.setdefault(name_key(name), []).append(name)
    return found


class Row(Mapping[str, Any]):
    """One record. It iterates over names as written and finds them under any spelling.

    Cells of tables are text; values from JSON and YAML keep their types.
    """

    def __init__(
        self, values: Mapping[str, Any], where: str, known_as: Mapping[str, str] | None = None, place: int = 0
    ):
        self.where = where
        # Among the file's records, with the damaged ones, so that mending one renumbers no other.
        self.place = place
        self._values = dict(values)
        self._known_as = known_as or {}

    def _written_name(self, name: str) -> str | None:
        if name in self._values:
            return name
        key = name_key(name)
        matches = _by_key(tuple(self._values)).get(key, [])
        if len(matches) > 1:
            raise InputError(f"{self.where}: {matches[0]!r} and {matches[1]!r} are the same name. Keep one.")
        return matches[0] if matches else self._known_as.get(key)

    def find(self, name: Name) -> str | None:
        """The name, as written in the file, of the first of these fields that the row has."""
        return next((found for one in aliases(name) if (found := self._written_name(one)) is not None), None)

    def __getitem__(self, name: Name) -> Any:
        if (written := self.find(name)) is None:
            raise KeyError(name)
        return self._values[written]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Row({self._values!r}, {self.where!r})"

    def value(self, name: Name) -> Any:
        """The field's value, or None if the row has no such field."""
        written = self.find(name)
        return None if written is None else self._values[written]

    def text(self, name: Name, *, required: bool = False) -> str:
        """The field as trimmed text; empty if it is blank or absent."""
        value = self.value(name)
        if isinstance(value, dict | list):
            raise InputError(f"{self.where}: {self.find(name)!r} should be text, not a list or object.")
        absent = value is None or (isinstance(value, float) and math.isnan(value))
        text = "" if absent else as_text(value).strip()
        if required and not text:
            raise InputError(f"{self.where}: {self.find(name) or aliases(name)[0]!r} is missing or empty.")
        return text

    def number(self, name: Name) -> float | None:
        """The field as a number; None if it is blank or absent."""
        return parse_number(self.value(name), f"{self.where}, {self.find(name)!r}")


def nested(value: object, where: str) -> Row:
    if not isinstance(value, dict):
        raise InputError(f"{where}: expected an object with named fields, found {str(value)[:40]!r}.")
    return Row(value, where)


def objects_in(row: Row, name: Name) -> list[Row]:
    """The objects that a field lists. None if it is blank or absent."""
    values, written = unpacked(row.value(name)) or [], row.find(name)
    if not isinstance(values, list):
        raise InputError(f"{row.where}: {written!r} should be a list.")
    return [nested(one, f"{row.where}, {written} {number}") for number, one in enumerate(values, 1)]


def inside(row: Row, *path: Name) -> Row:
    """The object that a path of fields leads to. It is empty if there is none."""
    for name in path:
        value = unpacked(row.value(name))
        row = Row(value if isinstance(value, dict) else {}, row.where)
    return row


def column_names(rows: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every field's normalised name, in the order first seen."""
    return list(dict.fromkeys(normal_name(name) for row in rows for name in row))


class GridRow(NamedTuple):
    """A row that is not blank, with the number that a spreadsheet shows beside it."""

    number: int
    cells: list[str]


def cell_at(row: GridRow, index: int) -> str:
    return row.cells[index] if index < len(row.cells) else ""
