"""Tables and JSON for the terminal. Users' text is never read as markup or control codes."""

import json
import math
import os
import re
import shlex
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from subprocess import list2cmdline
from typing import Any

from rich import box
from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.table import Table

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPED_WIDTH, _NARROW = 120, 80
# A summary has 45 lines of a narrow terminal, of which some are kept for the error that may follow it.
_SCREEN_LINES, _VERDICT_LINES, _FEWEST_WARNING_LINES = 38, 8, 5


def console(piped_width: int = _PIPED_WIDTH) -> Console:
    width = None if sys.stdout.isatty() else piped_width
    return Console(markup=False, highlight=False, emoji=False, width=width)


def brief_console() -> Console:
    """A summary that is piped to a log is read in narrow windows too."""
    return console(_NARROW)


def printable(text: object) -> str:
    return _CONTROL_CODES.sub("", str(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def cell(value: Any) -> str:
    """A number, text, or an estimate with its interval. What is missing is a dash, never zero."""
    if isinstance(value, Mapping) and "mean" in value:
        interval = f"\n{cell(value['low'])} to {cell(value['high'])}" if value.get("low") is not None else ""
        return cell(value["mean"]) + interval
    if isinstance(value, float):
        return f"{value:.2f}"
    return "–" if value is None else printable(value)


def table_text(title: str, rows: Iterable[Mapping[str, Any]], screen: Console | None = None) -> str:
    """The table under its title, with a blank line after it. Nothing, if there are no rows."""
    if not (rows := list(rows)):
        return ""
    names = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 1))
    for name in names:
        # Where the first heading is empty, the others are users' names, to be shown as they are.
        heading = printable(name) if "" in names else printable(name).replace("_", " ")
        if any(isinstance(row.get(name), str) for row in rows):
            table.add_column(heading, overflow="fold")
        else:
            # Headings wrap, so that figures and names need not.
            lines = [line for row in rows for line in cell(row.get(name)).splitlines()]
            width = max(map(len, [*heading.split(), *lines]))
            table.add_column("\n".join(textwrap.wrap(heading, width)), justify="right", overflow="fold")
    for row in rows:
        table.add_row(*(cell(row.get(name)) for name in names))
    screen = screen or console()
    with screen.capture() as captured:
        screen.print(printable(title), style="bold")
        screen.print(table)
    return captured.get() + "\n"


def print_table(title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    print(table_text(title, rows), end="")


def usage_rows(usage: Iterable[Mapping[str, Any]]) -> list[dict[str, object]]:
    usage = list(usage)
    if not any(row.get("cached") for row in usage):
        usage = [{name: value for name, value in row.items() if name != "cached"} for row in usage]
    return [{**row, "cost": None if row["cost"] is None else f"${row['cost']:.4f}"} for row in usage]


def print_usage(usage: Iterable[Mapping[str, Any]], title: str = "Usage") -> None:
    print_table(title, usage_rows(usage))


def quoted(path: object) -> str:
    """A path as it must be typed in a command."""
    return list2cmdline([str(path)]) if os.name == "nt" else shlex.quote(str(path))


def print_brief(
    *,
    warnings: Sequence[str],
    verdict: Sequence[str],
    table: str,
    closing: Sequence[str],
    verbose: bool = False,
) -> None:
    """Every command's result, in one order. Unless `verbose`, it is cut to fit one screen."""
    warned, said, closed = (
        [printable(line) for line in lines if line]
        for lines in ([f"Warning: {w}" for w in warnings], verdict, closing)
    )
    if not verbose:
        said = _fitted(said, _VERDICT_LINES, "lines")
        room = _SCREEN_LINES - _height([*said, *closed]) - table.count("\n") - 2
        warned = _fitted([_clipped(line) for line in warned], max(room, _FEWEST_WARNING_LINES), "warnings")
    for block in filter(None, (warned, said)):
        print("\n".join(block), end="\n\n")
    print(table + "\n".join(closed))


def _height(texts: Iterable[str]) -> int:
    return sum(max(1, math.ceil(cell_len(line) / _NARROW)) for text in texts for line in text.split("\n"))


def _clipped(text: str) -> str:
    text = " ".join(text.split())
    return text if cell_len(text) <= 4 * _NARROW else set_cell_size(text, 4 * _NARROW - 1) + "…"


def _fitted(texts: list[str], lines: int, kind: str) -> list[str]:
    if len(texts) < 2 or _height(texts) <= lines:
        return texts
    kept = max(1, sum(height < lines for height in accumulate(_height([text]) for text in texts)))
    return [*texts[:kept], f"{len(texts) - kept} more {kind}: add --verbose."]
