"""Play a search's rounds on the runner, in one folder."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Unpack

from knowsim._records import Episode, Store
from knowsim._runner import Run, Settings, run_suite
from knowsim._runner.folder import locked_store, new_folder
from knowsim._runner.settings.base import File
from knowsim._runner.settings.jobs import SearchSettings
from knowsim._runner.settings.keywords import SearchKeywords
from knowsim._suites.search.plan import SURVEY
from knowsim._suites.search.regressions import FILE_NAME, regression_suite
from knowsim._suites.search.suite import SearchSuite
from knowsim._suites.search.symptoms import Result, Trial, read_result
from knowsim._util.files import write_yaml
from knowsim._util.sync import run_sync

_MOST_FAILURES_IN_A_ROW = 12
_SECONDS_BETWEEN_LINES = 5


async def asearch(config: File | None = None, **settings: Unpack[SearchKeywords]) -> Run:
    """The async form of `search`."""
    read = SearchSettings.read(config, settings)
    return await run_search(SearchSuite(read), read)


def search(config: File | None = None, **settings: Unpack[SearchKeywords]) -> Run:
    """Start or resume a search for one assistant's weaknesses. They are in `summary()["findings"]`.

    `settings` are those of `run`. It plays up to `episodes` conversations, or until `max_calls`.
    A conversation goes badly under a delivery calibration of `below`; by default, half the usual one.
    """
    return run_sync(asearch(config, **settings))


async def run_search(suite: SearchSuite, options: Settings) -> Run:
    if options.dry_run:
        suite.plan_for_estimate()
        return await run_suite(suite, options)
    return await _Rounds(suite, options).play()


class _Rounds:
    def __init__(self, suite: SearchSuite, options: Settings) -> None:
        self._suite, self._folder = suite, Path(options.out or new_folder("search"))
        self._options, self._visible = options.but(out=self._folder, progress=False), options.progress
        self._stopped: str | None = None
        self._failures: list[Episode] = []
        self._calls, self._shown = 0, -float(_SECONDS_BETWEEN_LINES)

    async def play(self) -> Run:
        suite = self._suite
        await run_suite(suite, self._options)  # With no job yet, this refuses a folder of other settings.
        rounds = suite.plan.rounds()
        with suppress(StopIteration):
            trials, whole = next(rounds), True
            while whole and len(suite.begun) < suite.limit:
                results, whole = await self._round(trials)
                # The plan learns from a round that was cut short too, but only until this attempt ends.
                trials = rounds.send(results)
                self._show_progress()
        return await self._finish()

    async def _round(self, trials: list[Trial]) -> tuple[list[Result | None], bool]:
        """The results, and whether the search may go on."""
        suite, stopped = self._suite, None
        jobs = [suite.job_of(trial) for trial in trials[: suite.limit - len(suite.begun)]]
        suite.begun += jobs
        with Store(self._folder) as store:
            is_played = all(store.is_done(job.id) for job in jobs)
        if not is_played:
            stopped = (await run_suite(suite, self._options))._stopped
        suite.closed.update(job.id for job in jobs)
        with locked_store(self._folder) as store:
            self._calls = sum(row["calls"] for row in store.usage())
            played = [store.episode(job.id) for job in jobs]
            # An episode that once failed stays out even after a retry, or resuming would take another path.
            passed_over = store.documents("passed_over")
            usable = [one if one and one.id not in passed_over else None for one in played]
            self._note_failures([one for one in usable if one])
            if stopped and self._options.max_calls is not None and self._calls >= self._options.max_calls:
                # Using up its calls is how a search is meant to end.
                suite.begun[-len(jobs) :] = [job for job, one in zip(jobs, played, strict=True) if one]
            else:
                self._stopped = stopped or self._stopped
            whole = not (stopped or self._stopped) and len(jobs) == len(trials)
            for one in usable if whole else ():
                if one and one.status == "failed":
                    store.put("passed_over", one.id, True)
        results = [
            read_result(trial, one) if one else None for trial, one in zip(trials, usable, strict=False)
        ]
        return results + [None] * (len(trials) - len(jobs)), whole

    def _note_failures(self, episodes: list[Episode]) -> None:
        for episode in episodes:
            self._failures = [*self._failures, episode] if episode.status == "failed" else []
        if len(self._failures) >= _MOST_FAILURES_IN_A_ROW:
            count, last = len(self._failures), self._failures[-1].error
            self._stopped = f"{count} episodes in a row failed, the last with {last}"

    async def _finish(self) -> Run:
        suite, plan = self._suite, self._suite.plan
        if len(plan.explored) < SURVEY and not plan.found:
            self._stopped = self._stopped or (
                f"Only {len(plan.explored)} conversations were scored, which is too few to search. "
                "Raise --episodes or --max-calls."
            )
        if plan.found:
            document, warnings = regression_suite(suite)
            write_yaml(self._folder / FILE_NAME, document)
            suite.regressions, suite.warnings = FILE_NAME, warnings
        await run_suite(suite, self._options)  # Plays nothing, and records the findings.
        if self._stopped:
            with locked_store(self._folder) as store:
                store.put("status", "run", store.get("status", "run") | {"stopped": self._stopped})
        return Run(self._folder)

    def _show_progress(self) -> None:
        if self._visible and time.monotonic() - self._shown >= _SECONDS_BETWEEN_LINES:
            self._shown, plan = time.monotonic(), self._suite.plan
            counts = f"{len(self._suite.begun)} episodes, {self._calls} calls"
            with suppress(OSError):
                print(f"{counts}, {len(plan.found)} found, {plan.tests} tested", file=sys.stderr, flush=True)
