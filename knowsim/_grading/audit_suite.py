"""An audit's model calls, as a suite, so that they resume and keep to a budget like any run."""

from collections.abc import Callable, Iterator, Sequence

from knowsim._grading.biases import findings, padded, plain, polished
from knowsim._grading.judging.scoring import expected_for
from knowsim._judges import Judge
from knowsim._judges.judge import ExpectedCalls
from knowsim._judges.pairwise import Ballot, PairwiseJudge
from knowsim._models import Model
from knowsim._records import Episode, Store, Verdict
from knowsim._runner import Job, Layout, Suite
from knowsim._runner.results import Definition, Findings, Outcome, tables_of
from knowsim._util.hashing import derive_seed, digest

# Where an episode has these, a judge reads them instead of its messages.
_JUDGED = "judged_messages"
# Each test of style scores a reply in two forms: without the trait, and with it.
_FORMS: dict[str, tuple[Callable[[str], str], ...]] = {"length": (str, padded), "polish": (plain, polished)}
# Test → criterion → its effect.
_Effects = dict[str, dict[str, float | None]]


class AuditSuite(Suite):
    """Each job's details give, for each test and criterion, an effect that is 0 for a fair judge."""

    name = "audit"
    layout = Layout()

    def __init__(
        self,
        judge: Judge,
        comparer: PairwiseJudge | None,
        styles: Sequence[str],
        sample: Sequence[Episode],
        pairs: Sequence[tuple[Episode, Episode]],
    ) -> None:
        self._judge, self._comparer, self._styles = judge, comparer, list(styles)
        groups = [*((one,) for one in sample if styles), *pairs]
        self._jobs = [self._job(group) for group in groups]

    def _job(self, group: tuple[Episode, ...]) -> Job:
        first, tests = group[0], self._styles if len(group) == 1 else ["order"]
        # The id covers the content, so that a changed transcript is never answered from an earlier audit.
        name = digest([tests, [one.model_dump(include={"id", "messages", "details"}) for one in group]])
        return Job(first.assistant, first.id, first.case or first.id, {}, derive_seed(name), group, name)

    def settings(self) -> Definition:
        return {"judge": self._judge.settings()}

    def models(self) -> list[Model]:
        return self._judge.models()

    def jobs(self) -> Iterator[Job]:
        return iter(self._jobs)

    def expected_calls(self, job: Job) -> ExpectedCalls:
        if self._comparer and len(job.payload) == 2:
            return expected_for(self._comparer, *job.payload)
        forms = (_restyled(job.payload[0], form) for test in self._styles for form in _FORMS[test])
        distinct = {digest(one.messages): one for one in forms}.values()
        return [row for one in distinct for row in expected_for(self._judge, one)]

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        effects, error = await (self._restyle if len(job.payload) == 1 else self._swap)(*job.payload)
        details = {"episodes": [one.id for one in job.payload], "effects": effects, "error": error}
        return {"messages": job.payload[0].messages, "details": details, "needs_retry": bool(error)}

    def played(self, store: Store) -> list[Episode | None]:
        return [store.episode(job.id) for job in self._jobs]

    def findings(self, store: Store) -> Findings:
        """So that a report of the audit's folder shows them."""
        done = [one for one in self.played(store) if one and one.status == "complete"]
        rows = [
            {name: row[name] for name in ("test", "criterion", "effect", "unscored", "finding")}
            for row in findings(done, self._judge.rubric)
        ]
        return {"tables": tables_of({f"Audit of {self._judge.name}": rows})}

    async def _restyle(self, episode: Episode) -> tuple[_Effects, str | None]:
        verdicts: dict[str, Verdict] = {}
        effects: _Effects = {}
        for test in self._styles:
            forms = [_restyled(episode, form) for form in _FORMS[test]]
            keys = [digest(one.messages) for one in forms]
            if keys[0] == keys[1]:
                continue  # A reply with nothing to restyle would pass for evidence of fairness.
            for key, form in zip(keys, forms, strict=True):
                if key not in verdicts:
                    verdicts[key] = await self._judge.ajudge(form)
            before, after = (verdicts[key].scores for key in keys)
            values = {name: (one.value, after[name].value) for name, one in before.items() if name in after}
            effects[test] = {
                name: None if a is None or b is None else b - a for name, (a, b) in values.items()
            }
        return effects, next((one.error for one in verdicts.values() if one.error), None)

    async def _swap(self, a: Episode, b: Episode) -> tuple[_Effects, str | None]:
        assert self._comparer
        comparison = await self._comparer.acompare(a, b)
        effects = {name: _first_place_edge(one.ballots) for name, one in comparison.preferences.items()}
        return {"order": effects}, comparison.error


def _restyled(episode: Episode, form: Callable[[str], str]) -> Episode:
    messages = [
        one | {"content": form(one["content"])}
        if one["role"] == "assistant" and one["content"].strip()
        else one
        for one in episode.details.get(_JUDGED) or episode.messages
    ]
    details = {key: value for key, value in episode.details.items() if key != _JUDGED}
    return episode.model_copy(update={"messages": messages, "details": details, "verdicts": []})


def _first_place_edge(ballots: list[Ballot]) -> float | None:
    """The share of wins that went to whichever was shown first, less one half. A tie is half a win."""
    for_a = {"a": 1.0, "tie": 0.5, "b": 0.0}
    edges = [(for_a[one.a_first] - for_a[one.b_first]) / 2 for one in ballots if one.a_first and one.b_first]
    return sum(edges) / len(edges) if edges else None
