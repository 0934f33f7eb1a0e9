"""Learning and load turn by turn, and how conversations ended."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple

from knowsim._learner.knowledge.state import KNOWS_WELL
from knowsim._records import Episode
from knowsim._report.conversation import is_tracked
from knowsim._util.stats import mean_interval

Data = dict[str, Any]


class Trace(NamedTuple):
    """`gain` starts before the first turn, and `load` is a multiple of the learner's capacity."""

    gain: list[float]
    load: list[float]
    stop_reason: str


def trace_of(details: Mapping[str, Any]) -> Trace | None:
    if not (is_tracked(details) and (steps := details.get("steps"))):
        return None
    headroom = sum(KNOWS_WELL - level for level in details["start"]["levels"].values())
    began = sum(details["start"]["levels"].values())
    rises = [0, *(sum(step["state"]["levels"].values()) - began for step in steps)]
    return Trace(
        [count / headroom if headroom else 0.0 for count in rises],
        [step["load"] / step["threshold"] for step in steps],
        details.get("stop_reason") or "the graph",
    )


def curves(
    heads: Sequence[Episode], traces: Mapping[str, Trace], assistants: Sequence[str], levels: Sequence[str]
) -> Data | None:
    """One chart of each kind for each level, with a line for each assistant."""
    groups: dict[tuple[str, str], list[tuple[str, Trace]]] = defaultdict(list)
    for head in heads:
        if head.status == "complete" and head.id in traces:
            groups[head.factors.get("level", ""), head.assistant].append(
                (head.cluster or head.id, traces[head.id])
            )
    if not groups:
        return None
    turns = max(len(trace.load) for group in groups.values() for _, trace in group)
    present = dict.fromkeys(level for level, _ in groups)
    order = [level for level in dict.fromkeys([*levels, *present]) if level in present]
    series = [name for name in assistants if any((level, name) in groups for level in order)]
    charts = {
        kind: [
            {
                "level": level,
                "lines": [
                    {"assistant": name, "style": style, "points": points(groups[level, name])}
                    for style, name in enumerate(series)
                    if (level, name) in groups
                ],
            }
            for level in order
        ]
        for kind, points in (("gain", _gain), ("load", _load))
    }
    reasons = dict.fromkeys(sorted({t.stop_reason for group in groups.values() for _, t in group}), "none")
    endings = [
        {"level": level, "assistant": name, **reasons, **_endings(groups[level, name])}
        for level in order
        for name in series
        if (level, name) in groups
    ]
    return {"turns": turns, "assistants": series, **charts, "endings": endings}


def _point(turn: int, values: list[float], clusters: list[str], bounds: tuple[float, float]) -> Data:
    found = mean_interval(values, clusters, bounds)
    return {"turn": turn, "mean": found.mean, "low": found.low, "high": found.high, "n": found.n}


def _gain(group: list[tuple[str, Trace]]) -> list[Data]:
    """A learner who has left keeps what they learnt. Dropping them would bend the curve."""
    clusters = [cluster for cluster, _ in group]
    start = {"turn": 0, "mean": 0.0, "low": None, "high": None, "n": len(group)}
    last = max(len(trace.load) for _, trace in group)
    lowest = min(min(trace.gain) for _, trace in group)  # 0, unless the rule lets levels fall.
    return [start] + [
        _point(turn, [trace.gain[min(turn, len(trace.load))] for _, trace in group], clusters, (lowest, 1))
        for turn in range(1, last + 1)
    ]


def _load(group: list[tuple[str, Trace]]) -> list[Data]:
    """Only conversations that are still going have a load."""
    points = []
    for turn in range(1, max(len(trace.load) for _, trace in group) + 1):
        if going := [(cluster, trace.load[turn - 1]) for cluster, trace in group if len(trace.load) >= turn]:
            points.append(_point(turn, [v for _, v in going], [c for c, _ in going], (0, float("inf"))))
    return points


def _endings(group: list[tuple[str, Trace]]) -> Data:
    lengths = defaultdict(list)
    for _, trace in group:
        lengths[trace.stop_reason].append(len(trace.load))
    return {
        reason: f"{len(found)} of {len(group)}, at turn {median(found):g}"
        for reason, found in sorted(lengths.items())
    }
