"""`knowsim fork`: ask what if."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import ForkSettings


def register(app: Typer) -> None:
    app.command()(with_flags(fork))


def fork(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    settings: ForkSettings,
    shown: Shown,
) -> None:
    """Carry a saved conversation on with another reply, assistant or belief, and compare the branches.

    --config takes the config file of the run, for its keys, prices and code.
    """
    from knowsim._cli.running import run_and_print
    from knowsim._suites.fork.api import prepare

    run_and_print(*prepare(folder, settings), shown)
