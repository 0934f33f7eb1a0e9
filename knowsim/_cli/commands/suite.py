"""`knowsim suite`: run a suite of your own."""

from typing import Annotated

from typer import Argument, Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import SuiteSettings


def register(app: Typer) -> None:
    app.command()(with_flags(suite))


def suite(
    source: Annotated[str, Argument(metavar="SUITE", help="FILE.py, FILE.py:NAME or an installed suite.")],
    settings: SuiteSettings,
    shown: Shown,
) -> None:
    """Run your own cases, graph and metrics."""
    from knowsim._cli.running import run_and_print
    from knowsim._suites.custom.suite import CustomSuite

    run_and_print(CustomSuite(source, settings), settings, shown)
