"""`knowsim diagnose`: the recurring failures of a run or of chat logs."""

from pathlib import Path
from typing import Annotated

import typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import DiagnoseSettings


def register(app: typer.Typer) -> None:
    app.command()(with_flags(diagnose))


def diagnose(
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE", help="A run folder, files of chat logs, or both.")
    ],
    settings: DiagnoseSettings,
    shown: Shown,
) -> None:
    """Rank the recurring failures in a run or in real chat logs, each with a change to try."""
    from knowsim._cli.diagnosis import print_diagnosis
    from knowsim._cli.running import run_and_print
    from knowsim._suites.diagnose.api import Plan

    plan = Plan(sources, settings)
    where = settings.but(out=plan.saved or settings.out)
    run_and_print(
        plan, where, shown, show=print_diagnosis, start=lambda _, s: plan.start(where.but(out=s.out))
    )
