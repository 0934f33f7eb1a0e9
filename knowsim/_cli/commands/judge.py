"""`knowsim judge`: score a saved run or transcripts."""

from pathlib import Path
from typing import Annotated

import typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import JudgeSettings


def register(app: typer.Typer) -> None:
    app.command()(with_flags(judge))


def judge(
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE", help="A run folder, or files of transcripts.")
    ],
    settings: JudgeSettings,
    shown: Shown,
) -> None:
    """Score a saved run or your own transcripts, with no new simulation. The default judge is local."""
    from knowsim._cli.running import run_and_print
    from knowsim._suites.judge import plan
    from knowsim._util.errors import RunStopped
    from knowsim._util.sync import run_sync

    suite, planned = run_sync(plan(sources, settings))
    summary = run_and_print(suite, planned, shown)
    if (
        not settings.dry_run
        and summary["episodes"].get("unscored")
        and all(mean is None for mean in summary["metrics"].values())
    ):
        raise RunStopped("The judge gave no score at all. The warnings say why.")
