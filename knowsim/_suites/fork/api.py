"""`knowsim fork`, from Python."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from knowsim._models.assistants import line_up
from knowsim._runner import Run, RunOptions, open_run, run_suite
from knowsim._runner.folder import new_folder
from knowsim._suites.fork.request import Request
from knowsim._suites.fork.suite import ForkSuite
from knowsim._suites.tutoring import Experiment
from knowsim._util.errors import InputError
from knowsim._util.files import validate
from knowsim._util.sync import run_sync

_HOW_TO_RUN = ("out", "concurrency", "budget", "max_calls", "cache", "progress")


def prepare(run: Run | Path | str, settings: dict[str, Any]) -> tuple[ForkSuite, RunOptions]:
    parent = open_run(run)
    options = Experiment.read(None, {name: settings.get(name) for name in _HOW_TO_RUN}).options()
    if options.out and Path(options.out).resolve() == parent.folder.resolve():
        raise InputError(f"{options.out} is the run being forked. Its branches need another --out.")
    asked = {name: value for name, value in settings.items() if name not in _HOW_TO_RUN and value is not None}
    request = validate(Request, _from_config(asked.pop("config", None)) | asked, "The fork's settings")
    suite = ForkSuite(parent, request)
    return suite, replace(options, out=options.out or new_folder("fork"))


def _from_config(config: Path | str | None) -> dict[str, Any]:
    """What a run does not record, such as prices and the names of keys."""
    if config is None:
        return {}
    given = Experiment.read(config, {})
    assistants = line_up(given.assistants, system_prompt=given.system_prompt, strategies=given.strategies)
    same = None if given.user == "control:scripted" else given.user
    roles = {"user": given.user, "analyst": given.analyst or same}
    return roles | {"personas": given.personas, "graph": given.graph, "configured": assistants}


async def afork(run: Run | Path | str, episode: str | None = None, **settings: Any) -> Run:
    """The async form of `fork`."""
    return await run_suite(*prepare(run, {"episode": episode, **settings}))


def fork(run: Run | Path | str, episode: str | None = None, **settings: Any) -> Run:
    """Carry a saved conversation on from `turn`, and return the branches as a new run.

    Each `reply`, `assistant`, `add_belief` and `drop_belief` makes a branch, and may be a list. With no
    `episode` or no `turn`, every one is forked. The other settings are the flags of `knowsim fork`.
    """
    return run_sync(afork(run, episode, **settings))
