"""A further pass over a saved run, with its own journal, budget and summary."""

from abc import abstractmethod
from collections.abc import Iterator
from copy import copy
from typing import Any

from knowsim._grading.judging.sources import SUITE
from knowsim._judges import Judge
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._models import Model
from knowsim._records import Episode, Store
from knowsim._runner import Job, Run, Settings, Suite, run_suite
from knowsim._runner.summary import summarize
from knowsim._util.hashing import derive_seed, digest

_COUNTS = ("calls", "cached", "requests", "input_tokens", "output_tokens")


def size_in_tokens(episode: Episode) -> int:
    return sum(len(message["content"]) // 4 + 15 for message in episode.messages)


def expected_for(judge: Judge | PairwiseJudge, *episodes: Episode) -> list[tuple[str, Model, int, int, int]]:
    """The calls of one verdict or comparison. Criteria about a hidden state cost none where there is none."""
    if not all(one.details.get("steps") for one in episodes):
        judge = copy(judge)
        asked = tuple(one for one in judge.rubric.criteria if one.needs == "transcript")
        judge.rubric = judge.rubric.model_copy(update={"criteria": asked})
    return judge.expected_calls(sum(map(size_in_tokens, episodes)))


def job_for(key: str, name: str, like: Episode, payload: Any) -> Job:
    return Job(
        like.assistant, like.case, like.cluster, like.factors, derive_seed(name), payload, f"{key}/{name}"
    )


class Pass(Suite):
    name = SUITE

    def __init__(self, store: Store, judge: Judge | PairwiseJudge) -> None:
        self.folder, self.judge = store.folder, judge
        self.key = f"judge-{digest(judge.settings(), 12)}"

    def settings(self) -> dict[str, Any]:
        return {"judge": self.judge.settings()}

    def models(self) -> list[Model]:
        return self.judge.models()

    @abstractmethod
    def results(self, store: Store) -> Iterator[Episode]:
        """What this pass has found so far, as episodes with metrics."""

    def usage(self, store: Store) -> list[dict[str, Any]]:
        totals: dict[tuple[str, str], dict[str, Any]] = {}
        for row in (row for job in self.jobs() for row in store.usage(job.id)):
            if (total := totals.setdefault((row["role"], row["model"]), row)) is not row:
                total.update({name: total[name] + row[name] for name in _COUNTS})
                total["cost"] = None if None in (total["cost"], row["cost"]) else total["cost"] + row["cost"]
        return list(totals.values())


class _PassView(Store):
    """The store as if the pass were the whole run, which is what `summarize` reads."""

    def __init__(self, suite: Pass) -> None:
        super().__init__(suite.folder)
        self._suite = suite

    def get(self, kind: str, key: str, default: Any = None) -> Any:
        return super().get(kind, self._suite.key if key == "run" else key, default)

    def episodes(self, *, full: bool = True) -> Iterator[Episode]:
        with Store(self.folder) as store:
            yield from self._suite.results(store)

    def usage(self, episode_id: str | None = None) -> list[dict[str, Any]]:
        return super().usage(episode_id) if episode_id else self._suite.usage(self)

    def call_notes(self) -> dict[str, int]:
        return {}


class Judged(Run):
    """A run whose `summary` and `protocol` are those of one judging."""

    def __init__(self, suite: Pass, stopped: str | None) -> None:
        super().__init__(suite.folder, _stopped=stopped)
        self._suite = suite

    @property
    def protocol(self) -> dict[str, Any]:
        with _PassView(self._suite) as view:
            return dict(view.get("protocol", "run", {}))

    def summary(self) -> dict[str, Any]:
        with _PassView(self._suite) as view:
            return summarize(view) | {"stopped": self._stopped}


async def run_pass(suite: Pass, options: Settings) -> Run:
    """The runner limits what a whole folder spends, so the limits are raised by what others spent there."""
    if options.dry_run:
        return await run_suite(suite, options.but(out=suite.folder), key=suite.key)
    with Store(suite.folder) as store:
        everything, mine = store.usage(), suite.usage(store)
    calls, cost = (_total(everything, name) - _total(mine, name) for name in ("calls", "cost"))
    raised = options.but(
        out=suite.folder,
        budget=None if options.budget is None else options.budget + max(cost, 0),
        max_calls=None if options.max_calls is None else options.max_calls + int(calls),
    )
    stopped = (await run_suite(suite, raised, key=suite.key))._stopped
    if stopped and (options.budget is not None or options.max_calls is not None):
        with Store(suite.folder) as store:
            mine = suite.usage(store)
        if options.max_calls is not None and _total(mine, "calls") >= options.max_calls:
            stopped = f"The limit of {options.max_calls} calls is reached."
        elif options.budget is not None and _total(mine, "cost") >= options.budget:
            stopped = f"The budget of ${options.budget:g} is spent (${_total(mine, 'cost'):.4f})."
    return Judged(suite, stopped)


def _total(usage: list[dict[str, Any]], name: str) -> float:
    return sum(row[name] or 0 for row in usage)
