"""The agent rates the sessions of HALIE's people, and holds no conversation of its own."""

from collections.abc import Iterator
from itertools import product

from knowsim._grading.judging.findings import SHORTENED
from knowsim._grading.judging.scoring import outcome_of, size_in_tokens
from knowsim._grading.judging.sources import episode_of, sample
from knowsim._judges.judge import ExpectedCalls
from knowsim._records import Store
from knowsim._records.transcripts import Transcript
from knowsim._runner import Job, Layout
from knowsim._runner.results import Outcome, Parts
from knowsim._runner.settings.jobs import IqaSettings
from knowsim._suites.iqa.base import BOUNDS, FOR_CONVERSATIONS, AgentSuite, IqaFindings
from knowsim._suites.iqa.people import rated_correlations
from knowsim._suites.iqa.reading import Source
from knowsim._suites.iqa.scores import RATINGS, Scores
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed, digest


def _answers_in(session: Transcript) -> str:
    lines = []
    for number, question in enumerate(session.extra["questions"], 1):
        chosen = dict(zip("abcd", question["choices"], strict=True)).get(question["user_answer"].lower())
        lines.append(f"{number}. {chosen or '(none)'}")
    return "\n".join(lines)


class RatingSuite(AgentSuite):
    layout = Layout(("persona",), RATINGS, bounds=BOUNDS)

    def __init__(self, plan: IqaSettings, source: Source) -> None:
        if not source.sessions:
            raise InputError(
                "--rate-transcripts needs HALIE's files. For other transcripts, use knowsim judge."
            )
        if unused := [name for name in FOR_CONVERSATIONS if getattr(plan, name)]:
            raise InputError(f"--rate-transcripts holds no conversation, so leave out {unused[0]}.")
        super().__init__(plan, source)
        if None in self.raters.values():
            raise InputError("There is nothing to do with the judge 'none'. Name a model.")
        self.sessions = sample(((one.id, one) for one in source.sessions), plan.limit, plan.seed)

    def parts(self) -> Parts:
        return {
            **super().parts(),
            "sessions": {one.id: digest([one.messages, one.labels]) for one in self.sessions},
        }

    def jobs(self) -> Iterator[Job]:
        for session, persona, repeat in product(self.sessions, self.personas, range(self.plan.repeats)):
            episode = episode_of(session)
            if self.plan.rater_sees_key:
                episode.details["user_answer"] = _answers_in(session)
            else:
                del episode.details["reference"]
            case, factors = f"{session.id}/{persona}/{repeat}", {"persona": persona, "repeat": str(repeat)}
            yield Job(
                session.assistant, case, session.id, factors, derive_seed(self.plan.seed, case), episode
            )

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        progress |= {"messages": job.payload.messages, "details": job.payload.details}
        rater = self.raters[job.factors["persona"]]
        assert rater
        return progress | outcome_of(await rater.ajudge(job.payload))

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return self.rating_calls(job, size_in_tokens(job.payload))

    def findings(self, store: Store) -> IqaFindings:
        scores = Scores(store.episodes(full=False))
        tables, warnings = self.crowd_tables(scores), self.rater_warnings(scores, store)
        rows = rated_correlations(scores, self.shares, self.source.sessions)
        tables["correlations"] = ("Correlation with HALIE's people, on their own sessions", rows)
        if short := sum(any("shortened" in v.details for v in one.verdicts) for one in store.episodes()):
            warnings.append(SHORTENED.format(count=short))
        return self.reported(tables, warnings)
