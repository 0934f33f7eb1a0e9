"""Episodes of assistants that keep their own memory, which cannot go on from the middle."""

from collections import Counter

from knowsim._models.scope import SessionLost
from knowsim._models.sessions import SESSION_KEY
from knowsim._records import Store
from knowsim._runner.estimate import estimate_of
from knowsim._runner.ledger import Ledger
from knowsim._runner.suite import Job, Suite


class Restarts:
    """Starts an episode again, and keeps a limited run from spending all it has on beginnings."""

    def __init__(self, suite: Suite, store: Store, ledger: Ledger) -> None:
        self._suite, self._store, self._ledger = suite, store, ledger
        self._rationed = bool(ledger.room()) and any(
            one._tested and one._is_stateful for one in suite.models()
        )
        self._faults: Counter[str] = Counter()
        self._due: set[str] = set()

    def allow(self, job: Job, lost: SessionLost) -> bool:
        """False once faults have used up the model's attempts."""
        if lost.resumed:
            self._ledger.uncount()
        self._faults[job.id] += not lost.resumed
        self._due.add(job.id)
        return self._faults[job.id] < lost.tries

    def begin(self, job: Job, playing: int) -> bool:
        """False if it has to wait for the episodes that are playing. If there are none, the run stops."""
        if self._rationed and (lack := self._lack(job, playing)):
            if not playing:
                self._ledger.stop(
                    f"{job.assistant} keeps its own memory, so its unfinished episode must start again, "
                    f"and the limit leaves too little for that: {lack}."
                )
            return False
        if job.id in self._due:
            self._due.remove(job.id)
            self._store.forget(job.id, SESSION_KEY)
        return True

    def _lack(self, job: Job, playing: int) -> str | None:
        whole = estimate_of("", {}, [one for one in self._suite.expected_calls(job) if one.calls])
        earlier = self._store.usage(job.id) if job.id in self._due else []
        sizes = {
            "--max-calls": (whole["calls"], sum(row["calls"] for row in earlier)),
            "--budget": (whole["cost"] or 0, sum(row["cost"] or 0 for row in earlier)),
        }
        for flag, room in self._ledger.room().items():
            expected, used = sizes[flag]
            # The estimate may be wrong either way. Each try gets more than all before it, so one is enough.
            need = max(used, min(expected, 2 * used), (playing + 1) * expected if playing else 0)
            if need and room < need:
                return f"raise {flag} by at least {max(need, expected) - room:.4g}"
        return None
