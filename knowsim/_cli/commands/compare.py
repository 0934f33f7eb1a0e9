"""`knowsim compare`: which assistant is ahead, and whether that is more than noise."""

from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from knowsim._cli import options as shared

_NOTE = (
    "Differences are first minus second, on shared cases. Intervals (95%) and p-values are clustered,\n"
    "and corrected for all the rows above. Unsettled does not mean equal."
)


def register(app: Typer) -> None:
    app.command()(compare)


def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="One run, or several, earliest first.")],
    assistant: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this assistant; repeatable. Default: all.")
    ] = None,
    against: Annotated[
        str | None, Option(metavar="NAME", help="Compare each assistant with this one alone.")
    ] = None,
    metric: Annotated[
        list[str] | None, Option(metavar="A,B", help="The metrics to test. Default: the suite's main ones.")
    ] = None,
    rubric: Annotated[
        str | None, Option(metavar="FILE", help="Use the verdicts under this rubric, FILE@VERSION or hash.")
    ] = None,
    judged_by: Annotated[str | None, Option(metavar="NAME", help="Use this judge's verdicts.")] = None,
    allow_differences: Annotated[
        bool, Option("--allow-differences", help="Compare runs whose simulator, rule or rubric differ.")
    ] = False,
    as_json: shared.Json = False,
) -> None:
    """Compare assistants on the cases that they share, within a run or across runs."""
    from knowsim._cli.output import print_json, print_table, printable
    from knowsim._report import compare as _compare

    found = _compare.compare(
        *folders,
        assistants=assistant,
        against=against,
        metrics=metric,
        rubric=rubric,
        judged_by=judged_by,
        allow_differences=allow_differences,
    )
    if as_json:
        return print_json(found)
    for (a, b), rows in groupby(found["comparisons"], key=lambda row: (row["a"], row["b"])):
        print_table(f"{a} against {b}", map(_shown, rows))
    judgings = dict.fromkeys(
        "Judged by {judge} on {name} v{version} ({hash}).".format(judge=one["judge"], **one["rubric"])
        for one in found["judgings"]
    )
    print(printable("\n".join([*judgings, _NOTE, *(f"Warning: {warning}" for warning in found["warnings"])])))


def _shown(row: dict[str, Any]) -> dict[str, Any]:
    p_holm, more = row["p_holm"], row["cases_to_settle"]
    left_out = [f"{count} {why.replace('_', ' ')}" for why, count in row["left_out"].items() if count]
    return {
        "metric": row["metric"],
        "first": row["mean_a"],
        "second": row["mean_b"],
        "difference": {"mean": row["difference"], "low": row["low"], "high": row["high"]},
        "p": None if p_holm is None else "<0.001" if p_holm < 0.001 else f"{p_holm:.3f}",
        "first is": row["verdict"] + f": needs about {more} more cases" * bool(more),
        "cases": row["n"],
    } | ({"left out": ", ".join(left_out)} if left_out else {})
