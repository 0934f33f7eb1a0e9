"""A comparison for the terminal, and in Markdown for a pull request."""

from collections.abc import Iterator
from itertools import groupby

from knowsim._cli.brief import print_brief
from knowsim._cli.output import cell, quoted
from knowsim._report.compare.api import Comparison
from knowsim._report.compare.gate import left_out
from knowsim._runner.pairs import Row
from knowsim._runner.standing import in_words
from knowsim._util.text import markdown_text

_NOTE = (
    "Differences are first minus second on shared cases, with 95% intervals that allow for topics and for "
    "multiple tests. Unsettled does not mean equal."
)


def print_comparison(found: Comparison, *, verbose: bool) -> None:
    last = found["runs"][-1]
    print_brief(
        warnings=found["warnings"],
        verdict=_verdict(found),
        tables=(
            (f"{a} against {b}", [_cells(row, found, verbose=verbose) for row in rows])
            for (a, b), rows in _by_pair(found)
        ),
        closing=[
            *_judgings(found),
            _NOTE,
            f"Next, read the conversations: knowsim view {quoted(last)}",
        ],
        verbose=verbose,
    )


def markdown(found: Comparison) -> str:
    blocks = [f"> **Warning:** {markdown_text(one)}" for one in found["warnings"]]
    blocks += map(markdown_text, _verdict(found))
    for (a, b), rows in _by_pair(found):
        lines = [["metric", a, b, "difference (95% interval)", "first is", "p", "cases"]]
        for row in rows:
            name = _metric(row, found) + (f", {row['factor']} {row['value']}" if "value" in row else "")
            lines.append(
                [
                    name,
                    cell(row["mean_a"]),
                    cell(row["mean_b"]),
                    _gap(row),
                    _word(row),
                    _p(row),
                    str(row["n"]),
                ]
            )
        head, *body = (f"| {' | '.join(map(markdown_text, line))} |" for line in lines)
        blocks.append("\n".join([head, "|---|--:|--:|--:|---|--:|--:|", *body]))
    return "\n\n".join([*blocks, *map(markdown_text, _judgings(found)), _NOTE])


def _by_pair(found: Comparison) -> Iterator[tuple[tuple[str, str], list[Row]]]:
    """Each pair's rows. Those for a factor's values follow their metric's pooled row."""
    parts = found["comparisons"] if found["by"] else []
    within = {key: list(rows) for key, rows in groupby(parts, key=lambda r: (r["a"], r["b"], r["metric"]))}
    for pair, rows in groupby(found["pooled"], key=lambda row: (row["a"], row["b"])):
        yield pair, [one for row in rows for one in (row, *within.get((*pair, row["metric"]), ()))]


def _verdict(found: Comparison) -> list[str]:
    lines = []
    if gate := found["gate"]:
        metrics = ", ".join(dict.fromkeys(row["metric"] for row in found["pooled"]))
        lines = ["The gate fails.", *gate["failures"]]
        if not gate["passed"]:
            return lines
        lines = [f"The gate passes: none of {metrics} is settled worse than the baseline's."]
    lines += [in_words(rows[0], found["units"].get(rows[0]["metric"], "")) for _, rows in _by_pair(found)]
    if found["by"] and not found["leader_depends"]:
        lines.append(f"Nothing shows that the leader depends on the {found['by']}.")
    return lines


def _judgings(found: Comparison) -> list[str]:
    said = "Judged by {judge} on {name} v{version} ({hash})."
    return list(dict.fromkeys(said.format(judge=one["judge"], **one["rubric"]) for one in found["judgings"]))


def _metric(row: Row, found: Comparison) -> str:
    return row["metric"] + (f" ({unit})" if (unit := found["units"].get(row["metric"])) else "")


def _cells(row: Row, found: Comparison, *, verbose: bool) -> dict[str, object]:
    cells: dict[str, object] = {
        "metric": f"  {row['value']}" if "value" in row else _metric(row, found),
        "first": row["mean_a"],
        "second": row["mean_b"],
        "difference": _gap(row),
        "first is": _word(row),
        "n": row["n"],
    }
    more = {"p": _p(row), "more cases needed": row["cases_to_settle"] or None, "left out": left_out(row)}
    return cells | more if verbose else cells


def _gap(row: Row) -> str:
    interval = f" ({cell(row['low'])} to {cell(row['high'])})" if row["low"] is not None else ""
    return cell(row["difference"]) + interval


def _word(row: Row) -> str:
    return row["outcome"] or row["verdict"]


def _p(row: Row) -> str:
    return cell(None) if (p := row["p_holm"]) is None else "<0.001" if p < 0.001 else f"{p:.3f}"
