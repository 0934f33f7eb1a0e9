"""`knowsim export`: a run's contents in other formats."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from knowsim._errors import InputError, unknown_name


def register(app: Typer) -> None:
    app.command()(export)


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    form: Annotated[
        str, Option("--format", metavar="NAME", help="episodes, rewards, sft or preferences: JSON Lines.")
    ] = "episodes",
    top: Annotated[
        float | None, Option(metavar="SHARE", help="For sft: the share of conversations kept. Default: 0.25.")
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="GAP", help="For preferences: the gap in reward to exceed. Default: 0.")
    ] = None,
) -> None:
    """Print a run's episodes, or training data made from them."""
    from knowsim._runner import Run
    from knowsim._training import best_conversations, preference_pairs, rewarded_turns

    formats: dict[str, Any] = {
        "episodes": lambda run: (episode.model_dump() for episode in run.episodes()),
        "rewards": rewarded_turns,
        "sft": best_conversations,
        "preferences": preference_pairs,
    }
    if form not in formats:
        raise unknown_name("format", form, formats)
    options = {name: value for name, value in (("top", top), ("margin", margin)) if value is not None}
    for name, owner in (("top", "sft"), ("margin", "preferences")):
        if name in options and form != owner:
            raise InputError(f"--{name} is for --format {owner}.")
    for record in formats[form](Run(folder), **options):
        print(json.dumps(record))
