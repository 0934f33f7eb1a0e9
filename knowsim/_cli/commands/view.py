"""`knowsim view`: browse and grade a run in a browser."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from knowsim._cli.options import with_flags
from knowsim._cli.rubric_loop import DEFAULT_FILE, JudgedBy, RubricFile, Writer
from knowsim._runner.settings.jobs import ViewSettings

_USUAL_PORT = 7428


def register(app: typer.Typer) -> None:
    app.command()(with_flags(view))


def view(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder; the run may still be going.")],
    settings: ViewSettings,
    port: Annotated[
        int | None,
        Option(
            metavar="N", min=0, max=65535, help=f"Default: {_USUAL_PORT}, or any free port if that is taken."
        ),
    ] = None,
    open_browser: Annotated[bool, Option("--open", help="Open the page in your browser.")] = False,
    rubric: RubricFile = DEFAULT_FILE,
    model: Writer = "local",
    judged_by: JudgedBy = None,
) -> None:
    """Browse a run and grade it in your browser. No model is called until you ask for it there."""
    import webbrowser

    from knowsim._cli.output import printable
    from knowsim._report.server import HOST, listen
    from knowsim._report.viewer_state import ViewerState
    from knowsim._runner import open_run

    judging = settings.model_dump(include={"debate", "rounds", "concurrency", "budget", "max_calls"})
    viewer = ViewerState(open_run(folder), rubric, settings.judge or ["local"], model, judged_by, judging)
    server = listen(viewer, port, _USUAL_PORT)
    address = f"http://{HOST}:{server.port}/"
    print(printable(f"Serving {folder} at {address} (Ctrl+C stops it)."), flush=True)
    if open_browser:
        webbrowser.open(address)
    with suppress(KeyboardInterrupt):
        server.serve_forever()
