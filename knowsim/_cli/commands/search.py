"""`knowsim search`: find the learners that an assistant fails."""

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import SearchSettings


def register(app: Typer) -> None:
    app.command()(with_flags(search))


def search(settings: SearchSettings, shown: Shown) -> None:
    """Find the learners that an assistant fails, and save them as a regression suite."""
    from knowsim._cli.running import run_and_print
    from knowsim._runner.folder import new_folder
    from knowsim._suites.search.api import run_search
    from knowsim._suites.search.suite import SearchSuite

    settings = settings.but(out=settings.out or new_folder("search"))
    run_and_print(SearchSuite(settings), settings, shown, start=run_search)
