"""The cells of an .xlsx workbook, as text."""

import datetime
import io
import warnings
import zipfile
from typing import Any

import openpyxl

from knowsim._util.errors import InputError
from knowsim._util.files.rows import as_text
from knowsim._util.files.sheets import GridRow
from knowsim._util.files.text import MAX_BYTES, MEGABYTE, FilePath

MAX_CELLS = 5_000_000


def read_workbook(data: bytes, path: FilePath) -> dict[str, list[GridRow]]:
    """The visible sheets that hold anything, by title."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // MEGABYTE} MB.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns about styles, which do not matter here.
            # One view holds formulas and the other their saved results.
            written, saved = (
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=results)
                for results in (False, True)
            )
            sheets = {
                sheet.title: _rows(written[sheet.title], sheet, path)
                for sheet in saved.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in openpyxl with errors of any type.
        raise InputError(f"{path}: not a readable .xlsx workbook. It may be damaged or cut short.") from error
    return {title: rows for title, rows in sheets.items() if rows}


def _rows(written: Any, saved: Any, path: FilePath) -> list[GridRow]:
    # The size that a sheet declares is often wrong.
    written.reset_dimensions()
    saved.reset_dimensions()
    rows, seen = [], 0
    for number, (sources, results) in enumerate(zip(written.iter_rows(), saved.iter_rows(), strict=True), 1):
        if (seen := seen + len(results) + 1) > MAX_CELLS:
            raise InputError(f"{path}: a sheet has more than the limit of {MAX_CELLS:,} cells.")
        for source, result in zip(sources, results, strict=True):
            if source.data_type == "f" and result.value is None and result.data_type != "str":
                raise InputError(
                    f"{path}, cell {source.coordinate}: a formula with no saved result. "
                    "Open the workbook in a spreadsheet and save it again."
                )
            if result.data_type == "e" and result.value != "#N/A":
                raise InputError(f"{path}, cell {source.coordinate}: holds the error {result.value}.")
        cells = [_text(cell.value) for cell in results]
        if any(cell.strip() for cell in cells):
            rows.append(GridRow(number, cells))
    return rows


def _text(value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, datetime.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    return as_text(value).replace("_x000D_", "").replace("\r\n", "\n")
