"""A further pass over a saved run, with a protocol, journal, budget and summary of its own."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from knowsim._records import Episode, Store
from knowsim._runner.run import Run
from knowsim._runner.suite import Job, Suite
from knowsim._runner.summary import summarize
from knowsim._util.hashing import derive_seed


class Pass(Suite):
    """It leaves the run's episodes as they are: `save` and `is_done` keep its results beside them.

    `key` tells it from other passes, so it must change with any setting that changes the results.
    """

    folder: Path

    def __init__(self, folder: Path, key: str) -> None:
        self.folder, self.key, self.job_prefix = folder, key, f"{key}/"

    def job(self, name: str, like: Episode, payload: object) -> Job:
        named = self.job_prefix + name
        return Job(like.assistant, like.case, like.cluster, like.factors, derive_seed(name), payload, named)

    @abstractmethod
    def is_done(self, store: Store, job: Job) -> bool: ...

    @abstractmethod
    def save(self, store: Store, episode: Episode) -> None: ...

    @abstractmethod
    def results(self, store: Store) -> Iterator[Episode]:
        """What this pass has found so far, as episodes with metrics."""


class PassedOver(Run):
    """A run whose `summary` and `protocol` are those of one pass."""

    def __init__(self, suite: Pass, stopped: str | None) -> None:
        super().__init__(suite.folder, _stopped=stopped)
        self._pass = suite

    @property
    def protocol(self) -> dict[str, Any]:
        with Store(self.folder) as store:
            return dict(store.get("protocol", self._pass.key, {}))

    def summary(self) -> dict[str, Any]:
        with Store(self.folder) as store:
            summary = summarize(store, self._pass.key, self._pass.results(store), self._pass.job_prefix)
        return {**summary, "stopped": self._stopped}
