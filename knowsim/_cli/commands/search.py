"""`knowsim search`: find the learners that an assistant fails."""

from typing import TYPE_CHECKING

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import SearchSettings

if TYPE_CHECKING:
    from knowsim._runner import Run


def register(app: Typer) -> None:
    app.command()(with_flags(search))


def search(settings: SearchSettings, shown: Shown) -> None:
    """Find the learners that an assistant fails, and save them as a regression suite."""
    from knowsim._cli.running import run_and_print
    from knowsim._runner.folder import new_folder
    from knowsim._suites.search.api import run_search
    from knowsim._suites.search.suite import SearchSuite

    settings = settings.but(out=settings.out or new_folder("search"))
    run_and_print(SearchSuite(settings), settings, shown, show_more=_print_next_steps, start=run_search)


def _print_next_steps(run: "Run") -> None:
    from knowsim._cli.output import printable

    summary = run.summary()
    found = summary["search"]
    if name := found["regressions"]:
        line = f"Play the findings again: knowsim run --config {run.folder / name} --assistant SPEC"
    elif summary["stopped"]:
        return
    else:
        line = f"No weakness was confirmed in the {found['explored']} cases explored."
    print(printable(line))
