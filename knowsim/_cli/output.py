"""Tables and JSON for the terminal. Users' text is never read as markup or control codes."""

import json
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from knowsim._util.display import number
from knowsim._util.display import quoted as quoted

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPED_WIDTH = 120


def console(piped_width: int = _PIPED_WIDTH) -> Console:
    width = None if sys.stdout.isatty() else piped_width
    return Console(markup=False, highlight=False, emoji=False, width=width)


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
        return number(value)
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
