"""What the rest of a run would take, worked out with no call and no write."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypedDict

from knowsim._judges.judge import Expected
from knowsim._models import Model, price_of
from knowsim._models.reasoning import is_reasoner
from knowsim._records import Episode, Store
from knowsim._records.store import FILE_NAME, total_cost
from knowsim._runner.folder import extended_protocol
from knowsim._runner.run import Run
from knowsim._runner.settings import Settings
from knowsim._runner.suite import Suite
from knowsim._util.errors import InputError

_REASONING_TOKENS = 1000
_ALLOWED = (
    f"Up to {_REASONING_TOKENS:,} tokens a call are allowed for the reasoning of {{}}. It may use more."
)


class Expense(TypedDict):
    role: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class Estimate(TypedDict):
    dry_run: bool
    suite: str
    episodes: dict[str, int]
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    metrics: dict[str, float]
    warnings: list[str]
    usage: list[Expense]


class DryRun(Run):
    """A run that was only estimated: `summary` has the estimate, and there are no episodes."""

    def __init__(self, suite: Suite, settings: Settings) -> None:
        self.folder, self._stopped = Path(settings.out or ""), None
        exists = settings.out and (self.folder / FILE_NAME).is_file()
        with Store(self.folder) if exists else nullcontext() as store:
            self._protocol = extended_protocol(store, suite)
            self._estimate = _estimate(suite, store)

    def __repr__(self) -> str:
        return f"DryRun({self._estimate!r})"

    def _repr_html_(self) -> Any:
        return None

    @property
    def protocol(self) -> dict[str, Any]:
        return dict(self._protocol)

    def summary(self) -> dict[str, Any]:
        return dict(self._estimate)

    def episodes(self) -> Iterator[Episode]:
        return iter(())


def check_prices(models: Iterable[Model], settings: Settings) -> None:
    for model in models if settings.budget is not None else ():
        if price_of(model, 1, 1) is None:
            raise InputError(
                f"A budget needs a price for {model.name}, and none is known. "
                "Give its `price` in a --config file or to load_model, or limit the run with --max-calls."
            )


def _estimate(suite: Suite, store: Store | None) -> Estimate:
    counts = {"complete": 0, "failed": 0, "pending": 0}
    totals: dict[tuple[str, str], list[int]] = {}
    models: dict[tuple[str, str], Model] = {}
    for job in suite.jobs():
        if store and suite.is_done(store, job):
            counts["complete"] += 1
            continue
        counts["pending"] += 1
        answered = store.answered(job.id) if store else {}
        for role, model, calls, *tokens in suite.expected_calls(job):
            name = (role, model.name)
            replayed = min(calls, answered.get(name, 0))
            answered[name] = answered.get(name, 0) - replayed
            if left := calls - replayed:
                models[name], more = model, (left, *(count * left // calls for count in tokens))
                totals[name] = [a + b for a, b in zip(totals.get(name, (0, 0, 0)), more, strict=True)]
    rows = [Expected(name[0], models[name], *total) for name, total in sorted(totals.items())]
    return estimate_of(suite.name, counts, rows)


def estimate_of(name: str, counts: dict[str, int], rows: Iterable[Expected]) -> Estimate:
    usage, reasoners = [], set()
    for role, model, calls, read, written in rows:
        if reasoning := _reasoning(model, calls, written):
            reasoners.add(model.name)
        usage.append(_row(role, model, calls, read, written + reasoning))
    return {
        "dry_run": True,
        "suite": name,
        "episodes": counts,
        "calls": sum(row["calls"] for row in usage),
        "input_tokens": sum(row["input_tokens"] for row in usage),
        "output_tokens": sum(row["output_tokens"] for row in usage),
        "cost": total_cost(row["cost"] for row in usage),
        "metrics": {},
        "warnings": [_ALLOWED.format(model) for model in sorted(reasoners)],
        "usage": usage,
    }


def _reasoning(model: Model, calls: int, written: int) -> int:
    """The tokens to allow for these calls' reasoning, which counts towards a token limit."""
    if model.embedded or not is_reasoner(model.name, model._params):
        return 0
    return max(0, min(_REASONING_TOKENS * calls, (model.max_tokens or sys.maxsize) * calls - written))


def _row(role: str, model: Model, calls: int, read: int, written: int) -> Expense:
    # The average call is priced, because some prices rise with the size of a prompt.
    each = price_of(model, round(read / calls), round(written / calls))
    cost = None if each is None else each * calls
    return Expense(
        role=role, model=model.name, calls=calls, input_tokens=read, output_tokens=written, cost=cost
    )
