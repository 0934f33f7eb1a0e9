"""The cells of an .xlsx workbook, as text."""

import datetime
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from typing import Any

import openpyxl
from openpyxl.utils import range_boundaries

from knowsim._util.errors import InputError
from knowsim._util.files.rows import GridRow, Percentage, as_text, cell_at
from knowsim._util.files.text import MAX_BYTES, MEGABYTE, FilePath

MAX_CELLS = 5_000_000
_MERGED = re.compile(rb"""mergeCell ref=["']([A-Z]+\d+:[A-Z]+\d+)""")


def read_workbook(data: bytes, path: FilePath) -> dict[str, list[GridRow]]:
    """The visible sheets that hold anything, by title."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // MEGABYTE} MB.")
            merges = {
                name: _surveyed(archive.read(name), path)
                for name in archive.namelist()
                if "worksheets/" in name
            }
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns about styles, which do not matter here.
            # One view holds formulas and the other their saved results.
            written, saved = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results)
                for results in (False, True)
            )
            sheets = {
                sheet.title: _filled_down(
                    _rows(written[sheet.title], sheet, path), merges.get(sheet._worksheet_path, [])
                )
                for sheet in saved.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in openpyxl with errors of any type.
        raise InputError(f"{path}: not a readable .xlsx workbook. It may be damaged or cut short.") from error
    return {title: rows for title, rows in sheets.items() if rows}


def _too_many(path: FilePath) -> InputError:
    return InputError(f"{path}: a sheet has more than the limit of {MAX_CELLS:,} cells.")


def _surveyed(xml: bytes, path: FilePath) -> list[str]:
    """A sheet's merged ranges. Its cells are counted here, as parsing them takes a hundred times longer."""
    if sum(map(xml.count, (b"<c ", b"<c>", b"<c/", b"<x:c ", b"<x:c>"))) > MAX_CELLS:
        raise _too_many(path)
    return [found.decode() for found in _MERGED.findall(xml)]


def _filled_down(rows: list[GridRow], merged: list[str]) -> list[GridRow]:
    """A cell merged over several rows belongs to each. One merged across is a title, and stays one cell."""
    numbers = [row.number for row in rows]
    for column, top, _, bottom in map(range_boundaries, merged):
        covered = rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if covered and covered[0].number == top:
            for row in covered[1:]:
                row.cells.extend([""] * (column - len(row.cells)))
                row.cells[column - 1] = cell_at(covered[0], column - 1)
    return rows


def _rows(written: Any, saved: Any, path: FilePath) -> list[GridRow]:
    # The size that a sheet declares is often wrong.
    written.reset_dimensions()
    saved.reset_dimensions()
    rows, seen = [], 0
    for number, (sources, results) in enumerate(zip(written.iter_rows(), saved.iter_rows(), strict=True), 1):
        if (seen := seen + len(results) + 1) > MAX_CELLS:
            raise _too_many(path)
        for source, result in zip(sources, results, strict=True):
            if source.data_type == "f" and result.value is None and result.data_type != "str":
                raise InputError(
                    f"{path}, cell {source.coordinate}: a formula with no saved result. "
                    "Open the workbook in a spreadsheet and save it again."
                )
            if result.data_type == "e" and result.value != "#N/A":
                raise InputError(f"{path}, cell {source.coordinate}: holds the error {result.value}.")
        cells = [_percentage(cell) or _text(cell.value) for cell in results]
        if any(cell.strip() for cell in cells):
            rows.append(GridRow(number, cells))
    return rows


def _percentage(cell: Any) -> Percentage | None:
    # A quoted or escaped sign is only printed, and does not scale the number.
    if type(cell.value) not in (int, float) or "%" not in re.sub(
        r'"[^"]*"|\\.', "", cell.number_format or ""
    ):
        return None
    shown = Percentage(f"{cell.value * 100:.13g}%")
    shown.share = float(f"{cell.value:.15g}")
    return shown


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return as_text(value).replace("_x000D_", "").replace("\r\n", "\n")
