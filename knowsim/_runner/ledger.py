"""Journal each call as it returns, count what it cost, and refuse new ones once the run must stop."""

import time
from collections.abc import Callable
from typing import Any

from knowsim._models.model import is_doubtful
from knowsim._models.scope import Call, CallScope
from knowsim._records import Store
from knowsim._runner.budget import JobBudget, Purse
from knowsim._runner.cache import Cache
from knowsim._runner.settings import Settings
from knowsim._runner.suite import Job
from knowsim._util.errors import RunStopped
from knowsim._util.hashing import digest


class Ledger:
    """The limits cover the whole run, or the pass whose jobs have the `prefix`, earlier attempts included."""

    def __init__(
        self, store: Store, salt: str, options: Settings, cache: Cache | None, prefix: str = ""
    ) -> None:
        self._store, self._salt, self._cache = store, salt, cache
        self._budget = budget = options.budget
        self._max_calls = options.max_calls
        usage = store.usage(prefix=prefix)
        self.calls: int = sum(row["calls"] for row in usage)
        self.spent = store.spent(prefix)
        self._begun = self.calls
        self.stopped: str | None = None
        self.purse = None if budget is None else Purse(budget, self.spent, self.stop)
        # What calls are waiting for, and until when.
        self.waits: dict[str, float] = {}
        self.on_call: Callable[[], None] = lambda: None
        self.on_wait: Callable[[], None] = lambda: None

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason
        if self.purse:
            self.purse.close()

    def room(self) -> dict[str, float]:
        """What is left of each limit that is set, by its flag."""
        used = {"--max-calls": (self._max_calls, self._begun), "--budget": (self._budget, self.spent)}
        return {flag: limit - spent for flag, (limit, spent) in used.items() if limit is not None}

    def uncount(self) -> None:
        """A call that was counted has ended before any request."""
        self._begun -= 1

    def scope(self, job: Job) -> CallScope:
        journal = {key: one for key, one in self._store.journal(job.id).items() if not is_doubtful(one)}
        return CallScope(
            conversation_id=digest([self._salt, job.id], 32),
            seed=job.seed,
            record=lambda call: self._record(job, call),
            admit=self._admit,
            recall=lambda key: journal.pop(key) if key in journal else self._before_new_call(job, key),
            budget=JobBudget(self.purse, job.id) if self.purse else None,
            waiting=self._waiting,
        )

    def _before_new_call(self, job: Job, key: str) -> Any:
        """The cached result if there is one. Otherwise the call is counted now, so that limits are exact."""
        if self._cache and (cached := self._cache.find(job, key)):
            self._record(job, cached)
            return cached.result
        if self._max_calls is not None and self._begun >= self._max_calls:
            self.stop(f"The limit of {self._max_calls} calls is reached.")
        self._admit()
        self._begun += 1
        return None

    def _admit(self) -> None:
        if self.stopped:
            raise RunStopped(self.stopped)

    def _record(self, job: Job, call: Call) -> None:
        try:
            self._store.add_call(job.id, call)
            if self._cache and call.requests:
                self._cache.add(job, call)
        except RunStopped as error:
            self.stop(str(error))
            raise
        self.calls += call.requests > 0
        self.spent += call.cost or 0
        if self.purse:
            self.purse.spend(job.id, call.key, call.model, call.cost or 0)
        self.on_call()

    def _waiting(self, what_for: str, seconds: float) -> None:
        self.waits[what_for] = max(time.monotonic() + seconds, self.waits.get(what_for, 0))
        self.on_wait()
