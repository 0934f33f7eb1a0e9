"""Progress: a bar in a terminal, an occasional line elsewhere, or counts for another thread to show."""

import sys
import time
from contextlib import suppress
from contextvars import ContextVar
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from knowsim._models import price_of
from knowsim._runner.job_queue import JobQueue
from knowsim._runner.ledger import Ledger

_SECONDS_BETWEEN_LINES = 10


class Watcher:
    """Lets another thread follow the work of one context, and stop it. Calls in flight end and are kept."""

    def __init__(self) -> None:
        self.queue: JobQueue | None = None
        self.stopped: str | None = None
        # Each with its calls and dollars from earlier attempts.
        self._ledgers: list[tuple[Ledger, int, float]] = []

    def cost_in_words(self) -> str:
        calls = sum(ledger.calls - before for ledger, before, _ in self._ledgers)
        spent = sum(ledger.spent - before for ledger, _, before in self._ledgers)
        return (
            f"{calls:,} new call{'s' * (calls != 1)}"
            + f" for ${spent:.{2 if spent >= 0.1 else 4}f}" * bool(spent)
        )

    def follow(self, ledger: Ledger, queue: JobQueue | None = None) -> None:
        self._ledgers.append((ledger, ledger.calls, ledger.spent))
        self.queue = queue
        if self.stopped:
            ledger.stop(self.stopped)

    def stop(self, reason: str) -> None:
        self.stopped = reason
        for ledger, _, _ in self._ledgers:
            ledger.stop(reason)


watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


class RunProgress:
    def __init__(self, queue: JobQueue, visible: bool) -> None:
        self._queue, self._done_before, self._visible = queue, queue.done, visible
        queue.on_episode = queue.ledger.on_call = self.refresh
        queue.ledger.on_wait = self._show_waits
        if watching := watcher.get():
            watching.follow(queue.ledger, queue)
        self._announced: set[str] = set()
        self._unpriced = any(price_of(model, 1, 1) is None for model in queue.suite.models())
        self._began = self._shown = time.monotonic()
        console = Console(stderr=True, force_jupyter=False)
        self._live = visible and console.is_terminal
        columns = (BarColumn(bar_width=20), TextColumn("{task.description}", markup=False))
        self._bar = Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4)
        self._task = self._bar.add_task(self._line(), total=queue.total, completed=queue.done)

    def __enter__(self) -> Self:
        if self._live:
            self._bar.start()
        self.refresh(force=True)
        return self

    def __exit__(self, *error: object) -> None:
        self.refresh(force=True)
        if self._live:
            self._bar.stop()

    def refresh(self, *, force: bool = False) -> None:
        now = time.monotonic()
        if not self._visible or (
            now - self._shown < (0.2 if self._live else _SECONDS_BETWEEN_LINES) and not force
        ):
            return
        self._shown = now
        if self._live:
            finished = self._queue.done + self._queue.failed
            self._bar.update(self._task, completed=finished, description=self._line())
        else:
            with suppress(OSError):  # A closed pipe or a full log must not fail the call that reports.
                print(self._line(), file=sys.stderr, flush=True)

    def _show_waits(self) -> None:
        """A new reason is shown at once, since nothing else may happen for a while."""
        new = set(self._waits()) - self._announced
        self._announced |= new
        self.refresh(force=bool(new))

    def _waits(self) -> list[str]:
        now = time.monotonic()
        return [what for what, until in list(self._queue.ledger.waits.items()) if until > now]

    def _line(self) -> str:
        queue, ledger = self._queue, self._queue.ledger
        finished = queue.done + queue.failed
        line = f"{queue.done}/{queue.total} done, {queue.failed} failed, {ledger.calls} calls, "
        line += f"${ledger.spent:.2f} spent" + " on priced models" * self._unpriced
        if self._done_before < finished < queue.total and not ledger.stopped:
            pace = (time.monotonic() - self._began) / (finished - self._done_before)
            line += f", {timedelta(seconds=round(pace * (queue.total - finished)))} left"
        if finished < queue.total and not ledger.stopped and (waits := self._waits()):
            line += f", waiting for {' and '.join(waits[:2])}"
        return line
