"""Users' own metrics: functions from an episode to a number."""

import asyncio
import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any, get_args, overload

from knowsim._models import ModelError
from knowsim._records import Episode
from knowsim._records.directions import Better
from knowsim._util.errors import InputError, RunStopped, unknown_name
from knowsim._util.plugins import function_hash, installed, load_entry, load_file, load_object

Measure = Callable[[Episode], Any]
Directions = Better | Mapping[str, Better] | None


@dataclass(frozen=True)
class Metric:
    name: str
    function: Measure
    better: tuple[tuple[str, Better], ...] = ()

    def __call__(self, episode: Episode) -> Any:
        return self.function(episode)

    def _definition(self) -> object:
        """What a run records. `direction_of` reads the directions from there."""
        source = function_hash(self.function)
        return {"source": source, "better": dict(self.better)} if self.better else source


@overload
def metric(function: Measure, *, better: Directions = None) -> Metric: ...
@overload
def metric(*, better: Directions = None) -> Callable[[Measure], Metric]: ...
def metric(function: Any = ..., *, better: Directions = None) -> Any:
    """Mark a function from an Episode to a number, a dict of numbers, or None (not applicable).

    `@metric(better="lower")` or `"higher"` says which way is better; for a dict of numbers, give a dict of
    those. A metric with no direction is compared, but never called better or worse.
    """
    if function is ...:
        return partial(metric, better=better)
    if not callable(function):
        raise InputError(f"A metric is a function of an episode, not {function!r}.")
    made = (
        function
        if isinstance(function, Metric)
        else Metric(getattr(function, "__name__", "metric"), function)
    )
    if better is None:
        return made
    named = better if isinstance(better, Mapping) else {made.name: better}
    for name, way in named.items():
        if way not in get_args(Better):
            raise InputError(f"The metric {name!r}: `better` should be 'higher' or 'lower', not {way!r}.")
    return replace(made, better=tuple(named.items()))


def load_metrics(sources: Iterable[Any]) -> list[Metric]:
    named: dict[str, Metric] = {}
    for one in (one for source in sources for one in _find(source)):
        if named.setdefault(one.name, one) != one:
            raise InputError(f"Two different metrics are called {one.name!r}. Rename one.")
    return list(named.values())


def _find(source: Any) -> list[Metric]:
    source = os.fspath(source) if isinstance(source, os.PathLike) else source
    if not isinstance(source, str):
        return [metric(source)]
    if source.endswith(".py"):
        if found := [value for value in vars(load_file(Path(source))).values() if isinstance(value, Metric)]:
            return found
        raise InputError(f"{source}: defines no metric. Decorate a function with @knowsim.metric.")
    if ":" in source:
        return [metric(load_object(source))]
    if source not in (plugins := installed("metrics")):
        hint = unknown_name("metric", source, plugins) if plugins else f"No metric {source!r} is installed."
        raise InputError(f"{hint} Or give file.py:name.")
    return [metric(load_entry(plugins[source]))]


async def measure(
    metrics: Sequence[Metric], episode: Episode
) -> tuple[dict[str, float | None], dict[str, str]]:
    """The values, and why each metric that failed has none."""
    values: dict[str, float | None] = {}
    unscored: dict[str, str] = {}
    for one in metrics:
        try:
            # In a thread, so that it may make blocking model calls; on a copy, so that it spoils nothing.
            result = await asyncio.to_thread(one, episode.model_copy(deep=True))
            result = await result if inspect.isawaitable(result) else result
            named = result if isinstance(result, Mapping) else {one.name: result}
            values |= {str(n): _number(n, value, {*episode.metrics, *values}) for n, value in named.items()}
        except Exception as error:
            if isinstance(error, RunStopped) or (isinstance(error, ModelError) and error.fatal):
                raise
            unscored[one.name] = f"{type(error).__name__}: {error}"
    return values, unscored


def _number(name: str, value: Any, taken: set[str]) -> float | None:
    if name in taken:
        raise ValueError(f"there is already a metric called {name!r}")
    if value is not None and not (isinstance(value, Real) and math.isfinite(value)):
        raise ValueError(f"{name} must be a finite number or None, not {value!r}")
    return None if value is None else float(value)
