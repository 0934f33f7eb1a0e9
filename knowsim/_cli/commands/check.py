"""`knowsim check`: can this set-up rank assistants?"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from knowsim._cli import options as shared


def register(app: Typer) -> None:
    app.command()(check)


def check(
    user: Annotated[
        str | None, Option(metavar="SPEC", help="The simulated user's model. Default: fixed lines.")
    ] = None,
    analyst: Annotated[
        str | None, Option(metavar="SPEC", help="Default: the user's model, or the controls' own labels.")
    ] = None,
    judge: shared.Judges = None,
    debate: shared.Debate = None,
    rubric: shared.Rubric = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled conversations to compare the analyst with.")
    ] = None,
    topics: shared.Topics = None,
    levels: shared.Levels = None,
    personas: shared.Personas = None,
    repeats: shared.Repeats = None,
    turns: Annotated[int | None, Option(metavar="N", min=1, help="The turn cap.")] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Check this experiment's set-up.")] = None,
    seed: shared.Seed = None,
    out: shared.Out = None,
    concurrency: shared.Concurrency = None,
    budget: shared.Budget = None,
    max_calls: shared.MaxCalls = None,
    dry_run: shared.DryRun = False,
    as_json: shared.Json = False,
) -> None:
    """Run assistants whose order is known through a simulator, analyst and judge."""
    given = shared.given_flags(locals(), without=("labels", "config", "dry_run", "as_json"))
    from knowsim._cli.running import run_and_print
    from knowsim._suites.check import check_suite

    suite = check_suite(config, labels, given)
    summary = run_and_print(suite, suite.experiment.options(), as_json=as_json, dry_run=dry_run)
    if dry_run or suite.experiment.dry_run:
        return
    if failed := [one["name"] for one in summary["checks"] if one["passed"] is False]:
        print(
            f"error: This set-up cannot be trusted to rank assistants. Failed: {', '.join(failed)}.",
            file=sys.stderr,
        )
        raise SystemExit(1)
    scripted = "" if suite.models() else " No model took part: name yours with --user, --analyst and --judge."
    print(
        f"This set-up ranks the controls as it should.{scripted}", file=sys.stderr if as_json else sys.stdout
    )
