"""Journal each call as it returns, count what it cost, and refuse new ones once the run must stop."""

from collections.abc import Callable

from knowsim._errors import RunStopped
from knowsim._hashing import digest
from knowsim._models.scope import Call, CallScope
from knowsim._records import Store
from knowsim._runner.suite import Job


class Ledger:
    """The budget covers the whole run, earlier attempts included."""

    def __init__(self, store: Store, salt: str, budget: float | None, max_calls: int | None) -> None:
        self._store, self._salt, self._budget, self._max_calls = store, salt, budget, max_calls
        usage = store.usage()
        self.calls: int = sum(row["calls"] for row in usage)
        self.spent: float = sum(row["cost"] or 0 for row in usage)
        self.stopped: str | None = None
        self.on_call: Callable[[], None] = lambda: None

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason

    def admit(self) -> None:
        if self._budget is not None and self.spent >= self._budget:
            self.stop(f"The budget of ${self._budget:g} is spent (${self.spent:.4f}).")
        if self._max_calls is not None and self.calls >= self._max_calls:
            self.stop(f"The limit of {self._max_calls} calls is reached.")
        if self.stopped:
            raise RunStopped(self.stopped)

    def record(self, episode_id: str, call: Call) -> None:
        try:
            self._store.add_call(episode_id, call)
        except RunStopped as error:
            self.stop(str(error))
            raise
        self.calls += 1
        self.spent += call.cost or 0
        self.on_call()

    def scope(self, job: Job) -> CallScope:
        return CallScope(
            conversation_id=digest([self._salt, job.id], 32),
            seed=job.seed,
            record=lambda call: self.record(job.id, call),
            admit=self.admit,
            recall=self._store.journal(job.id).get,
        )
