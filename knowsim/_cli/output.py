"""Tables and JSON for the terminal. Users' text is never read as markup or control codes."""

import json
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

_CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PIPED_WIDTH = 120


def console() -> Console:
    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    return Console(markup=False, highlight=False, emoji=False, width=width)


def printable(text: object) -> str:
    return _CONTROL_CODES.sub("", str(text))


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))


def cell(value: Any) -> str:
    """A number, text, or an estimate with its interval. What is missing is a dash, never zero."""
    if isinstance(value, Mapping) and "mean" in value:
        interval = f"\n{cell(value['low'])} to {cell(value['high'])}" if value.get("low") is not None else ""
        return cell(value["mean"]) + (f" (n={value['only']})" if "only" in value else "") + interval
    if isinstance(value, float):
        return f"{value:.2f}"
    return "–" if value is None else printable(value)


def print_table(title: str, rows: Iterable[Mapping[str, Any]]) -> None:
    rows = list(rows)
    names = list(dict.fromkeys(name for row in rows for name in row))
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, padding=(0, 1))
    for name in names:
        heading = printable(name).replace("_", " ")
        if any(isinstance(row.get(name), str) for row in rows):
            table.add_column(heading, overflow="fold")
        else:
            # Headings wrap, so that figures and names need not.
            lines = [line for row in rows for line in cell(row.get(name)).splitlines()]
            width = max(map(len, [*heading.split(), *lines]))
            table.add_column("\n".join(textwrap.wrap(heading, width)), justify="right", overflow="fold")
    for row in rows:
        table.add_row(*(cell(row.get(name)) for name in names))
    if rows:
        console().print(printable(title), style="bold")
        console().print(table)


def print_summary(summary: Mapping[str, Any], layout: Mapping[str, Any]) -> None:
    factor = next(iter(layout.get("group_by", ())), None)
    groups = [group for group in summary["groups"] if group["factor"] == factor] or summary["assistants"]
    _print_metrics(
        "Results (95% intervals, where there are enough clusters)", groups, layout.get("headline", ())
    )
    for title, names in layout.get("tables", {}).items():
        _print_metrics(title, groups, names)
    for table in summary.get("tables", ()):
        print_table(table["title"], table["rows"])
    print_usage(summary["usage"])
    counts = summary["episodes"]
    lines = [
        ", ".join(f"{counts[name]} {name}" for name in ("complete", "failed", "unscored", "pending")) + "."
    ]
    lines += [f"Failed ({count}): {error}" for error, count in summary["failures"].items()]
    lines += [
        f"Unscored ({count}), and left out of its mean: {name}" for name, count in summary["unscored"].items()
    ]
    lines += [f"Note ({count} calls): {note}" for note, count in summary["notes"].items()]
    lines += [f"Warning: {warning}" for warning in summary.get("warnings", ())]
    lines += [
        summary["indicative"],
        f"Saved in {summary['folder']}. Browse it: knowsim view {summary['folder']}",
    ]
    print(printable("\n".join(filter(None, lines))))


def print_usage(usage: Iterable[Mapping[str, Any]], title: str = "Usage") -> None:
    usage = list(usage)
    if not any(row.get("cached") for row in usage):
        usage = [{name: value for name, value in row.items() if name != "cached"} for row in usage]
    print_table(
        title, ({**row, "cost": None if row["cost"] is None else f"${row['cost']:.4f}"} for row in usage)
    )


def _print_metrics(title: str, groups: Sequence[Mapping[str, Any]], names: Sequence[str]) -> None:
    present = [name for name in names if any(group["metrics"].get(name) for group in groups)]
    rows = (
        {"assistant": group["assistant"]}
        | ({group["factor"]: group["value"]} if "factor" in group else {})
        | {"n": group["complete"]}
        | ({"failed": group["failed"]} if any(one["failed"] for one in groups) else {})
        | {name: _with_count(group["metrics"].get(name), group["complete"]) for name in present}
        for group in groups
        if group["failed"] or any(group["metrics"].get(name) for name in present)
    )
    if present:
        print_table(title, rows)


def _with_count(estimate: Mapping[str, Any] | None, episodes: int) -> Mapping[str, Any] | None:
    """A mean of fewer episodes than its row has must say so."""
    if estimate and estimate.get("n", episodes) < episodes:
        return {**estimate, "only": estimate["n"]}
    return estimate
