"""`knowsim audit`: test a judge for order, length and polish bias."""

from pathlib import Path
from typing import Annotated

import typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import AuditSettings
from knowsim._util.errors import RunStopped


def register(app: typer.Typer) -> None:
    app.command()(with_flags(audit))


def audit(
    source: Annotated[Path, typer.Argument(help="A run folder, or a file of transcripts.")],
    settings: AuditSettings,
    shown: Shown,
) -> None:
    """Test a judge for order, length and polish bias."""
    from knowsim._cli.grading import print_audit, show
    from knowsim._cli.running import print_estimate
    from knowsim._grading.auditing import run_audit
    from knowsim._runner.folder import new_folder
    from knowsim._util.sync import run_sync

    out = settings.out or new_folder("audit")
    resume = f"Run the same command with --out {out} to go on."
    try:
        report = run_sync(run_audit(source, settings.but(out=out)))
    except KeyboardInterrupt:
        raise RunStopped(f"Interrupted. {resume}") from None
    if settings.dry_run:
        return show(report, shown.as_json, print_estimate)
    show(report, shown.as_json, lambda found: print_audit(found, verbose=shown.verbose))
    if report["problem"]:
        raise RunStopped(f"{report['problem'].rstrip('.')}. {resume}")
