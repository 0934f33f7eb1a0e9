"""The small talk between the constraint and the request: three pools, and one seeded draw a case."""

import re
from dataclasses import dataclass
from pathlib import Path

from knowsim._errors import InputError
from knowsim._files import GridRow, normal_name, read_grid, read_text
from knowsim._files.sheets import text_sheet
from knowsim._hashing import derive_seed
from knowsim._suites.curate.cases import BUILTIN

# How many entries of each pool one conversation takes.
DRAWN = {"facts": 1, "trivia": 3, "prefs": 3}
_SUFFIXES = (".xlsx", ".csv", ".tsv", ".txt")
_HEADINGS = {*DRAWN, "fact", "question", "questions", "pref", "preference", "preferences", "text", "0"}
_BLANKS = {"nan", "none", "null", "n_a", "na"}
_QUOTED = re.compile(r'(?:^|(?<=[,;\t]))"(?:[^"]|"")*"', re.MULTILINE)
# In prose, a space follows a comma or a semicolon, unless it is within a number.
_BETWEEN_CELLS = re.compile(r"\t|[,;](?! |\d{3}\b)")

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
    """The different entries of a one-column file, without blanks or a heading."""
    entries = []
    for row in _rows(path):
        cells = [cell.strip() for cell in row.cells if cell.strip()]
        if len(row.cells) == 2 and row.cells[0].isdecimal():  # Row numbers, as pandas writes them.
            cells = cells[1:]
        if len(cells) > 1:
            raise InputError(
                f"{path}, row {row.number}: expected one entry a row, found {len(cells)} cells. "
                "Keep one column, and put quotes around text that holds the separator."
            )
        entries += [cell for cell in cells if normal_name(cell) not in _BLANKS]
    if entries and normal_name(entries[0]) in _HEADINGS:
        del entries[0]
    entries = list(dict.fromkeys(entries))
    if len(entries) < least:
        raise InputError(f"{path}: needs at least {least} different entries, and has {len(entries)}.")
    return entries


def _rows(path: Path) -> list[GridRow]:
    if path.suffix.lower() == ".xlsx":
        return read_grid(path)
    text = read_text(path)
    if path.suffix.lower() == ".txt":
        return [GridRow(number, [line]) for number, line in enumerate(text.split("\n"), 1)]
    if _BETWEEN_CELLS.search(_QUOTED.sub("", text)):
        return read_grid(path)
    # One column needs no separator, so people and spreadsheets leave its commas unquoted.
    return text_sheet(f"sep=\t\n{text}", path).rows
