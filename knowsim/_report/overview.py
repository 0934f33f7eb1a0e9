"""A run's results as tables, for any suite. The stored layout says which metrics and factors to show."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from knowsim._records import Episode
from knowsim._report.conversation import what_went_wrong
from knowsim._report.curves import curves
from knowsim._report.judging import judgings
from knowsim._report.protocol import describe_protocol
from knowsim._report.snapshot import Snapshot

Data = dict[str, Any]
WORST_EACH = 3
_MOST_WORST = 30


def headline(snapshot: Snapshot) -> Data:
    """What the first screen needs, and no more."""
    return headline_of(snapshot.name, snapshot.protocol(), snapshot.summary(brief=True))


def headline_of(name: str, protocol: Data, summary: Data) -> Data:
    layout = protocol.get("layout", {})
    names = layout.get("headline") or list(summary["metrics"])
    first = next(iter(layout.get("group_by", ())), None)
    return {
        "name": name,
        "started": protocol.get("started", ""),
        "summary": summary,
        "ranked_by": ranked_by(protocol),
        "ranking": _table(summary["assistants"], names, layout),
        "by_first": _by_factor(summary, first, names, layout),
    }


def details(snapshot: Snapshot) -> Data:
    protocol, summary, heads = snapshot.protocol(), snapshot.summary(), snapshot.heads()
    layout = protocol.get("layout", {})
    factors = layout.get("group_by", ())
    assistants = [row["assistant"] for row in summary["assistants"]]
    levels = list(protocol.get("parts", {}).get("levels", ()))
    tables = [
        {
            "title": title,
            "overall": _table(summary["assistants"], names, layout),
            "split": _by_factor(summary, next(iter(factors), None), names, layout),
        }
        for title, names in layout.get("tables", {}).items()
    ]
    worst = worst_first(heads, ranked_by(protocol))[: min(_MOST_WORST, WORST_EACH * len(assistants))]
    with snapshot.store() as store:
        full = [store.episode(head.id) or head for head in worst]
    scores = snapshot.scores()
    return {
        "summary": summary,
        "ranked_by": ranked_by(protocol),
        "by_factor": [t for f in factors[1:] if (t := _by_factor(summary, f, layout["headline"], layout))],
        "curves": curves(heads, snapshot.traces(), assistants, levels),
        "tables": [table for table in tables if table["overall"]["columns"]],
        "judgings": judgings(snapshot, heads, scores, assistants),
        "worst": [{"episode": one, "why": what_went_wrong(one)} for one in full],
        "protocol": describe_protocol(protocol, scores),
    }


def ranked_by(protocol: Mapping[str, Any]) -> str | None:
    return next(iter(protocol.get("layout", {}).get("headline", ())), None)


def worst_first(heads: Sequence[Episode], metric: str | None) -> list[Episode]:
    """Each assistant's lowest, then each one's second lowest, and so on. An unscored episode is not low."""
    scored: dict[str, list[tuple[float, str, Episode]]] = defaultdict(list)
    for head in heads:
        if head.status == "complete" and (value := head.metrics.get(metric or "")) is not None:
            scored[head.assistant].append((value, head.id, head))
    places = [(place, *row) for rows in scored.values() for place, row in enumerate(sorted(rows))]
    return [row[-1] for row in sorted(places)]


def _table(rows: Sequence[Data], names: Sequence[str], layout: Mapping[str, Any]) -> Data:
    columns = [name for name in names if any(row["metrics"].get(name) for row in rows)]
    return {"factor": None, "rows": rows, "columns": columns, "bounds": layout.get("bounds", {})}


def _by_factor(summary: Data, factor: str | None, names: Sequence[str], layout: Data) -> Data | None:
    """For each of the factor's values, the assistants from best to worst there."""
    by_value = defaultdict(list)
    for group in summary["groups"]:
        if group["factor"] == factor:
            by_value[group["value"]].append(group)

    def place(row: Data) -> float:
        estimate = row["metrics"].get(next(iter(layout["headline"]), None))
        return -estimate["mean"] if estimate else float("inf")

    rows = [row for group in by_value.values() for row in sorted(group, key=place)]
    return _table(rows, names, layout) | {"factor": factor, "values": len(by_value)} if rows else None
