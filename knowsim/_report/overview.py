"""A run's results as tables, for any suite. The stored layout says which metrics and factors to show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from knowsim._learner.knowledge import USER_LEVELS
from knowsim._records import Episode
from knowsim._records.directions import direction_of
from knowsim._report.answers import own_result
from knowsim._report.conversation import what_went_wrong
from knowsim._report.curves import Curves, curves
from knowsim._report.judging import Judgings, judgings
from knowsim._report.names import as_listed, circumstances_of, rating_of, subject_of, words
from knowsim._report.protocol import describe_protocol
from knowsim._report.recurring import Diagnosis, diagnosis
from knowsim._report.snapshot import Snapshot, State
from knowsim._report.tables import Finding, Means, assistants_in, by_factor, findings_of, means_of
from knowsim._runner.pairs import Row
from knowsim._runner.standing import Standing
from knowsim._runner.summary import Summary

WORST_EACH = 3
_MOST_WORST = 30


class Gap(NamedTuple):
    row: Row
    # The ids of two episodes on one case, whose gap is the median one.
    example: tuple[str, str] | None


class Headline(TypedDict):
    name: str
    started: str
    state: State
    summary: Summary
    verdict: str
    # False where the run's question is not which assistant leads. Its findings then come first.
    ranks: bool
    gaps: list[Gap]
    ranked_by: str | None
    ranking: Means
    by_first: Means | None
    findings: list[Finding]
    awaits_responsiveness: bool


class Titled(NamedTuple):
    title: str
    overall: Means
    split: Means | None


class Worst(NamedTuple):
    episode: Episode
    subject: str
    circumstances: list[str]
    rating: str | None
    why: str


class Details(TypedDict):
    summary: Summary
    ranked_by: str | None
    by_factor: list[Means]
    curves: Curves | None
    tables: list[Titled]
    findings: list[Finding]
    diagnosis: Diagnosis
    judgings: Judgings
    worst: list[Worst]
    protocol: Mapping[str, object]


def headline(snapshot: Snapshot) -> Headline:
    """What the first screen needs, and no more."""
    protocol, heads = snapshot.protocol(), snapshot.heads()
    # A check's verdict says whether any model was called.
    summary = snapshot.summary(heads, brief=protocol.get("suite") != "check")
    layout, standing = protocol.get("layout", {}), summary["verdict"]
    elsewhere = {name for names in layout.get("tables", {}).values() for name in names}
    names = layout.get("headline") or [name for name in summary["metrics"] if name not in elsewhere]
    verdict, ranks = _verdict(summary)
    return Headline(
        name=snapshot.name,
        started=protocol.get("started", ""),
        state=snapshot.state(),
        summary=summary,
        verdict=verdict,
        ranks=ranks,
        gaps=_gaps(standing, heads) if standing and ranks else [],
        ranked_by=standing["metric"] if standing else None,
        ranking=means_of(assistants_in(summary, protocol), names, protocol),
        by_first=by_factor(summary, next(iter(layout.get("group_by", ())), None), names, protocol),
        findings=findings_of(summary, protocol),
        awaits_responsiveness=not snapshot.is_scored,
    )


def details(snapshot: Snapshot) -> Details:
    protocol, heads, scores = snapshot.protocol(), snapshot.heads(), snapshot.scores()
    summary, layout = snapshot.summary(heads), protocol.get("layout", {})
    factors, entrants = layout.get("group_by", ()), assistants_in(summary, protocol)
    assistants = [row["assistant"] for row in entrants]
    levels = list(protocol.get("parts", {}).get("levels", USER_LEVELS))
    first = next(iter(factors), None)
    tables = [
        Titled(title, means_of(entrants, names, protocol), by_factor(summary, first, names, protocol))
        for title, names in layout.get("tables", {}).items()
    ]
    worst = worst_first(heads, protocol)[: min(_MOST_WORST, WORST_EACH * len(assistants))]
    return Details(
        summary=summary,
        ranked_by=ranked_by(protocol),
        by_factor=[t for f in factors[1:] if (t := by_factor(summary, f, layout["headline"], protocol))],
        curves=curves(heads, snapshot.traces(), assistants, levels),
        tables=[table for table in tables if table.overall["columns"]],
        findings=findings_of(summary, protocol) if _verdict(summary)[1] else [],
        diagnosis=diagnosis(snapshot, heads),
        judgings=judgings(snapshot, heads, scores, assistants),
        worst=[
            Worst(one, subject_of(one), circumstances_of(one), rating_of(one), what_went_wrong(one))
            for one in map(as_listed, snapshot.whole(worst))
        ],
        protocol=describe_protocol(protocol, scores),
    )


def ranked_by(protocol: Mapping[str, Any]) -> str | None:
    return next(iter(protocol.get("layout", {}).get("headline", ())), None)


def worst_first(heads: Sequence[Episode], protocol: Mapping[str, Any]) -> list[Episode]:
    """Each assistant's worst, then each one's second worst, and so on. An unscored episode is not bad."""
    metric = ranked_by(protocol) or ""
    sign = -1 if direction_of(metric, protocol) == "lower" else 1
    scored: dict[str, list[tuple[float, str, Episode]]] = defaultdict(list)
    for head in heads:
        if head.status == "complete" and (value := head.metrics.get(metric)) is not None:
            scored[head.assistant].append((sign * value, head.id, head))
    places = [(place, *row) for rows in scored.values() for place, row in enumerate(sorted(rows))]
    return [row[-1] for row in sorted(places)]


def _verdict(summary: Summary) -> tuple[str, bool]:
    """In words, and whether they are about which assistant leads."""
    standing, own = summary["verdict"], own_result(summary)
    if own and not (standing and own.verdict == standing["text"]):
        return own.verdict, False
    if not standing:
        return "", True
    return standing["text"].replace(f" on {standing['metric']}", f" on {words(standing['metric'])}"), True


def _gaps(standing: Standing, heads: Sequence[Episode]) -> list[Gap]:
    scored: dict[str, dict[str, tuple[float, Episode]]] = defaultdict(dict)
    for head in heads:
        if (value := head.metrics.get(standing["metric"])) is not None:
            scored[head.assistant][head.case or head.id] = value, head

    def example(row: Row) -> tuple[str, str] | None:
        rivals, factor = scored[row["b"]], row.get("factor", "")
        pairs = sorted(
            (value - rivals[case][0], head.id, rivals[case][1].id)
            for case, (value, head) in scored[row["a"]].items()
            if case in rivals and head.factors.get(factor) == row.get("value")
        )
        return pairs[len(pairs) // 2][1:] if pairs else None

    rows = [*standing["comparisons"], *(row for group in standing["groups"] for row in group["comparisons"])]
    return [Gap(row, example(row)) for row in rows]
