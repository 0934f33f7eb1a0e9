"""`knowsim view`: browse and grade a run in a browser."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from knowsim._cli.options import with_flags
from knowsim._cli.rubric_loop import DEFAULT_FILE, JudgedBy, RubricFile, Writer
from knowsim._runner.settings.jobs import ViewSettings
from knowsim._util.errors import InputError

_USUAL_PORT = 7428
# At a terminal there is no limit, as a run may first have to download a model.
_WAIT_SECONDS, _POLL_SECONDS = 30, 0.1


def register(app: typer.Typer) -> None:
    app.command()(with_flags(view))


def view(
    settings: ViewSettings,
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="A run folder; the run may be starting or going.")
    ] = None,
    example: Annotated[bool, Option("--example", help="Open a copy of the recorded example run.")] = False,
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
    from knowsim._report.example import example_run
    from knowsim._report.server import HOST, listen
    from knowsim._report.viewer_state import ViewerState
    from knowsim._runner import open_run

    if example == (folder is not None):
        raise InputError("Give a run folder or --example, and not both.")
    if folder is None:
        folder = example_run().folder
        print(
            "This copy of the example, and any grade that you give it, goes when you stop.", file=sys.stderr
        )
    _wait_for_run(folder)
    judging = settings.model_dump(include={"debate", "rounds", "concurrency", "budget", "max_calls"})
    viewer = ViewerState(open_run(folder), rubric, settings.judge or ["local"], model, judged_by, judging)
    server = listen(viewer, port, _USUAL_PORT)
    address = f"http://{HOST}:{server.port}/"
    print(printable(f"Serving {folder} at {address} (Ctrl+C stops it)."), flush=True)
    if open_browser:
        webbrowser.open(address)
    with suppress(KeyboardInterrupt):
        server.serve_forever()


def _wait_for_run(folder: Path) -> None:
    """A run makes its folder only once its models are ready. What can never become one is not waited for."""
    from knowsim._cli.output import printable
    from knowsim._records import Store
    from knowsim._runner.folder import is_locked

    def is_starting() -> bool:
        with suppress(InputError), Store(folder) as store:
            return store.get("protocol", "run") is None and is_locked(store.folder)
        if not (path := folder.expanduser()).is_dir():
            return not path.exists()
        return is_locked(path) or not any(path.iterdir())

    if is_starting():
        print(printable(f"Waiting for a run to start in {folder} (Ctrl+C stops it)."), file=sys.stderr)
    deadline = time.monotonic() + _WAIT_SECONDS
    while is_starting() and (sys.stderr.isatty() or time.monotonic() < deadline):
        time.sleep(_POLL_SECONDS)
