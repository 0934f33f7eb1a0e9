"""`knowsim iqa`: interactive question answering."""

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import IqaSettings


def register(app: Typer) -> None:
    app.command()(with_flags(iqa))


def iqa(settings: IqaSettings, shown: Shown) -> None:
    """Let an agent question an assistant, give its own answer, and rate the help (IQA-Eval)."""
    from knowsim._cli.running import run_and_print
    from knowsim._suites.iqa.api import suite_for

    run_and_print(suite_for(settings), settings, shown)
