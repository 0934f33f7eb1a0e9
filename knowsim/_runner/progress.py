"""Progress on standard error: a bar in a terminal, an occasional line elsewhere."""

import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from knowsim._runner.ledger import Ledger

_SECONDS_BETWEEN_LINES = 10


class RunProgress:
    def __init__(self, ledger: Ledger, total: int, done: int, *, visible: bool) -> None:
        self._ledger, self._total, self._done_before, self._visible = ledger, total, done, visible
        self.done, self.failed = done, 0
        self._began = self._shown = time.monotonic()
        console = Console(stderr=True, force_jupyter=False)
        self._live = visible and console.is_terminal
        columns = (BarColumn(bar_width=20), TextColumn("{task.description}", markup=False))
        self._bar = Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4)
        self._task = self._bar.add_task(self._line(), total=total, completed=done)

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
            self._bar.update(self._task, completed=self.done + self.failed, description=self._line())
        else:
            print(self._line(), file=sys.stderr, flush=True)

    def _line(self) -> str:
        finished = self.done + self.failed
        line = f"{self.done}/{self._total} done, {self.failed} failed, "
        line += f"{self._ledger.calls} calls, ${self._ledger.spent:.2f} spent"
        if self._done_before < finished < self._total:
            pace = (time.monotonic() - self._began) / (finished - self._done_before)
            line += f", {timedelta(seconds=round(pace * (self._total - finished)))} left"
        return line
