"""`knowsim agree`: compare a judge with people."""

import re
from pathlib import Path
from typing import Annotated

import typer

from knowsim._cli.options import Json, Verbose
from knowsim._util.errors import InputError


def register(app: typer.Typer) -> None:
    app.command()(agree)


def _text(*names: str, metavar: str = "NAME", help: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=metavar, help=help)


def agree(
    source: Annotated[Path, typer.Argument(help="A table (CSV, TSV, xlsx or JSON Lines), or a run folder.")],
    judge_column: Annotated[
        str | None, _text("--judge-column", "--criterion", help="The judge's column, or a run's criterion.")
    ] = None,
    human_column: Annotated[
        str | None, _text(help="People's column, or a label imported with a run.")
    ] = None,
    mapping: Annotated[
        str | None, _text("--map", metavar="A=1,B=0,C=", help="Read labels as numbers, or leave them out.")
    ] = None,
    scale: Annotated[
        str | None, _text(metavar="LOW,HIGH", help="Table: the scale that labels must be on.")
    ] = None,
    pass_mark: Annotated[int | None, _text(metavar="N", help="Table: the lowest passing score.")] = None,
    cluster_column: Annotated[str | None, _text(help="Table: groups rows that are not independent.")] = None,
    columns: Annotated[
        str | None, _text(metavar="ROLE=NAME,...", help="Columns by role: judge, human, cluster and id.")
    ] = None,
    labels: Annotated[Path | None, _text(metavar="FILE", help="Run: people's labels by episode id.")] = None,
    rubric: Annotated[
        str | None, _text(metavar="FILE", help="Run: the rubric, FILE@VERSION or a hash.")
    ] = None,
    judged_by: Annotated[str | None, _text(help="Run: the judge, if there are several.")] = None,
    verbose: Verbose = False,
    as_json: Json = False,
) -> None:
    """Compare a judge's scores with people's labels."""
    from knowsim._cli.grading import print_agreement, show
    from knowsim._grading import agreeing

    report = agreeing.agree(
        source,
        judge_column=judge_column,
        human_column=human_column,
        cluster_column=cluster_column,
        scale=None if scale is None else _ends(scale),
        pass_mark=pass_mark,
        mapping=mapping,
        labels=labels,
        rubric=rubric,
        judged_by=judged_by,
        columns=columns,
    )
    show(report, as_json, lambda found: print_agreement(found, verbose=verbose))


def _ends(scale: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"\s*(-?[0-9]{1,6})\s*(?:,|-|\.\.|to)\s*(-?[0-9]{1,6})\s*", scale)):
        raise InputError(f"--scale should be two whole numbers, such as 1,5, not {scale!r}.")
    return int(found[1]), int(found[2])
