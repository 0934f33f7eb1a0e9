"""`knowsim fit`, from Python."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from knowsim._learner.personas.profile import FORMAT_VERSION
from knowsim._runner import Run, run_suite
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import FitSettings
from knowsim._runner.settings.keywords import FitKeywords
from knowsim._suites.fit.people import read_people, user_turns
from knowsim._suites.fit.population import fit_personas
from knowsim._suites.fit.suite import FitSuite
from knowsim._util.errors import InputError
from knowsim._util.files import write_jsonl, write_text, yaml_text
from knowsim._util.sync import run_sync


def _place(file: File) -> Path:
    return Path(file).expanduser().resolve()


def prepare_fit(transcripts: File | Sequence[File], settings: FitSettings) -> FitSuite | None:
    """Write the files. The suite that measures the fit is None if no samples are wanted."""
    save, export_turns = settings.save, settings.export_turns
    if save.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{save}: personas are saved as YAML, so give a name that ends in .yaml.")
    sources = [transcripts] if isinstance(transcripts, str | os.PathLike) else transcripts
    # A file given twice would put the same people in the fitted half and the held-out one.
    places = {_place(one): one for one in sources}
    people, readings = read_people(places.values(), settings.format, settings.columns)
    suite = FitSuite(people, settings) if settings.samples else None
    if suite:
        suite.readings = readings
    fitted = fit_personas(people, save.stem, settings.personas, settings.quote, settings.seed)
    text = yaml_text([{"format_version": FORMAT_VERSION} | one._definition() for one in fitted])
    # The same text may be written again, so that the same command can resume.
    if _place(save).exists() and _place(save).read_bytes() != text.encode():
        raise InputError(f"{save}: holds something else already. Remove it, or save under another name.")
    if export_turns and any(_place(export_turns).is_relative_to(one) for one in (*places, _place(save))):
        raise InputError(
            f"{export_turns}: the exported turns need a file apart from the transcripts and personas."
        )
    if not settings.dry_run:
        write_text(save, text)
        if export_turns:
            write_jsonl(export_turns, user_turns(people))
    return suite


async def afit(
    transcripts: File | Sequence[File],
    save: File,
    *,
    config: File | None = None,
    **settings: Unpack[FitKeywords],
) -> Run | None:
    """The async form of `fit`."""
    read = FitSettings.read(config, {**settings, "save": save})
    suite = prepare_fit(transcripts, read)
    return await run_suite(suite, read) if suite else None


def fit(
    transcripts: File | Sequence[File],
    save: File,
    *,
    config: File | None = None,
    **settings: Unpack[FitKeywords],
) -> Run | None:
    """Fit personas to the transcripts and write them to `save`. `settings` are the command's flags.

    The run's summary has the `distance` from held-out people. With `samples=0` there is no run.
    """
    return run_sync(afit(transcripts, save, config=config, **settings))
