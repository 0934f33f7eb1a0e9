"""`knowsim improve`: a better system prompt."""

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import ImproveSettings


def register(app: Typer) -> None:
    app.command()(with_flags(improve))


def improve(settings: ImproveSettings, shown: Shown) -> None:
    """Search for a better system prompt, and test it on held-out topics."""
    from knowsim._cli.running import run_and_print
    from knowsim._runner.folder import new_folder
    from knowsim._suites.improve.api import run_improve
    from knowsim._suites.improve.suites import SearchSuite

    settings = settings.but(out=settings.out or new_folder("improve"))
    run_and_print(SearchSuite(settings), settings, shown, start=run_improve)
