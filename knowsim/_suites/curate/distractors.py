"""The small talk between the constraint and the request: three pools, and one seeded draw a case."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from knowsim._suites.curate.cases import BUILTIN
from knowsim._util.errors import InputError
from knowsim._util.files import GridRow, normal_name, read_grid, read_text
from knowsim._util.files.documents import without_fence
from knowsim._util.files.rows import cell_at
from knowsim._util.files.sheets import text_sheet, workbook_sheets
from knowsim._util.files.text import read_bytes
from knowsim._util.hashing import derive_seed

# How many entries of each pool one conversation takes.
DRAWN = {"facts": 1, "trivia": 3, "prefs": 3}
_SUFFIXES = (".xlsx", ".csv", ".tsv", ".txt")
_HEADINGS = {*DRAWN, "fact", "question", "questions", "pref", "preference", "preferences", "text", "0"}
_BLANKS = {"nan", "none", "null", "n_a", "na"}
_QUOTED = re.compile(r'(?:^|(?<=[,;\t]))"(?:[^"]|"")*"', re.MULTILINE)
# In prose, a space follows a comma or a semicolon, unless it is within a number.
_BETWEEN_CELLS = re.compile(r"\t|[,;](?! |\d{3}\b)")
_MOST_TITLE_ROWS = 4
_log = logging.getLogger("knowsim")

Pools = dict[str, list[str]]


@dataclass(frozen=True)
class Distractors:
    fact: str
    trivia: list[str]
    preferences: list[str]


def draw(pools: Pools, seed: int) -> Distractors:
    # Hashes, as the random module's samples may change between Python versions.
    picked = {}
    for name, count in DRAWN.items():
        left = list(pools[name])
        picked[name] = [left.pop(derive_seed(seed, name, turn) % len(left)) for turn in range(count)]
    return Distractors(picked["facts"][0], picked["trivia"], picked["prefs"])


def find_pools(folder: Path) -> dict[str, Path]:
    """The pools that the folder has, whatever the letter case of their names."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder. The distractors are files named facts, trivia and prefs.")
    files = {path.name.lower(): path for path in sorted(folder.iterdir()) if path.is_file()}
    return {name: files[name + end] for name in DRAWN for end in reversed(_SUFFIXES) if name + end in files}


def read_pools(found: dict[str, Path]) -> Pools:
    """All three pools. Built-in ones take the place of those not found."""
    return {name: read_pool(found.get(name, BUILTIN / f"{name}.txt"), least) for name, least in DRAWN.items()}


def read_pool(path: Path, least: int) -> list[str]:
    """The different entries of a file with one in each row, without blanks, comments or a title."""
    rows = _rows(path)
    sizes = [
        sum(len(cell_at(row, index).strip()) for row in rows)
        for index in range(max(len(row.cells) for row in rows))
    ]
    column = sizes.index(max(sizes))
    if sum(map(bool, sizes)) > 1:
        _log.warning("%s has several columns. The one with the most text, %d, was read.", path, column + 1)
    cells = {row.number: cell_at(row, column).strip() for row in rows}
    kept = {
        n: text for n, text in cells.items() if text and text[0] != "#" and normal_name(text) not in _BLANKS
    }
    entries = list(dict.fromkeys(_below_title(kept, path)))
    if len(entries) < least:
        raise InputError(f"{path}: needs at least {least} different entries, and has {len(entries)}.")
    return entries


def _below_title(entries: dict[int, str], path: Path) -> list[str]:
    """A title is what ends at a heading, or is a few short rows above a blank one."""
    texts = list(entries.values())
    for count, number in reversed(list(enumerate(entries, 1))[:_MOST_TITLE_ROWS]):
        above, below = texts[:count], texts[count:]
        if normal_name(above[-1]) in _HEADINGS:
            return below
        if below and number + 1 not in entries and 2 * max(map(len, above)) < median(map(len, below)):
            _log.warning("%s: %r was left out, as it looks like a title.", path, " ".join(above))
            return below
    return texts


def _rows(path: Path) -> list[GridRow]:
    if path.suffix.lower() == ".xlsx":
        return max((sheet.rows for sheet in workbook_sheets(read_bytes(path), path)), key=len)
    text = without_fence(read_text(path))
    if path.suffix.lower() == ".txt":
        return [GridRow(number, [line]) for number, line in enumerate(text.split("\n"), 1)]
    if _BETWEEN_CELLS.search(_QUOTED.sub("", text)):
        return read_grid(path)
    # One column needs no separator, so people and spreadsheets leave its commas unquoted.
    return text_sheet(f"sep=\t\n{text}", path).rows
