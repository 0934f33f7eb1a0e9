"""A plain function as a judge."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Real
from typing import Any

from knowsim._judges.judge import MISQUOTED, Judge, failed_verdict, unscored
from knowsim._judges.material import applicable, material_of, messages_of, occurs
from knowsim._judges.rubrics import Criterion
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Episode, Score, Verdict
from knowsim._util.errors import InputError, RunStopped
from knowsim._util.plugins import function_hash

_SHOWN = ("question", "reference", "topic")
_HIDDEN_STATE = ("start", "steps")


class FunctionJudge(Judge):
    def __init__(self, function: Callable[[Episode], Any], rubric: RubricSource, name: str = "") -> None:
        if not callable(function):
            raise InputError(f"A judge's function should be callable, not {type(function).__name__}.")
        self.function = function
        super().__init__(name or getattr(function, "__name__", type(function).__name__), rubric)

    def settings(self) -> dict[str, object]:
        return super().settings() | {"source": function_hash(self.function)}

    async def ajudge(self, episode: Episode) -> Verdict:
        material = material_of(episode)
        criteria = applicable(self.rubric, material)
        if not criteria:
            return self.verdict({})
        keys = _SHOWN + _HIDDEN_STATE * any(one.needs == "trajectory" for one in criteria)
        details = {key: episode.details[key] for key in keys if key in episode.details}
        shown = {"messages": messages_of(episode), "details": details, "verdicts": [], "metrics": {}}
        blind = episode.model_copy(update=shown | {"assistant": "", "cluster": ""})
        try:
            result = await asyncio.to_thread(partial(self.function, blind.model_copy(deep=True)))
            result = await result if inspect.isawaitable(result) else result
        except RunStopped:
            raise
        except Exception as error:
            return failed_verdict(self, episode, error)
        if not isinstance(result, Mapping):
            if len(criteria) > 1 and result is not None:
                names = ", ".join(one.id for one in criteria)
                return self.verdict(unscored(criteria, f"{self.name} should return a dict with: {names}."))
            result = {criteria[0].id: result}
        scores = {one.id: _checked(result.get(one.id), one) for one in criteria}
        for one in criteria:
            score = scores[one.id]
            if score.quote and not occurs(score.quote, score.turn, material["lines"]):
                scores |= unscored([one], MISQUOTED)
        return self.verdict(scores)


def _checked(given: Any, criterion: Criterion) -> Score:
    value: Any = given.value if isinstance(given, Score) else given
    value = value.item() if type(value).__module__ == "numpy" and value.size == 1 else value
    low, high = criterion.scale
    if value is None:
        return given if isinstance(given, Score) else Score(value=None, reason="The function gave no score.")
    if not (isinstance(value, Real) and low <= float(value) <= high):
        return Score(value=None, reason=f"{str(value)[:60]!r} is not a number from {low} to {high}.")
    return given if isinstance(given, Score) else Score(value=float(value))
