"""Learning and load turn by turn, and how conversations ended."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from statistics import median
from typing import Any, NamedTuple, TypedDict

from knowsim._learner.knowledge import Topic, Trajectory
from knowsim._learner.knowledge.state import KNOWS_WELL
from knowsim._records import Episode
from knowsim._report.names import short_names
from knowsim._runner.results import Rows
from knowsim._util.stats import mean_interval


class Trace(NamedTuple):
    """`gain` starts before the first turn, and `load` is a multiple of the learner's capacity."""

    gain: list[float]
    load: list[float]
    stop_reason: str


class Point(TypedDict):
    turn: int
    mean: float | None
    low: float | None
    high: float | None
    n: int


class Line(TypedDict):
    assistant: str
    label: str
    style: int
    points: list[Point]


class Chart(TypedDict):
    level: str
    lines: list[Line]


class Curves(TypedDict):
    turns: int
    assistants: list[str]
    gain: list[Chart]
    load: list[Chart]
    endings: Rows


# Each conversation's cluster and trace.
_Group = list[tuple[str, Trace]]


def trace_of(details: Mapping[str, Any], topics: dict[str, Topic] | None = None) -> Trace | None:
    """`topics` collects those met so far, as checking one again for each episode is slow."""
    topics = {} if topics is None else topics
    name = str(topic.get("id")) if isinstance(topic := details.get("topic"), dict) else ""
    if not (path := Trajectory._read(details, topics.get(name))):
        return None
    topics[name] = path.topic
    began = sum(path.start.levels.values())
    headroom = KNOWS_WELL * len(path.start.levels) - began
    rises = [0, *(sum(step["state"]["levels"].values()) - began for step in path.steps)]
    return Trace(
        [count / headroom if headroom else 0.0 for count in rises],
        [step["load"] / step["threshold"] for step in path.steps],
        path.stop_reason or "the graph",
    )


def curves(
    heads: Sequence[Episode], traces: Mapping[str, Trace], assistants: Sequence[str], levels: Sequence[str]
) -> Curves | None:
    """One chart of each kind for each level, with a line for each assistant."""
    groups: dict[tuple[str, str], _Group] = defaultdict(list)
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
    series = short_names([name for name in assistants if any((level, name) in groups for level in order)])

    def chart(level: str, points: Callable[[_Group], list[Point]]) -> Chart:
        lines = [
            Line(assistant=name, label=label, style=style, points=points(groups[level, name]))
            for style, (name, label) in enumerate(series.items())
            if (level, name) in groups
        ]
        return Chart(level=level, lines=lines)

    reasons = dict.fromkeys(sorted({t.stop_reason for group in groups.values() for _, t in group}), "none")
    return Curves(
        turns=turns,
        assistants=list(series),
        gain=[chart(level, _gain) for level in order],
        load=[chart(level, _load) for level in order],
        endings=[
            {"level": level, "assistant": name, **reasons, **_endings(groups[level, name])}
            for level in order
            for name in series
            if (level, name) in groups
        ],
    )


def _point(turn: int, values: list[float], clusters: list[str], bounds: tuple[float, float]) -> Point:
    found = mean_interval(values, clusters, bounds)
    return {"turn": turn, "mean": found.mean, "low": found.low, "high": found.high, "n": found.n}


def _gain(group: _Group) -> list[Point]:
    """A learner who has left keeps what they learnt. Dropping them would bend the curve."""
    clusters = [cluster for cluster, _ in group]
    start: Point = {"turn": 0, "mean": 0.0, "low": None, "high": None, "n": len(group)}
    last = max(len(trace.load) for _, trace in group)
    lowest = min(min(trace.gain) for _, trace in group)  # 0, unless the rule lets levels fall.
    return [start] + [
        _point(turn, [trace.gain[min(turn, len(trace.load))] for _, trace in group], clusters, (lowest, 1))
        for turn in range(1, last + 1)
    ]


def _load(group: _Group) -> list[Point]:
    """Only conversations that are still going have a load."""
    points = []
    for turn in range(1, max(len(trace.load) for _, trace in group) + 1):
        if going := [(cluster, trace.load[turn - 1]) for cluster, trace in group if len(trace.load) >= turn]:
            points.append(_point(turn, [v for _, v in going], [c for c, _ in going], (0, float("inf"))))
    return points


def _endings(group: _Group) -> dict[str, str]:
    lengths = defaultdict(list)
    for _, trace in group:
        lengths[trace.stop_reason].append(len(trace.load))
    return {
        reason: f"{len(found)} of {len(group)}, at turn {median(found):g}"
        for reason, found in sorted(lengths.items())
    }
