"""`knowsim init`: a folder of graphs and personas to edit."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Typer

from knowsim._cli import options as shared

_FIRST_RUN = (
    "knowsim run --graph graphs/reading_budget.py --personas personas/hesitant.yaml,personas/hurried.py "
    "--topics seasons --assistant control:ideal --user control:scripted"
)


def register(app: Typer) -> None:
    app.command()(init)


def init(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put the workspace.")] = Path(),
    as_json: shared.Json = False,
) -> None:
    """Start a workspace with graphs and personas to edit. No file is overwritten."""
    from knowsim._cli.output import print_json, printable
    from knowsim._cli.scaffold import PROJECT, requirement, scaffold

    folder = folder.expanduser()
    done = scaffold(folder)
    if as_json:
        return print_json(done)
    lines = [f"{what:8}{folder / name}" for what, names in done.items() for name in names]
    if PROJECT in done["kept"]:
        lines += ["", f"LangGraph's tools need this among the dependencies in {PROJECT}: {requirement()}"]
    lines += ["", "Try it with scripted roles, which need no model:", ""]
    lines += [f"  cd {shlex.quote(str(folder))}"] * (folder != Path())
    lines += [f"  {_FIRST_RUN}", "", "Then name your own --assistant and --user."]
    print(printable("\n".join(lines)))
