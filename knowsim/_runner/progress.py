"""Progress on standard error: a bar in a terminal, an occasional line elsewhere."""

import sys
import time
from contextlib import suppress
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

from knowsim._models import price_of
from knowsim._runner.agenda import Agenda

_SECONDS_BETWEEN_LINES = 10


class RunProgress:
    def __init__(self, agenda: Agenda, visible: bool) -> None:
        self._agenda, self._done_before, self._visible = agenda, agenda.done, visible
        agenda.on_episode = agenda.ledger.on_call = self.refresh
        self._unpriced = any(price_of(model, 1, 1) is None for model in agenda.suite.models())
        self._began = self._shown = time.monotonic()
        console = Console(stderr=True, force_jupyter=False)
        self._live = visible and console.is_terminal
        columns = (BarColumn(bar_width=20), TextColumn("{task.description}", markup=False))
        self._bar = Progress(*columns, console=console, redirect_stdout=False, refresh_per_second=4)
        self._task = self._bar.add_task(self._line(), total=agenda.total, completed=agenda.done)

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
            finished = self._agenda.done + self._agenda.failed
            self._bar.update(self._task, completed=finished, description=self._line())
        else:
            with suppress(OSError):  # A closed pipe or a full log must not fail the call that reports.
                print(self._line(), file=sys.stderr, flush=True)

    def _line(self) -> str:
        agenda, ledger = self._agenda, self._agenda.ledger
        finished = agenda.done + agenda.failed
        line = f"{agenda.done}/{agenda.total} done, {agenda.failed} failed, {ledger.calls} calls, "
        line += f"${ledger.spent:.2f} spent" + " on priced models" * self._unpriced
        if self._done_before < finished < agenda.total and not ledger.stopped:
            pace = (time.monotonic() - self._began) / (finished - self._done_before)
            line += f", {timedelta(seconds=round(pace * (agenda.total - finished)))} left"
        return line
