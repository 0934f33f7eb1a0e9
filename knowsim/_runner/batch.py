"""Play all of a suite's jobs, several at once, into one run folder."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from knowsim._errors import InputError, RunStopped
from knowsim._models import price_of
from knowsim._records import Store
from knowsim._runner.episode import play_job
from knowsim._runner.folder import locked_store, new_folder, register
from knowsim._runner.ledger import Ledger
from knowsim._runner.progress import RunProgress
from knowsim._runner.run import Run
from knowsim._runner.suite import Job, Suite

DEFAULT_CONCURRENCY = 8


@dataclass(frozen=True)
class RunOptions:
    """How to run, as opposed to what: none of these changes a result."""

    out: Path | str | None = None
    concurrency: int | None = None
    budget: float | None = None
    max_calls: int | None = None
    cache: Path | str | None = None
    cluster: str | None = None
    progress: bool = True

    def __post_init__(self) -> None:
        for name, least in (("concurrency", 1), ("budget", 0), ("max_calls", 0)):
            if (value := getattr(self, name)) is not None and not value >= least:
                raise InputError(f"{name} must be at least {least}, not {value}.")


async def run_suite(suite: Suite, options: RunOptions, *, key: str = "run") -> Run:
    """Start or resume a run. A further pass over a folder, such as judging it again, has its own `key`."""
    if options.budget is not None:
        for model in suite.models():
            if price_of(model, 1, 1) is None:
                raise InputError(
                    f"A budget needs a price for {model.name}, and none is known. "
                    "Give its `price` in a --config file, or limit the run with --max-calls."
                )
    for model in suite.models():
        await model.aprepare()
    with locked_store(Path(options.out or new_folder(suite.name))) as store:
        protocol = register(store, suite, key)
        ledger = Ledger(store, protocol["salt"], options.budget, options.max_calls)
        done = [suite.is_done(store, job) for job in suite.jobs()]
        store.put("status", key, {"planned": len(done), "stopped": "The run has not finished."})
        with RunProgress(ledger, len(done), sum(done), visible=options.progress) as progress:
            ledger.on_call = progress.refresh
            await _play_all(suite, store, ledger, progress, options)
        with suppress(RunStopped):  # The disk may be full; the status then stays "has not finished".
            store.put("findings", key, suite.findings(store))
            store.put("status", key, {"planned": len(done), "stopped": ledger.stopped})
        return Run(store.folder, _stopped=ledger.stopped)


async def _play_all(
    suite: Suite, store: Store, ledger: Ledger, progress: RunProgress, options: RunOptions
) -> None:
    # The embedded engine answers one call at a time, and is fastest when one conversation keeps its cache.
    default = 1 if any(model.embedded for model in suite.models()) else DEFAULT_CONCURRENCY
    waiting: Iterator[Job] = (job for job in suite.jobs() if not suite.is_done(store, job))

    async def work() -> None:
        for job in waiting:
            try:
                episode = await play_job(suite, job, ledger.scope(job))
                suite.save(store, episode)
            except RunStopped as error:
                ledger.stop(str(error))
            else:
                progress.done += episode.status == "complete"
                progress.failed += episode.status == "failed"
                progress.refresh()
            if ledger.stopped:
                return

    workers = [asyncio.create_task(work()) for _ in range(options.concurrency or default)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
        await asyncio.wait(workers)
