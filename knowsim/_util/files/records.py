"""Records from JSON, JSON Lines, YAML, CSV or a workbook, with the format told from the content."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from knowsim._util.errors import InputError
from knowsim._util.files.documents import parse_document, parse_json_values, without_fence
from knowsim._util.files.rows import Name, Row, aliases, name_key, nested
from knowsim._util.files.sheets import (
    GridRow,
    Sheet,
    cell_at,
    check_width,
    text_sheet,
    usual_width,
    workbook_sheets,
)
from knowsim._util.files.text import ZIP_START, FilePath, decode, read_bytes

_HEADER_WITHIN = 30
_JSON_START = re.compile(r'\s*(\{|\[\s*[\[\]{"])')
_NUMERIC = re.compile(r"\s*[-+]?[0-9][0-9.,]*\s*")
_UNIT = re.compile(r"[-–—]+|\([^()]{1,20}\)")
_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")
_log = logging.getLogger("knowsim")


def read_records(path: FilePath) -> list[Row]:
    """Every record in a file. A file that has none is refused."""
    return read_table(path)


class Ragged(InputError):
    """A row with too few or too many cells."""

    def __init__(self, message: str, header: Sequence[str] = (), cells: Sequence[str] = ()) -> None:
        super().__init__(message)
        self._header, self._cells = [name.strip() for name in header], [cell.strip() for cell in cells]

    def may_hold(self, column: str | None) -> set[str]:
        """The column's value, counting from either end. A lone cell may itself be cut short."""
        if column not in self._header or len(self._cells) < 2:
            return set()
        left = self._header.index(column)
        places = (left, left + len(self._cells) - len(self._header)) if left else (0,)
        return {self._cells[place] for place in places if 0 <= place < len(self._cells)}


def read_table(
    path: FilePath,
    required: Sequence[Name] = (),
    optional: Sequence[Name] = (),
    damaged: list[InputError] | None = None,
) -> list[Row]:
    """Records that have the required columns. A column given as a tuple answers to any of its names.

    Given `damaged`, a broken record among sound ones is added to it, and does not stop the reading.
    """
    faults: list[InputError] = []
    try:
        rows = _read(path, required, optional, faults)
    except InputError as error:
        raise (faults[0] if faults else error) from None
    if faults and (damaged is None or len(faults) > len(rows)):
        raise faults[0]
    if not rows:
        raise InputError(f"{path}: holds no records.")
    if damaged is not None:
        damaged += faults
    return rows


def _read(
    path: FilePath, required: Sequence[Name], optional: Sequence[Name], faults: list[InputError]
) -> list[Row]:
    data = read_bytes(path)
    suffix = Path(path).suffix.lower()
    if data.startswith(ZIP_START):
        return _from_sheets(workbook_sheets(data, path), required, optional, faults)
    if not (text := without_fence(decode(data, path))).strip():
        raise InputError(f"{path}: the file is empty.")
    if suffix in (".yaml", ".yml"):
        return _from_values([(1, parse_document(text, path))], path, required, optional, faults)
    if suffix in (".json", ".jsonl", ".ndjson") or _JSON_START.match(text):
        return _from_values(_json_values(text, path), path, required, optional, faults)
    return _from_sheets([text_sheet(text, path)], required, optional, faults)


def _json_values(text: str, path: FilePath) -> list[tuple[int, Any]]:
    """A line that is not JSON gives its error as its value."""
    try:
        return parse_json_values(text, path)
    except InputError:
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
        # Only in JSON Lines does a record's damage end with its line.
        if lines[0][1].strip() in ("[", "{") or 2 * sum(line[0] == "{" for _, line in lines) <= len(lines):
            raise
    values = []
    for number, line in lines:
        if line.startswith(("#", "//")):
            continue  # A comment is no record, and takes no record's number.
        try:
            values += parse_json_values(line, path, number)
        except InputError as error:
            values.append((number, error))
    return values


def _from_values(
    values: list[tuple[int, Any]],
    path: FilePath,
    required: Sequence[Name],
    optional: Sequence[Name],
    faults: list[InputError],
) -> list[Row]:
    if len(values) == 1 and isinstance(values[0][1], list):
        placed = [(f"{path}, record {number}", value) for number, value in enumerate(values[0][1], 1)]
    else:
        placed = [(f"{path}, line {line}", value) for line, value in values]
    rows: list[Row] = []
    for where, value in placed:
        # Chat logs are also kept as one bare list of messages to a record.
        if "messages" in optional and isinstance(value, list) and value and isinstance(value[0], dict):
            value = {"messages": value}
        try:
            if isinstance(value, InputError):
                raise value
            _require(nested(value, where), required, where, "field")
        except InputError as error:
            faults.append(error)
        else:
            rows.append(Row(value, where, _other_names(value, [*required, *optional]), _place(rows, faults)))
    return rows


def _place(rows: list[Row], faults: list[InputError]) -> int:
    return len(rows) + len(faults) + 1


def _missing(names: Iterable[str], wanted: Sequence[Name]) -> list[Name]:
    keys = {name_key(name) for name in names} if wanted else set()
    return [name for name in wanted if keys.isdisjoint(map(name_key, aliases(name)))]


def _require(names: Iterable[str], required: Sequence[Name], where: str, kind: str) -> None:
    if missing := _missing(names, required):
        wanted = " or ".join(map(repr, aliases(missing[0])))
        found = ", ".join([repr(name[:40]) for name in names if name.strip()][:20])
        raise InputError(f"{where}: no {kind} named {wanted}. Found: {found or 'none'}.")


def _other_names(names: Iterable[str], wanted: Sequence[Name]) -> dict[str, str]:
    written = {name_key(name): name for name in names} if wanted else {}
    known_as = {}
    for name in wanted:
        keys = [name_key(alias) for alias in aliases(name)]
        if present := [written[key] for key in keys if key in written]:
            known_as.update(dict.fromkeys(keys, present[0]))
    return known_as


def _from_sheets(
    sheets: list[Sheet], required: Sequence[Name], optional: Sequence[Name], faults: list[InputError]
) -> list[Row]:
    headed = [(sheet, _header(sheet, required, optional)) for sheet in sheets]
    fitting = [(sheet, header) for sheet, header in headed if not _missing(header.cells, required)]
    # A cover sheet has a title or notes in one column.
    fitting = [(sheet, header) for sheet, header in fitting if _filled(header) > 1] or fitting
    sheet, header = (fitting or headed)[0]
    _require(header.cells, required, sheet.where, "column")
    if len(fitting) > 1:
        _log.warning("Only %s was read. Save other sheets as files of their own.", sheet.where)
    return _under_header(sheet, header, [*required, *optional], faults)


def _filled(row: GridRow) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def _is_title(row: GridRow, names: GridRow, data: GridRow) -> bool:
    """Whether the next row is plainly the header: wider, without numbers, and above a row that has some."""

    def has_number(row: GridRow) -> bool:
        return any(_NUMERIC.fullmatch(cell) for cell in row.cells)

    def width(row: GridRow) -> int:
        return max(index for index, cell in enumerate(row.cells) if cell.strip())

    return width(row) < width(names) and not has_number(names) and has_number(data)


def _header(sheet: Sheet, required: Sequence[Name], optional: Sequence[Name]) -> GridRow:
    """The row with the wanted names, or else the first that is too full to be a title."""
    top = sheet.rows[:_HEADER_WITHIN]
    fullest = max(map(_filled, top))
    full = [row for row in top if 2 * _filled(row) > fullest]
    while len(full) > 2 and _is_title(*full[:3]):
        full.pop(0)
    if full[0] is sheet.rows[-1] and _filled(top[0]) > 1:
        full = top  # A last row that is wider than all above it is damaged data, not a header.
    if not (required or optional):
        return full[0]
    # Without required names, a cell of data that happens to equal an optional one must not win.
    candidates = top if required else top[: top.index(full[0]) + 1]
    return min(
        candidates,
        key=lambda row: (
            len(_missing(row.cells, required)),
            len(_missing(row.cells, optional)),
            row not in full,
        ),
    )


def _without_trimmings(body: list[GridRow], where: str) -> list[GridRow]:
    """Leaves out a row of units or dashes under the header, and totals at the foot, which are no cases."""

    def filled(row: GridRow) -> list[str]:
        return [cell.strip() for cell in row.cells if cell.strip()]

    def is_units(row: GridRow) -> bool:
        return all(map(_UNIT.fullmatch, filled(row)))

    def is_total(row: GridRow) -> bool:
        label, *figures = filled(row)
        return name_key(label) in _TOTALS and bool(figures) and all(map(_NUMERIC.fullmatch, figures))

    kept = list(body)
    if len(kept) > 1 and is_units(kept[0]) and not any(map(is_units, kept[1:])):
        _log.warning("%s, row %d: left out, as it holds units and no data.", where, kept.pop(0).number)
    while len(kept) > 2 and is_total(kept[-1]):
        _log.warning("%s, row %d: left out, as it sums up the rows above.", where, kept.pop().number)
    return kept


def _under_header(
    sheet: Sheet, header: GridRow, wanted: Sequence[Name], faults: list[InputError]
) -> list[Row]:
    columns = {index: cell.strip() for index, cell in enumerate(header.cells) if cell.strip()}
    seen = set()
    for name in columns.values():
        if name_key(name) in seen:
            raise InputError(f"{sheet.where}, row {header.number}: the column {name!r} is given twice.")
        seen.add(name_key(name))
    known_as = _other_names(columns.values(), wanted)
    # Files joined end to end repeat their header.
    body = [row for row in sheet.rows if row.number > header.number and row.cells != header.cells]
    body = _without_trimmings(body, sheet.where)
    first, end = min(columns), max(columns) + 1
    least = max(end, min(len(header.cells), usual_width(body))) if body else end
    rows: list[Row] = []
    for row in body:
        if sheet.delimited:
            try:
                check_width(sheet, row, least, len(header.cells))
            except InputError as error:
                faults.append(Ragged(str(error), header.cells, row.cells))
                continue
        where = f"{sheet.where}, row {row.number}"
        # Unnamed columns on the left are row numbers, as pandas and R write them.
        for index, cell in enumerate(row.cells[first:], first):
            if index not in columns and cell.strip():
                raise InputError(f"{where}: column {index + 1} holds {cell[:40]!r} but has no name.")
        values = {name: cell_at(row, index) for index, name in columns.items()}
        if any(value.strip() for value in values.values()):
            rows.append(Row(values, where, known_as, _place(rows, faults)))
    return rows
