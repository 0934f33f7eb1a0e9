"""The suites that give one verdict an episode."""

import json
from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from knowsim._grading.judging.findings import JudgeFindings, findings
from knowsim._grading.judging.kept_rubrics import known_rubrics
from knowsim._grading.judging.sources import SUITE
from knowsim._judges import Judge
from knowsim._judges.judge import ExpectedCalls, verdict_or_failure
from knowsim._judges.material import applicable, material_of
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._judges.rubrics import Rubric
from knowsim._models import Model
from knowsim._records import Episode, Store, Verdict
from knowsim._runner import Job, Layout, Suite
from knowsim._runner.passes import Pass
from knowsim._runner.results import Definition, Outcome, Parts
from knowsim._util.hashing import derive_seed, digest


def size_in_tokens(episode: Episode) -> int:
    return sum(len(message["content"]) // 4 + 15 for message in episode.messages)


def expected_for(judge: Judge | PairwiseJudge, *episodes: Episode) -> ExpectedCalls:
    """The calls of one verdict or comparison. Criteria about a hidden state cost none where there is none."""
    if not all(one.details.get("steps") for one in episodes):
        judge = copy(judge)
        asked = tuple(one for one in judge.rubric.criteria if one.needs == "transcript")
        judge.rubric = judge.rubric.model_copy(update={"criteria": asked})
    return judge.expected_calls(sum(map(size_in_tokens, episodes)))


class JudgingPass(Pass):
    name = SUITE

    def __init__(self, store: Store, judge: Judge | PairwiseJudge) -> None:
        super().__init__(store.folder, f"judge-{digest(judge.settings(), 12)}")
        self.judge = judge

    def settings(self) -> Definition:
        return {"judge": self.judge.settings()}

    def models(self) -> list[Model]:
        return self.judge.models()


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
    """New verdicts beside a saved run's episodes, whose metrics and earlier verdicts stay as they are.

    A judge is not asked again what it has answered, whether in the run itself or under another rubric.
    """

    judge: Judge

    def __init__(self, store: Store, judge: Judge, ids: Sequence[str]) -> None:
        super().__init__(store, judge)
        self.ids, self.layout, self._hash = ids, layout_of(judge.rubric), judge.rubric.hash
        self._earlier = self._earlier_judgings(store)
        self._is_the_runs_own = self._earlier.get("run") == (judge.name, self._hash)
        self.judge_name = judge.name if self._is_the_runs_own else self._own_name(store)

    def _earlier_judgings(self, store: Store) -> dict[str, tuple[str, str]]:
        """The key of each judging by this very judge → the name and rubric hash of its verdicts."""
        mine, found = _but_for_rubric(json.loads(json.dumps(self.judge.settings()))), {}
        for key, protocol in store.documents("protocol").items():
            theirs = protocol.get("settings", {}).get("judge")
            if key != self.key and isinstance(theirs, dict) and _but_for_rubric(theirs) == mine:
                filed = theirs if key == "run" else store.get("judge", key)
                if filed:
                    found[key] = filed["name"], filed["rubric_hash"]
        return found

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
            rubrics = known_rubrics(store)
            for name in self.ids:
                if episode := store.episode(name):
                    answered = list(self._answered(episode, rubrics))[:1]
                    yield self.job(name, episode, episode.model_copy(update={"verdicts": answered}))

    def _answered(self, episode: Episode, rubrics: Mapping[str, Rubric]) -> Iterator[Verdict]:
        """This judge's verdicts under rubrics that asked it exactly the same, stamped with this one."""
        rubric = self.judge.rubric
        stamp = {"rubric": rubric.name, "rubric_version": rubric.version, "rubric_hash": self._hash}
        for one in episode.verdicts:
            if one.error or (one.judge, one.rubric_hash) not in self._earlier.values():
                continue
            then, material = rubrics.get(one.rubric_hash), material_of(episode)
            if then and applicable(then, material) == applicable(rubric, material):
                yield one.model_copy(update=stamp)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        return {"verdicts": job.payload.verdicts or [await verdict_or_failure(self.judge, job.payload)]}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return [] if job.payload.verdicts else expected_for(self.judge, job.payload)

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
        # An import's metrics are its judge's scores, so a verdict that had failed now fills them in.
        if self._is_the_runs_own and (imported := store.episode(name)) and imported.suite == SUITE:
            store.save(imported.model_copy(update=outcome_of(verdict)))

    def results(self, store: Store) -> Iterator[Episode]:
        wanted = set(self.ids)
        for head in store.episodes(full=False):
            if head.id in wanted and (verdict := self._verdict_on(store, head.id)):
                yield head.model_copy(update=outcome_of(verdict))

    def findings(self, store: Store) -> JudgeFindings:
        return findings(store, self.judge, self.judge_name, self.key)


def _but_for_rubric(settings: Mapping[str, object]) -> Mapping[str, object]:
    return {k: v for k, v in settings.items() if k not in ("rubric", "rubric_version", "rubric_hash")}
