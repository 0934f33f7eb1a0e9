"""GEPA (Agrawal et al., arXiv 2507.19457) on our runner.

It is seeded, and every conversation and proposal is journalled, so a resumed search replays to where it was.
"""

import asyncio
import logging
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import CancelledError, Future
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace
from typing import Any, TypedDict, cast

import gepa
from gepa.core.adapter import EvaluationBatch

from knowsim._records import Episode, Store
from knowsim._runner import Job, Settings, run_suite
from knowsim._runner.summary import may_pass
from knowsim._suites.improve.recitation import Content
from knowsim._suites.improve.suites import WRITER, SearchSuite
from knowsim._suites.improve.writer import added_to, feedback_on, writer_prompt
from knowsim._util.errors import RunStopped

MINIBATCH = 3
_PART, _METRIC = "guidance", "delivery_calibration"
# GEPA needs a number for each case. This one only keeps a prompt that breaks conversations from winning.
_FAILED = -1.0
# What the test is allowed, over the search's mean for as many conversations.
_MARGIN = 1.3


class Tried(TypedDict):
    guidance: str
    # On the selection topics, over the conversations that were complete.
    delivery_calibration: float | None
    failed: int


class Searched(TypedDict):
    format_version: int
    guidance: str
    proposals: int
    # The original, then each proposal that beat its parent on the feedback cases.
    kept: list[Tried]
    warnings: list[str]


class _Halt(BaseException):
    """Carries an error past GEPA, which would log an ordinary one and go on."""


class Search:
    """GEPA's adapter. GEPA blocks, so it runs in a thread and hands each round to the event loop."""

    def __init__(self, suite: SearchSuite, options: Settings, folder: Path) -> None:
        self._suite, self._folder, self._visible = suite, folder, options.progress
        self._options = options.but(out=folder, progress=False)
        topics, self._original = suite.cases.topics, suite.original.system_prompt or ""
        self._held_out = Content(topics[name] for name in suite.split.held_out)
        self._any_topic = Content(topics.values())
        self._selection = suite.cases_on(suite.split.selection)
        self._proposals = self._recited = 0
        self._is_replaying, self._ended_early = True, False
        self._round: Future[list[Episode]] | None = None
        self._cancelled = False

    async def run(self) -> Searched:
        self._loop = asyncio.get_running_loop()
        optimizing = asyncio.ensure_future(asyncio.to_thread(self._optimize))
        try:
            result = await asyncio.shield(optimizing)
        except asyncio.CancelledError:
            self._cancelled = True
            if self._round:
                self._round.cancel()
            await asyncio.gather(optimizing, return_exceptions=True)
            raise
        if isinstance(result, _Halt):
            raise result.args[0]
        await run_suite(self._suite, self._options)  # Plays nothing, and closes the search's own record.
        return Searched(
            format_version=1,
            guidance=result.best_candidate[_PART],
            proposals=self._proposals,
            kept=[
                _tried(one[_PART], scores)
                for one, scores in zip(result.candidates, result.val_subscores, strict=True)
            ],
            warnings=self._warnings(),
        )

    def _warnings(self) -> list[str]:
        cut = f"{self._recited} of {self._proposals} proposals recited a topic, and those sentences were cut."
        early = (
            f"The search ended after {self._proposals} proposals, to leave enough of the limit for the test."
        )
        return [cut] * bool(self._recited) + [early] * self._ended_early

    def _optimize(self) -> Any:
        try:
            return gepa.optimize(
                seed_candidate={_PART: ""},
                trainset=self._suite.cases_on(self._suite.split.feedback),
                valset=self._selection,
                adapter=cast(Any, self),
                reflection_minibatch_size=MINIBATCH,
                stop_callbacks=self._is_over,
                logger=SimpleNamespace(log=logging.getLogger(__name__).debug),
                seed=self._suite.given.seed,
            )
        except _Halt as halt:
            return halt

    def _is_over(self, gepa_state: Any) -> bool:
        if gepa_state.i + 1 >= self._suite.given.candidates:
            return True
        scores = gepa_state.program_full_scores_val_set
        self._ended_early = (
            max(scores) > scores[0] and not self._is_replaying and self._has_only_the_test_left()
        )
        return self._ended_early

    def _has_only_the_test_left(self) -> bool:
        """Whether the limits cover the test, and not one more proposal as well."""
        with Store(self._folder) as store:
            played = store.states().total()
            used = sum(row["calls"] for row in store.usage()), store.spent()
        test = 2 * len(self._suite.cases_on(self._suite.split.held_out))
        one_more = 2 * MINIBATCH + len(self._selection)
        affordable = [
            (limit - spent) * played / spent
            for limit, spent in zip((self._options.max_calls, self._options.budget), used, strict=True)
            if limit is not None and spent
        ]
        return bool(affordable) and test <= min(affordable) < _MARGIN * (test + one_more)

    def evaluate(
        self, batch: list[Job], candidate: Mapping[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Episode, str]:
        episodes = self._wait_for([self._suite.trial(case, candidate[_PART]) for case in batch])
        if not candidate[_PART] and len(batch) == len(self._selection) and all(one.error for one in episodes):
            raise _Halt(
                RunStopped(f"Every conversation with the original prompt failed: {episodes[0].error}")
            )
        scores = [_FAILED if (score := one.metrics.get(_METRIC)) is None else score for one in episodes]
        return EvaluationBatch([one.id for one in episodes], scores, episodes if capture_traces else None)

    def make_reflective_dataset(
        self,
        candidate: Mapping[str, str],
        eval_batch: EvaluationBatch[Episode, str],
        components_to_update: list[str],
    ) -> Mapping[str, Sequence[Mapping[str, Episode]]]:
        return {_PART: [{"episode": one} for one in eval_batch.trajectories or ()]}

    def propose_new_texts(
        self,
        candidate: Mapping[str, str],
        reflective_dataset: Mapping[str, Sequence[Mapping[str, Episode]]],
        components_to_update: list[str],
    ) -> dict[str, str]:
        try:
            guidance = self._propose(candidate[_PART], [row["episode"] for row in reflective_dataset[_PART]])
        except Exception as error:
            raise _Halt(error) from None
        return {_PART: guidance} if guidance and guidance != candidate[_PART] else {}

    def _propose(self, guidance: str, episodes: list[Episode]) -> str:
        feedback = [feedback_on(one, self._held_out) for one in episodes]
        self._proposals += 1
        if self._visible:
            print(
                f"Proposal {self._proposals} of {self._suite.given.candidates}", file=sys.stderr, flush=True
            )
        prompt = writer_prompt(self._held_out.cut_from(self._original), guidance, feedback)
        (written,) = self._wait_for([self._suite.proposal(self._proposals, prompt)])
        said = added_to(self._original, written.details["guidance"])
        kept = self._any_topic.cut_from(said)
        self._recited += kept != said
        return kept

    def _wait_for(self, jobs: list[Job]) -> list[Episode]:
        try:
            if self._cancelled:
                raise CancelledError
            self._round = asyncio.run_coroutine_threadsafe(self._play(jobs), self._loop)
            return self._round.result()
        except (Exception, CancelledError) as error:
            raise _Halt(error) from None

    async def _play(self, jobs: list[Job]) -> list[Episode]:
        suite = self._suite
        suite.begun |= {job.id: job for job in jobs}
        with Store(self._folder) as store:
            is_played = all(suite.is_done(store, job) for job in jobs)
        if not is_played:
            self._is_replaying = False
            if stopped := (await run_suite(suite, self._options))._stopped:
                raise RunStopped(stopped)
        with Store(self._folder) as store:
            episodes = [one for job in jobs if (one := suite.outcome(store, job))]
        for one in episodes:
            if one.assistant == WRITER:
                del suite.begun[one.id]
            # A passing fault says nothing of a prompt, and must not steer the search.
            if one.error and (one.assistant == WRITER or may_pass(one.error)):
                raise RunStopped(
                    f"{'The writer' if one.assistant == WRITER else 'A conversation'} failed: {one.error}"
                )
            suite.closed.add(one.id)
        return episodes


def _tried(guidance: str, by_case: Mapping[Any, float]) -> Tried:
    scores = [score for score in by_case.values() if score != _FAILED]
    mean = fmean(scores) if scores else None
    return Tried(guidance=guidance, delivery_calibration=mean, failed=len(by_case) - len(scores))
