"""What the two references share."""

from collections.abc import Iterable, Sequence

GENERATED = "Generated from the code by `python -m scripts`; change the code, not this page."


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in (headings, ["---"] * len(headings), *cells))
