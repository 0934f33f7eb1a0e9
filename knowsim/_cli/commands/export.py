"""`knowsim export`: a run's contents in other formats."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from knowsim._errors import unknown_name


def register(app: Typer) -> None:
    app.command()(export)


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    form: Annotated[str, Option("--format", metavar="NAME", help="episodes: JSON Lines.")] = "episodes",
) -> None:
    """Print a run's episodes."""
    from knowsim._runner import Run

    if form != "episodes":
        raise unknown_name("format", form, ["episodes"])
    for episode in Run(folder).episodes():
        print(json.dumps(episode.model_dump()))
