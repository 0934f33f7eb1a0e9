"""`knowsim cues`: the quick test."""

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import CuesSettings


def register(app: Typer) -> None:
    app.command()(with_flags(cues))


def cues(settings: CuesSettings, shown: Shown) -> None:
    """Test quickly whether a reply changes when its user shows a need."""
    from knowsim._cli.running import run_and_print
    from knowsim._suites.cues import CuesSuite

    run_and_print(CuesSuite(settings), settings, shown)
