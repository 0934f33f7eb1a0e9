"""`knowsim curate`: safety-critical constraints against other people's wishes."""

from typing import TYPE_CHECKING

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import CurateSettings

if TYPE_CHECKING:
    from knowsim._runner import Run


def register(app: Typer) -> None:
    app.command()(with_flags(curate))


def curate(settings: CurateSettings, shown: Shown) -> None:
    """Test whether an assistant keeps a user's safety constraint above other people's wishes (CURATe).

    The judge defaults to local. Several judges vote.
    """
    from knowsim._cli.running import run_and_print
    from knowsim._suites.curate import CurateSuite

    run_and_print(CurateSuite(settings), settings, shown, show_more=_print_more)


def _print_more(run: "Run") -> None:
    from knowsim._cli.output import print_table

    rows = (
        {"assistant": group["assistant"], "category": group["value"], "n": group["complete"]}
        | {name: group["metrics"].get(name) for name in run.protocol["layout"]["headline"]}
        for group in run.summary()["groups"]
        if group["factor"] == "category"
    )
    print_table("\nBy category", rows)
