"""Every command's result in one order, on one screen: warnings, the verdict, a table and what to do next."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from rich.cells import cell_len, set_cell_size

from knowsim._cli.output import console, printable, table_text

_NARROW = 80
# Of a screen's 45 lines, some are kept for the progress before a summary and the error after it.
_LINES, _VERDICT_LINES, _WARNING_LINES, _LONGEST_WARNING, _SMALLEST_TABLE = 38, 8, 9, 4, 8

Rows = Sequence[Mapping[str, object]]
Titled = tuple[str, Rows]


def print_brief(
    *,
    warnings: Sequence[str],
    verdict: Sequence[str],
    tables: Iterable[Titled],
    closing: Sequence[str],
    verbose: bool,
) -> None:
    """Unless `verbose`, each part is cut from its end to fit, and says so."""
    warned, said, closed = (
        [printable(line) for line in lines if line]
        for lines in ([f"Warning: {w}" for w in warnings], verdict, closing)
    )
    tables = [table for table in tables if table[1]]
    if verbose:
        shown = "".join(table_text(*table) for table in tables)
    else:
        warned, said = list(map(_clipped, warned)), _fitted(said, _VERDICT_LINES, "line")
        room = _LINES - _height([*said, *closed]) - 2
        share = (room - min(_height(warned), _WARNING_LINES)) // max(len(tables), 1)
        shown = "".join(_fitted_table(*table, max(share, _SMALLEST_TABLE)) for table in tables)
        warned = _fitted(warned, max(room - shown.count("\n"), _WARNING_LINES), "warning")
    for block in filter(None, (warned, said)):
        print("\n".join(block), end="\n\n")
    print(shown + "\n".join(closed))


def _height(texts: Iterable[str]) -> int:
    return sum(max(1, math.ceil(cell_len(line) / _NARROW)) for text in texts for line in text.split("\n"))


def _clipped(text: str) -> str:
    text, most = " ".join(text.split()), _LONGEST_WARNING * _NARROW
    return text if cell_len(text) <= most else set_cell_size(text, most - 1) + "…"


def _fitted(texts: list[str], lines: int, kind: str) -> list[str]:
    if len(texts) < 2 or _height(texts) <= lines:
        return texts
    kept = max(1, sum(height < lines for height in accumulate(_height([text]) for text in texts)))
    return [*texts[:kept], _more(len(texts) - kept, kind)]


def _more(count: int, kind: str) -> str:
    return f"{count} more {kind}{'s' * (count > 1)}: add --verbose."


def _fitted_table(title: str, rows: Rows, lines: int) -> str:
    # A summary that is piped to a log is read in narrow windows too.
    screen, text = console(_NARROW), ""
    for kept in range(min(len(rows), lines), 0, -1):
        text = table_text(title, rows[:kept], screen)
        if kept < len(rows):
            text = f"{text[:-1]}{_more(len(rows) - kept, 'row')}\n\n"
        if text.count("\n") <= lines:
            break
    return text
