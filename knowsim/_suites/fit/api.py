"""`knowsim fit`, from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from knowsim._learner.personas.profile import FORMAT_VERSION
from knowsim._runner import Run, RunOptions, run_suite
from knowsim._suites.fit.people import read_people, user_turns
from knowsim._suites.fit.population import fit_personas
from knowsim._suites.fit.suite import FitSuite
from knowsim._util.errors import InputError
from knowsim._util.files import write_jsonl, write_text, yaml_text
from knowsim._util.sync import run_sync

File = str | os.PathLike[str]


def _place(file: File) -> Path:
    return Path(file).expanduser().resolve()


def prepare_fit(
    transcripts: File | Sequence[File],
    save: File,
    *,
    personas: int = 3,
    quote: int = 0,
    export_turns: File | None = None,
    user: Any = None,
    samples: int = 48,
    seed: int = 0,
    write: bool = True,
) -> FitSuite | None:
    """Write the files. The suite that measures the fit is None if no samples are wanted."""
    for name, value, least in (("personas", personas, 1), ("quote", quote, 0), ("samples", samples, 0)):
        if value < least:
            raise InputError(f"{name} must be at least {least}, not {value}.")
    if Path(save).suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{save}: personas are saved as YAML, so give a name that ends in .yaml.")
    sources = [transcripts] if isinstance(transcripts, str | os.PathLike) else transcripts
    # A file given twice would put the same people in the fitted half and the held-out one.
    places = {_place(one): one for one in sources}
    people = read_people(places.values())
    suite = FitSuite(people, user, personas, quote, samples, seed) if samples else None
    fitted = fit_personas(people, Path(save).stem, personas, quote, seed)
    text = yaml_text([{"format_version": FORMAT_VERSION} | one._definition() for one in fitted])
    # The same text may be written again, so that the same command can resume.
    if _place(save).exists() and _place(save).read_bytes() != text.encode():
        raise InputError(f"{save}: holds something else already. Remove it, or save under another name.")
    if export_turns and any(_place(export_turns).is_relative_to(one) for one in (*places, _place(save))):
        raise InputError(
            f"{export_turns}: the exported turns need a file apart from the transcripts and personas."
        )
    if write:
        write_text(save, text)
    if write and export_turns:
        write_jsonl(export_turns, user_turns(people))
    return suite


async def afit(transcripts: File | Sequence[File], save: File, **settings: Any) -> Run | None:
    """The async form of `fit`."""
    options = RunOptions(
        **{name: settings.pop(name) for name in RunOptions.__dataclass_fields__ if name in settings}
    )
    suite = prepare_fit(transcripts, save, write=not options.dry_run, **settings)
    return await run_suite(suite, options) if suite else None


def fit(transcripts: File | Sequence[File], save: File, **settings: Any) -> Run | None:
    """Fit personas to the transcripts and write them to `save`. `settings` are the command's flags.

    The run's summary has the `distance` from held-out people. With `samples=0` there is no run.
    """
    return run_sync(afit(transcripts, save, **settings))
