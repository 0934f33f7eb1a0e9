"""`knowsim fork`, from Python."""

from pathlib import Path
from typing import Unpack

from knowsim._runner import Run, open_run, run_suite
from knowsim._runner.folder import new_folder
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import ForkSettings
from knowsim._runner.settings.keywords import ForkKeywords
from knowsim._suites.fork.suite import ForkSuite
from knowsim._util.errors import InputError
from knowsim._util.sync import run_sync


def prepare(run: Run | Path | str, settings: ForkSettings) -> tuple[ForkSuite, ForkSettings]:
    parent = open_run(run)
    if settings.out and settings.out.resolve() == parent.folder.resolve():
        raise InputError(f"{settings.out} is the run being forked. Its branches need another --out.")
    return ForkSuite(parent, settings), settings.but(out=settings.out or new_folder("fork"))


async def afork(
    run: Run | Path | str,
    episode: str | None = None,
    *,
    config: File | None = None,
    **settings: Unpack[ForkKeywords],
) -> Run:
    """The async form of `fork`."""
    return await run_suite(*prepare(run, ForkSettings.read(config, {"episode": episode, **settings})))


def fork(
    run: Run | Path | str,
    episode: str | None = None,
    *,
    config: File | None = None,
    **settings: Unpack[ForkKeywords],
) -> Run:
    """Carry a saved conversation on from `turn`, and return the branches as a new run.

    Each `reply`, `assistant`, `add_belief` and `drop_belief` makes a branch, and may be a list. With no
    `episode` or no `turn`, every one is forked. The other settings are the flags of `knowsim fork`.
    """
    return run_sync(afork(run, episode, config=config, **settings))
