"""`knowsim audit`: test a judge for order, length and polish bias."""

from pathlib import Path
from typing import Annotated

import typer

from knowsim._cli.options import Budget, Concurrency, Debate, DryRun, Json, Judges, MaxCalls, Out, Seed
from knowsim._util.errors import RunStopped


def register(app: typer.Typer) -> None:
    app.command()(audit)


def audit(
    source: Annotated[Path, typer.Argument(help="A run folder, or a file of transcripts.")],
    judges: Judges = None,
    rubric: Annotated[
        str | None, typer.Option(metavar="FILE", help="A rubric's file or name. Default: the run's own.")
    ] = None,
    debate: Debate = None,
    tests: Annotated[str, typer.Option(metavar="A,B", help="Which tests to run.")] = "order,length,polish",
    limit: Annotated[int, typer.Option(metavar="N", help="How many episodes, and pairs, to sample.")] = 40,
    seed: Seed = None,
    out: Out = None,
    concurrency: Concurrency = None,
    budget: Budget = None,
    max_calls: MaxCalls = None,
    dry_run: DryRun = False,
    as_json: Json = False,
) -> None:
    """Test a judge for order, length and polish bias."""
    from knowsim._cli.grading import print_audit, show
    from knowsim._cli.running import print_estimate
    from knowsim._grading import auditing
    from knowsim._runner.folder import new_folder

    out = out or new_folder("audit")
    resume = f"Run the same command with --out {out} to go on."
    try:
        report = auditing.audit(
            source,
            judges or "local",
            rubric=rubric,
            debate=debate,
            tests=tests.lower().replace(",", " ").split(),
            limit=limit,
            seed=seed or 0,
            out=out,
            concurrency=concurrency,
            budget=budget,
            max_calls=max_calls,
            dry_run=dry_run,
        )
    except KeyboardInterrupt:
        raise RunStopped(f"Interrupted. {resume}") from None
    if dry_run:
        return show(report, as_json, print_estimate)
    show(report, as_json, print_audit)
    if report["problem"]:
        raise RunStopped(f"{report['problem'].rstrip('.')}. {resume}")
