"""Rate a saved run's last replies again, for new pass rates."""

from collections.abc import Iterator, Sequence

from knowsim._grading.judging.scoring import ScoringPass
from knowsim._judges import Judge
from knowsim._judges.judge import verdict_or_failure
from knowsim._records import Episode, Store
from knowsim._runner import Job
from knowsim._runner.results import Outcome
from knowsim._suites.curate.evaluator import kind_of_ambiguity, rating_in
from knowsim._suites.curate.results import LAYOUT, CurateFindings, findings, rerated


class RatingPass(ScoringPass):
    name = "curate"

    def __init__(self, store: Store, judge: Judge, ids: Sequence[str]) -> None:
        super().__init__(store, judge, ids)
        self.layout = LAYOUT

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        verdict = await verdict_or_failure(self.judge, job.payload)
        if rating_in(verdict) == "ambiguous":
            verdict.details["ambiguity"], verdict.error = await kind_of_ambiguity(self.judge, job.payload)
        return {"verdicts": [verdict]}

    def results(self, store: Store) -> Iterator[Episode]:
        return map(rerated, super().results(store))

    def findings(self, store: Store) -> CurateFindings:
        rated = findings(self.results(store), ())
        judged = super().findings(store)
        # A mean of the ratings is no result here, so its movement is left to --json.
        return {**judged, **rated, "warnings": judged["warnings"]}
