"""`knowsim fit`: personas from real conversations."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import FitSettings


def register(app: Typer) -> None:
    app.command()(with_flags(fit))


def fit(
    transcripts: Annotated[
        list[Path], Argument(help="Chat JSON Lines, CSV, or HALIE's or SimulatorArena's files.")
    ],
    settings: FitSettings,
    shown: Shown,
) -> None:
    """Fit personas to real people's conversations, and measure how close they come."""
    from knowsim._cli.output import print_json
    from knowsim._cli.running import run_and_print
    from knowsim._suites.fit import prepare_fit

    suite = prepare_fit(transcripts, settings)
    if not settings.dry_run:
        print(f"Wrote {settings.save}. Use it: knowsim run --personas {settings.save}", file=sys.stderr)
    if suite:
        run_and_print(suite, settings, shown)
    elif shown.as_json:
        print_json({"episodes": {"complete": 0, "failed": 0}, "calls": 0, "metrics": {}, "distance": None})
