"""Episodes as a flat table: one row each, with the same columns."""

from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Any

from knowsim._models.assistants import STRATEGIES
from knowsim._records import Episode
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest
from knowsim._util.prompts import render

_FIRST = ("id", "suite", "assistant", "case", "cluster", "seed", "status")
_LAST = ("stop_reason", "error", "unscored")
_KINDS = ("factor", "metric", "verdict", "label", "measure")
# Hashes of the strategies' prompts in the first release, by which its runs are known.
_EARLIER_STRATEGIES = {
    "11f61a2907f87974": "adaptive",
    "b953c6963bbccf59": "comprehensive",
    "955d2ac4a42c1b5f": "minimal",
    "e742ff0df43564d5": "socratic",
}

Value = str | float | None


def with_strategy(episodes: Iterable[Episode], protocol: Mapping[str, Any]) -> Iterator[Episode]:
    """Episodes with the factor `strategy`, where their assistant's recorded prompt ends with one."""
    known = {name: _strategy(one) for name, one in protocol.get("parts", {}).get("assistants", {}).items()}
    for episode in episodes:
        if strategy := known.get(episode.assistant):
            episode.factors.setdefault("strategy", strategy)
        yield episode


def _strategy(definition: object) -> str | None:
    if not (isinstance(definition, Mapping) and (prompt := definition.get("system_prompt"))):
        return None
    current = (name for name in STRATEGIES if prompt.endswith(render(f"strategies/{name}")))
    return next(current, None) or _EARLIER_STRATEGIES.get(digest(prompt.rpartition("\n\n")[2].strip()))


def episode_table(episodes: Iterable[Episode]) -> tuple[dict[str, str], list[dict[str, Value]]]:
    """Column → its kind, and the rows. What an episode lacks is None."""
    rows = [_cells(episode) for episode in episodes]
    found = dict.fromkeys(key for row in rows for key in row)
    keys = [
        *(("fixed", name) for name in _FIRST),
        *(key for kind in _KINDS for key in found if key[0] == kind),
        *(("fixed", name) for name in _LAST),
    ]
    columns: dict[str, tuple[str, str]] = {}
    for kind, name in keys:
        heading = name
        # A custom metric may be called "status" or "level".
        while kind != "fixed" and (heading in columns or heading in _LAST):
            heading = f"{kind}_{heading}"
        columns[heading] = kind, name
    table = [{heading: row.get(key) for heading, key in columns.items()} for row in rows]
    return {heading: kind for heading, (kind, _) in columns.items()}, table


def _cells(episode: Episode) -> dict[tuple[str, str], Value]:
    fixed = {name: getattr(episode, name) for name in (*_FIRST, "error")} | {
        "stop_reason": episode.details.get("stop_reason"),
        "unscored": "; ".join(f"{name}: {why}" for name, why in episode.unscored.items()) or None,
    }
    verdicts = {
        f"{criterion} ({verdict.judge}, {verdict.rubric_hash})": score.value
        for verdict in episode.verdicts
        for criterion, score in verdict.scores.items()
    }
    # The other columns of an imported log, of which a diagnosis also makes factors.
    labels = episode.details.get("labels") or {}
    factors = {name: value for name, value in episode.factors.items() if name not in labels}
    kinds: dict[str, Mapping[str, Value]] = {
        "fixed": fixed,
        "factor": {**factors, "strategy": episode.factors.get("strategy")},
        "metric": episode.metrics,
        "verdict": verdicts,
        "label": labels,
        "measure": _measures(episode.details.get("replies")),
    }
    return {(kind, name): value for kind, cells in kinds.items() for name, value in cells.items()}


def _measures(replies: Any) -> dict[str, Value]:
    """The mean latency of the assistant's replies, and how many tools it called."""
    try:
        seconds = [one["latency_seconds"] for one in replies if one["latency_seconds"] is not None]
        calls = sum(len(one["tool_calls"]) for one in replies)
    except (TypeError, KeyError):  # It has none, or a custom node's details have that name.
        return {}
    return {"latency_seconds": round(fmean(seconds), 4) if seconds else None, "tool_calls": calls}


def dataframe(episodes: Iterable[Episode]) -> Any:
    try:
        import pandas
    except ImportError as error:
        raise InputError(
            "A DataFrame needs pandas. Install it with `pip install pandas`, or use `knowsim export`."
        ) from error
    columns, rows = episode_table(episodes)
    scores = [name for name, kind in columns.items() if kind in ("metric", "verdict")]
    return pandas.DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(scores, "float64"))
