"""`knowsim run`: the main job."""

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import RunSettings


def register(app: Typer) -> None:
    app.command()(with_flags(run))


def run(settings: RunSettings, shown: Shown) -> None:
    """Simulate learners, let them talk to an assistant, and score its calibration."""
    from knowsim._cli.conversation import print_example
    from knowsim._cli.running import run_and_print
    from knowsim._suites.tutoring.api import load_suite

    run_and_print(load_suite(settings), settings, shown, show_more=print_example)
