"""`knowsim report`: a run as one HTML page."""

from pathlib import Path
from typing import Annotated

import typer

from knowsim._cli import options


def register(app: typer.Typer) -> None:
    app.command()(report)


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    html: Annotated[
        Path | None,
        typer.Option("--html", metavar="FILE", help="The page to write. Default: DIR/report.html."),
    ] = None,
    figures: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Also save figures as PDF and PNG, and the table as LaTeX and Markdown."
        ),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a run's results and conversations as one page that works offline."""
    from knowsim._cli.output import print_json, printable
    from knowsim._report.figures.saving import save_figures
    from knowsim._report.report import build_report
    from knowsim._runner import open_run

    run = open_run(folder)
    saved = save_figures(run, figures.expanduser()) if figures else []
    written = build_report(run, html or run.folder / "report.html")
    if as_json:
        return print_json({**written, "figures": list(map(str, saved))})
    kept, left_out = written["conversations"], written["left_out"]
    print(printable(f"Wrote {written['path']} ({written['bytes'] / 1e6:.1f} MB; conversations: {kept:,})."))
    if saved:
        print(printable(f"Wrote {', '.join(path.name for path in saved)} in {figures}."))
    if left_out:
        print(f"It leaves out {left_out:,} more to stay small. Its figures cover them all.")
