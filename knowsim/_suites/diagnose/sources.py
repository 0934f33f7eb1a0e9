"""What a diagnosis is given: logs still to be read, logs that have been, and a simulated run."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from knowsim._grading.judging.sources import import_logs, is_run, refuse_naming, sample
from knowsim._learner.knowledge import Trajectory
from knowsim._records import Episode, Store
from knowsim._runner import Run
from knowsim._runner.settings.base import listed
from knowsim._runner.settings.jobs import DiagnoseSettings
from knowsim._suites.diagnose.logs import SUITE
from knowsim._util.errors import InputError
from knowsim._util.files.reading import Reading

_KEPT = ("source", "question", "reference", "labels", "extra")


@dataclass
class Sources:
    logs: list[Episode] = field(default_factory=list)
    readings: list[Reading] = field(default_factory=list)
    diagnosed: Path | None = None
    simulated: Path | None = None


def read_sources(given: object, settings: DiagnoseSettings) -> Sources:
    paths = [one.folder if isinstance(one, Run) else one for one in listed(given)]
    if not paths or not all(isinstance(one, str | os.PathLike) for one in paths):
        raise InputError("Give a run, its folder, or files of chat logs to diagnose.")
    found, files = Sources(), [one for one in paths if not is_run(one)]
    if files:
        found.logs, found.readings = import_logs(files, settings.format, settings.columns)
    else:
        refuse_naming(paths[0], settings.format, settings.columns)
    for path in filter(is_run, paths):
        with Store(path) as store:
            _add_run(found, store)
    found.logs = sample(((one.id, one) for one in found.logs), settings.limit, settings.seed)
    return found


def _add_run(found: Sources, store: Store) -> None:
    suite = store.get("protocol", "run", {}).get("suite")
    if suite == "cues":
        raise InputError(f"{store.folder}: a cue test has no conversations, only single replies.")
    if not any(one.status == "complete" for one in store.episodes(full=False)):
        raise InputError(f"{store.folder}: this run has no complete episode to diagnose.")
    if suite != SUITE and any(map(Trajectory.of, store.episodes())):
        if found.simulated:
            raise InputError("Diagnose one simulated run at a time. `knowsim compare` sets two side by side.")
        found.simulated = store.folder
    elif found.logs or found.diagnosed:
        raise InputError(f"{store.folder} holds logs, so the only other source can be a simulated run.")
    elif suite == SUITE:
        found.diagnosed = store.folder
    else:
        # With no hidden state, a run's conversations are read as logs are.
        found.logs = [
            one.model_copy(update={"details": {k: v for k, v in one.details.items() if k in _KEPT}})
            for one in store.episodes()
            if one.status == "complete"
        ]
