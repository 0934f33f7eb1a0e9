"""`knowsim check`: can this set-up rank assistants?"""

import sys

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import CheckSettings


def register(app: Typer) -> None:
    app.command()(with_flags(check))


def check(settings: CheckSettings, shown: Shown) -> None:
    """Run assistants whose order is known through a simulator, analyst and judge."""
    from knowsim._cli.running import run_and_print
    from knowsim._report.answers import check_result
    from knowsim._suites.check import check_suite

    suite = check_suite(settings)
    summary = run_and_print(suite, suite.experiment, shown)
    if settings.dry_run:
        return
    if failed := [one["name"] for one in summary["checks"] if one["passed"] is False]:
        print(
            f"error: This set-up cannot be trusted to rank assistants. Failed: {', '.join(failed)}.",
            file=sys.stderr,
        )
        raise SystemExit(1)
    if shown.as_json:
        print(check_result(summary).verdict, file=sys.stderr)
