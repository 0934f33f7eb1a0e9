"""The suites that give one verdict an episode."""

from collections.abc import Iterator, Sequence

from knowsim._grading.judging.findings import JudgeFindings, findings
from knowsim._grading.judging.passes import JudgingPass, expected_for
from knowsim._grading.judging.sources import SUITE
from knowsim._judges import Judge
from knowsim._judges.judge import ExpectedCalls, verdict_or_failure
from knowsim._judges.rubrics import Rubric
from knowsim._models import Model
from knowsim._records import Episode, Store, Verdict
from knowsim._runner import Job, Layout, Suite
from knowsim._runner.results import Definition, Outcome, Parts
from knowsim._util.hashing import derive_seed, digest


def layout_of(rubric: Rubric) -> Layout:
    return Layout(
        group_by=("level",),
        headline=tuple(one.id for one in rubric.criteria),
        bounds={one.id: one.scale for one in rubric.criteria},
    )


def outcome_of(verdict: Verdict) -> Outcome:
    """What a verdict adds to an episode."""
    return {
        "metrics": {name: score.value for name, score in verdict.scores.items()},
        "unscored": {name: score.reason for name, score in verdict.scores.items() if score.value is None},
        "needs_retry": verdict.error is not None,
        "verdicts": [verdict],
    }


class ImportSuite(Suite):
    """Transcripts become the episodes of a new run, and their scores its metrics."""

    name = SUITE

    def __init__(self, episodes: Sequence[Episode], judge: Judge | None) -> None:
        self.episodes, self.judge = episodes, judge
        self.layout = layout_of(judge.rubric) if judge else Layout()

    def settings(self) -> Definition:
        return {"judge": self.judge and self.judge.settings()}

    def parts(self) -> Parts:
        return {"transcripts": {one.id: digest(one.model_dump()) for one in self.episodes}}

    def models(self) -> list[Model]:
        return self.judge.models() if self.judge else []

    def jobs(self) -> Iterator[Job]:
        for one in self.episodes:
            yield Job(one.assistant, one.case, one.cluster, {}, derive_seed(one.id), one, one.id)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        progress |= {"messages": job.payload.messages, "details": job.payload.details}
        return progress | (
            outcome_of(await verdict_or_failure(self.judge, job.payload)) if self.judge else {}
        )

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return expected_for(self.judge, job.payload) if self.judge else []

    def findings(self, store: Store) -> JudgeFindings:
        return findings(store, self.judge, self.judge.name, "run") if self.judge else {}


class ScoringPass(JudgingPass):
    """New verdicts beside a saved run's episodes, whose metrics and earlier verdicts stay as they are."""

    judge: Judge

    def __init__(self, store: Store, judge: Judge, ids: Sequence[str]) -> None:
        super().__init__(store, judge)
        self.ids, self.layout, self._hash = ids, layout_of(judge.rubric), judge.rubric.hash
        self.judge_name = self._own_name(store)

    def _own_name(self, store: Store) -> str:
        """Verdicts are filed by name, so a judge with other settings must not share one."""
        if earlier := store.get("judge", self.key):
            return str(earlier["name"])
        taken = {v.judge for one in store.episodes() for v in one.verdicts if v.rubric_hash == self._hash}
        taken |= {
            one["name"] for one in store.documents("judge").values() if one["rubric_hash"] == self._hash
        }
        names = (self.judge.name + f" ({count})" * (count > 1) for count in range(1, len(taken) + 2))
        return next(name for name in names if name not in taken)

    def jobs(self) -> Iterator[Job]:
        with Store(self.folder) as store:
            for name in self.ids:
                if episode := store.episode(name):
                    yield self.job(name, episode, episode.model_copy(update={"verdicts": []}))

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        return {"verdicts": [await verdict_or_failure(self.judge, job.payload)]}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return expected_for(self.judge, job.payload)

    def _verdict_on(self, store: Store, episode_id: str) -> Verdict | None:
        mine = (self.judge_name, self._hash)
        return next((v for v in store.verdicts(episode_id) if (v.judge, v.rubric_hash) == mine), None)

    def is_done(self, store: Store, job: Job) -> bool:
        verdict = self._verdict_on(store, job.payload.id)
        return verdict is not None and verdict.error is None

    def save(self, store: Store, episode: Episode) -> None:
        name = episode.id.removeprefix(self.job_prefix)
        (verdict,) = episode.verdicts or [self.judge.verdict({}, errors=[episode.error])]
        store.put("judge", self.key, {"name": self.judge_name, "rubric_hash": self._hash})
        store.add_verdict(name, verdict.model_copy(update={"judge": self.judge_name}))

    def results(self, store: Store) -> Iterator[Episode]:
        wanted = set(self.ids)
        for head in store.episodes(full=False):
            if head.id in wanted and (verdict := self._verdict_on(store, head.id)):
                yield head.model_copy(update=outcome_of(verdict))

    def findings(self, store: Store) -> JudgeFindings:
        return findings(store, self.judge, self.judge_name, self.key)
