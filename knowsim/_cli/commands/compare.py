"""`knowsim compare`: which assistant is ahead, and whether that is more than noise."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from knowsim._cli import options as shared
from knowsim._util.errors import InputError

_METRIC_HELP = (
    "The metrics to test. NAME:lower or NAME:higher says which way is better. Default: the main ones."
)
_GATE_HELP = (
    "Exit with 1 if a metric is settled worse than the baseline's, or cannot be tested. "
    "The baseline is the first run, or --against."
)


def register(app: Typer) -> None:
    app.command()(compare)


def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR", help="One run, or several, earliest first.")],
    assistant: Annotated[
        list[str] | None,
        Option(
            "--assistant",
            "--assistants",
            metavar="NAME",
            help="Only this assistant; repeatable. Default: all.",
        ),
    ] = None,
    against: Annotated[
        str | None, Option(metavar="NAME", help="Compare each assistant with this one alone.")
    ] = None,
    metric: Annotated[
        list[str] | None, Option("--metric", "--metrics", metavar="A,B", help=_METRIC_HELP)
    ] = None,
    rubric: Annotated[
        str | None, Option(metavar="FILE", help="Use the verdicts under this rubric, FILE@VERSION or hash.")
    ] = None,
    judged_by: Annotated[str | None, Option(metavar="NAME", help="Use this judge's verdicts.")] = None,
    allow_differences: Annotated[
        bool, Option("--allow-differences", help="Compare runs whose simulator, rule or rubric differ.")
    ] = False,
    by: Annotated[
        str | None,
        Option(metavar="FACTOR", help="A row for each level, persona, topic, scenario or other factor."),
    ] = None,
    fail_if_worse: Annotated[bool, Option("--fail-if-worse", help=_GATE_HELP)] = False,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown, as for a pull request.")] = False,
    verbose: shared.Verbose = False,
    as_json: shared.Json = False,
) -> None:
    """Compare assistants on the cases that they share, within a run or across runs."""
    from knowsim._cli import comparison
    from knowsim._cli.output import print_json, printable
    from knowsim._report import compare as _compare

    if markdown and as_json:
        raise InputError("Choose one of --markdown and --json.")
    metrics = list(metric or ())
    while fail_if_worse and len(folders) > 1 and _names_metrics(folders[-1], folders[0]):
        metrics.insert(0, str(folders.pop()))
    found = _compare.compare(
        *folders,
        assistants=assistant,
        against=against,
        metrics=metrics,
        rubric=rubric,
        judged_by=judged_by,
        allow_differences=allow_differences,
        by=by,
        fail_if_worse=fail_if_worse,
    )
    if as_json:
        print_json(found)
    elif markdown:
        print(comparison.markdown(found))
    else:
        comparison.print_comparison(found, verbose=verbose)
    if (gate := found["gate"]) and not gate["passed"]:
        print(printable(f"error: The gate fails. {gate['failures'][0]}"), file=sys.stderr)
        raise SystemExit(1)


def _names_metrics(argument: Path, run: Path) -> bool:
    """`--fail-if-worse NAME` is natural to write, though NAME then arrives among the folders."""
    from knowsim._records import Store

    if argument.exists():
        return False
    name = str(argument).split(",")[0].split(":")[0]
    with Store(run) as store:
        return any(name in head.metrics for head in store.episodes(full=False))
