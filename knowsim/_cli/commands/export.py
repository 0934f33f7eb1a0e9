"""`knowsim export`: a run's contents in other formats."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from knowsim._util.errors import InputError, unknown_name

_FORMATS = ("csv", "jsonl", "episodes", "rewards", "sft", "preferences")
_FORMAT_HELP = (
    "csv or jsonl (a row of scores for each episode), episodes (whole records), or rewards, sft or "
    "preferences (training data). Default: episodes, or csv for --out FILE.csv."
)


def register(app: Typer) -> None:
    app.command()(export)


def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    form: Annotated[str | None, Option("--format", metavar="NAME", help=_FORMAT_HELP)] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Default: standard output.")] = None,
    top: Annotated[
        float | None, Option(metavar="SHARE", help="For sft: the share of conversations kept. Default: 0.25.")
    ] = None,
    margin: Annotated[
        float | None, Option(metavar="GAP", help="For preferences: the gap in reward to exceed. Default: 0.")
    ] = None,
) -> None:
    """Write a run's scores, its episodes, or training data made from them."""
    from knowsim._records.store import FILE_NAME
    from knowsim._runner import Run
    from knowsim._util.files import write_text

    form = (form or ("csv" if out and out.suffix.lower() == ".csv" else "episodes")).lower()
    if form not in _FORMATS:
        raise unknown_name("format", form, _FORMATS)
    options = {name: value for name, value in (("top", top), ("margin", margin)) if value is not None}
    for name, owner in (("top", "sft"), ("margin", "preferences")):
        if name in options and form != owner:
            raise InputError(f"--{name} is for --format {owner}.")
    if out and out.expanduser().resolve().name.startswith(FILE_NAME):
        raise InputError(f"{out}: that would overwrite a run's own file. Choose another --out.")
    pieces = _pieces(Run(folder), form, options)
    if out is None:
        sys.stdout.writelines(pieces)
        return
    # An error message can quote a model's lone surrogate, which UTF-8 cannot hold.
    write_text(out, "".join(pieces).encode("utf-8", "backslashreplace").decode("utf-8"))
    print(f"Wrote {out}.", file=sys.stderr)


def _pieces(run: Any, form: str, options: dict[str, float]) -> Iterable[str]:
    from knowsim._records.export import episode_table, with_strategy
    from knowsim._util.files import csv_text

    records: Iterable[Any]
    if form in ("csv", "jsonl"):
        columns, records = episode_table(with_strategy(run.episodes(), run.protocol))
        if form == "csv":
            return [csv_text(records, list(columns))]
    elif form == "episodes":
        records = (episode.model_dump() for episode in with_strategy(run.episodes(), run.protocol))
    else:
        from knowsim._suites.training import best_conversations, preference_pairs, rewarded_turns

        makers: dict[str, Any] = {
            "rewards": rewarded_turns,
            "sft": best_conversations,
            "preferences": preference_pairs,
        }
        records = makers[form](run, **options)
    return (json.dumps(record) + "\n" for record in records)
