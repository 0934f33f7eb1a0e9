"""A build's calls, made on the runner. Their journal lasts only until the build is finished."""

import shutil
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._learner.topics.writers import Effort
from knowsim._models import Model
from knowsim._records import Episode, Store
from knowsim._records.store import FILE_NAME, Usage
from knowsim._runner import Job, Layout, Settings, Suite, run_suite
from knowsim._runner.estimate import DryRun, Estimate
from knowsim._runner.results import Definition, Outcome
from knowsim._util.errors import RunStopped
from knowsim._util.hashing import derive_seed


class Step(NamedTuple):
    # Unique, and the same when the build is resumed.
    id: str
    # What to call it if it fails.
    name: str
    effort: Effort
    # None for a step that a dry run can only foresee.
    run: Callable[[], Awaitable[None]] | None = None


class Steps(Suite):
    """Each call of `take` runs one stage. The stages share a journal, and so a budget."""

    name, layout = "topic build", Layout()

    def __init__(self, model: Model, settings: Settings, journal: Path) -> None:
        self._model, self._settings, self._journal = model, settings.but(out=journal), journal
        self._made = [folder for folder in journal.absolute().parents if not folder.exists()]
        self._steps: dict[str, Step] = {}
        self.planned = 0
        self.done: set[str] = set()
        self.failed: dict[str, str] = {}
        self.stopped: str | None = None

    def settings(self) -> Definition:
        # Any may change: a journalled reply is used again only for the same request to the same model.
        return {}

    def models(self) -> Sequence[Model]:
        return [self._model]

    def jobs(self) -> Iterator[Job]:
        for step in self._steps.values():
            yield Job(
                "builder", step.name, step.name, {}, derive_seed(self._settings.seed, step.id), id=step.id
            )

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        try:
            if run := self._steps[job.id].run:
                await run()
        except OSError as error:
            raise RunStopped(f"{error.filename}: {error.strerror}.") from None
        return {}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return [Expected("builder", self._model, *self._steps[job.id].effort)]

    def is_done(self, store: Store, job: Job) -> bool:
        # The topic files say what is done. A step that is asked for again replays its calls.
        return job.id in self.done

    def save(self, store: Store, episode: Episode) -> None:
        store.save(episode)
        if episode.error:
            self.failed[episode.case] = episode.error
        else:
            self.done.add(episode.id)

    async def take(self, steps: Sequence[Step]) -> None:
        self._steps = {step.id: step for step in steps}
        self.planned += len(self._steps)
        if steps and not self.stopped:
            self.stopped = (await run_suite(self, self._settings)).summary()["stopped"]

    def estimate(self, steps: Sequence[Step], done: int) -> Estimate:
        self._steps = {step.id: step for step in steps}
        estimate = cast(Estimate, DryRun(self, self._settings).summary())
        estimate["episodes"]["complete"] = done
        return estimate

    def close(self) -> list[Usage]:
        """What the build has used, earlier attempts included."""
        if not (self._journal / FILE_NAME).is_file():
            return []
        with Store(self._journal) as store:
            usage, resumable = store.usage(), self.stopped and store.has_results()
        if not resumable:
            shutil.rmtree(self._journal, ignore_errors=True)
            with suppress(OSError):
                for folder in self._made:
                    folder.rmdir()
        return usage
