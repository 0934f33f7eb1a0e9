"""Hand out the jobs that are left, take in their episodes, and stop a run that only fails."""

from collections import Counter, deque
from collections.abc import Callable

from knowsim._models.scope import SessionLost
from knowsim._records import Episode, Store
from knowsim._runner.episode import failed_episode
from knowsim._runner.ledger import Ledger
from knowsim._runner.restarts import Restarts
from knowsim._runner.results import Status
from knowsim._runner.suite import Job, Suite
from knowsim._util.errors import RunStopped

_FEWEST_FAILURES_TO_STOP = 20


class JobQueue:
    def __init__(self, suite: Suite, store: Store, ledger: Ledger) -> None:
        self.suite, self.ledger, self._store = suite, ledger, store
        self.total = self.done = self.failed = self.playing = self._most_playing = 0
        # The folder's episodes that this command does not ask for, by state.
        self._others = store.states()
        for job in suite.jobs():
            self.total += 1
            self.done += suite.is_done(store, job)
            self._others.subtract(store.states(job.id))
        self._fresh = (job for job in suite.jobs() if not suite.is_done(store, job))
        self._handed_back: deque[Job] = deque()
        self._restarts = Restarts(suite, store, ledger)
        self._streaks: Counter[str] = Counter()
        self.on_episode: Callable[[], None] = lambda: None

    def status(self, stopped: str | None) -> Status:
        others = +self._others if self.suite.key == "run" else Counter()
        return {"planned": self.total + others.total(), "others": others, "stopped": stopped}

    @property
    def finished(self) -> bool:
        return not self.playing and bool(self.ledger.stopped or self.done + self.failed >= self.total)

    def take(self) -> Job | None:
        if self.ledger.stopped:
            return None
        job = self._handed_back.popleft() if self._handed_back else next(self._fresh, None)
        try:
            if job and not self._restarts.begin(job, self.playing):
                self._handed_back.appendleft(job)
                return None
        except RunStopped as error:
            self.ledger.stop(str(error))
            return None
        self.playing += job is not None
        self._most_playing = max(self._most_playing, self.playing)
        return job

    def hand_back(self, job: Job) -> None:
        self.playing -= 1
        self._handed_back.append(job)

    def settle(self, job: Job, outcome: Episode | RunStopped) -> None:
        if isinstance(outcome, SessionLost):
            if self._restarts.allow(job, outcome):
                return self.hand_back(job)
            why = f"unavailable: {outcome.why} (in each of {outcome.tries} sessions)"
            outcome = failed_episode(self.suite, job, why, {})
        self.playing -= 1
        if isinstance(outcome, RunStopped):
            return self.ledger.stop(str(outcome))
        is_retry = bool(self._store.states(job.id))
        try:
            self.suite.save(self._store, outcome)
        except RunStopped as error:
            return self.ledger.stop(str(error))
        if self.suite.is_done(self._store, job):
            self.done += 1
            self._streaks.pop(job.assistant, None)
        else:
            self.failed += 1
            if not is_retry:  # Or episodes that always fail would stop every later attempt at the same place.
                self._count_failure(job, outcome)
        self.on_episode()

    def _count_failure(self, job: Job, episode: Episode) -> None:
        self._streaks[job.assistant] += 1
        streak = self._streaks[job.assistant]
        # One brief outage can fail everything that is playing, which is no reason to stop yet.
        if streak >= max(_FEWEST_FAILURES_TO_STOP, 2 * self._most_playing) and not self.finished:
            reasons = (episode.error, *(one.error for one in episode.verdicts), *episode.unscored.values())
            why = next(filter(None, reasons), "no reason given").rstrip(".")
            self.ledger.stop(f"{streak} episodes in a row failed, the last with {why}.")
