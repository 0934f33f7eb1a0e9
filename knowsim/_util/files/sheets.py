"""CSV files and workbooks as rows of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from knowsim._util.errors import InputError
from knowsim._util.files.rows import GridRow, cell_at
from knowsim._util.files.text import MAX_BYTES, ZIP_START, FilePath, decode, read_bytes

_DELIMITERS = ",\t;|"
_ROWS_SAMPLED = 200


@dataclass(frozen=True)
class Sheet:
    where: str
    rows: list[GridRow]
    # In delimited text every row spells out its empty cells, so a short row is a damaged one.
    delimited: bool


def read_grid(path: FilePath) -> list[GridRow]:
    """The trimmed cells of a sheet with no header, all rows equally wide. Blank rows are left out."""
    data = read_bytes(path)
    sheet = (
        workbook_sheets(data, path)[0] if data.startswith(ZIP_START) else text_sheet(decode(data, path), path)
    )
    if sheet.delimited:
        usual = usual_width(sheet.rows)
        for row in sheet.rows:
            check_width(sheet, row, usual, usual)
    used = [index for row in sheet.rows for index, cell in enumerate(row.cells) if cell.strip()]
    columns = range(min(used), max(used) + 1)
    return [GridRow(row.number, [cell_at(row, index).strip() for index in columns]) for row in sheet.rows]


def usual_width(rows: list[GridRow]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def check_width(sheet: Sheet, row: GridRow, least: int, most: int) -> None:
    if len(row.cells) < least:
        cause = "The row is incomplete, or the file is cut short."
    elif any(cell.strip() for cell in row.cells[most:]):
        cause = "Put quotes around text that holds the separator."
    else:
        return
    raise InputError(
        f"{sheet.where}, row {row.number}: expected {most} cells, found {len(row.cells)}. {cause}"
    )


def workbook_sheets(data: bytes, path: FilePath) -> list[Sheet]:
    from knowsim._util.files.workbooks import read_workbook

    found = read_workbook(data, path)
    if not found:
        raise InputError(f"{path}: the workbook is empty.")
    return [
        Sheet(f"{path}, sheet {title!r}" if len(found) > 1 else str(path), rows, delimited=False)
        for title, rows in found.items()
    ]


def text_sheet(text: str, path: FilePath) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_BYTES))
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.IGNORECASE):
        delimiter, text = declared[1], text[declared.end() :]
    else:
        delimiter = _delimiter(text, path)
    rows: list[GridRow] = []
    number = 0
    try:
        for number, cells in enumerate(_cells(text, delimiter, strict=True), 1):
            if any(cell.strip() for cell in cells):
                rows.append(GridRow(number, cells))
    except csv.Error as error:
        if "end of data" in str(error):
            cause = "a quote is never closed. The file may be cut short"
        else:
            cause = 'text follows a closing quote. Write a quote inside quoted text as ""'
        raise InputError(f"{path}, row {number + 1}: {cause}.") from None
    if not rows:
        raise InputError(f"{path}: the file is empty.")
    return Sheet(str(path), rows, delimited=True)


def _cells(text: str, delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=True)


def _delimiter(text: str, path: FilePath) -> str:
    """The separator that splits the most rows evenly. csv.Sniffer is misled by titles and prose."""
    default = "\t" if Path(path).suffix.lower() in (".tsv", ".tab") else ","

    def evenness(delimiter: str) -> tuple[float, int]:
        sample = islice(_cells(text, delimiter, strict=False), _ROWS_SAMPLED)
        widths = [len(cells) for cells in sample if any(cell.strip() for cell in cells)]
        split = Counter(width for width in widths if width > 1)
        if not split:
            return 0, 0
        width, count = split.most_common(1)[0]
        # A separator seen in a few rows only is punctuation in a one-column file.
        return (count / len(widths), width) if delimiter == default or 2 * count >= len(widths) else (0, 0)

    return max(default + _DELIMITERS, key=evenness)
