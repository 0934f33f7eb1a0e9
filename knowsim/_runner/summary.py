"""Means and intervals of a run, by assistant and factor. Nothing failed or unscored enters a mean."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from knowsim._records import Episode, Store
from knowsim._util.stats import mean_interval

INDICATIVE = (
    "Indicative only: a small embedded model played a role. For numbers to rely on, give each role "
    "(--assistant, --user, --judge) a stronger model, such as openai:NAME or NAME@http://127.0.0.1:8000/v1."
)


class Tally:
    """Every episode's metrics in compact columns, so that a large run summarises in little memory."""

    def __init__(self, episodes: Iterable[Episode], factors: Sequence[str]) -> None:
        self.counts: Counter[str] = Counter(complete=0, failed=0, unscored=0, needs_retry=0)
        self.failures: Counter[str] = Counter()
        self.unscored: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.rows: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self.failed: Counter[tuple[str, ...]] = Counter()
        self._columns: dict[str, array[float]] = {}
        self._clusters: list[str] = []
        for episode in episodes:
            groups = [(), (episode.assistant,)]
            groups += [(episode.assistant, f, episode.factors[f]) for f in factors if f in episode.factors]
            self._add(episode, groups)

    def _add(self, episode: Episode, groups: list[tuple[str, ...]]) -> None:
        self.counts[episode.status] += 1
        row = len(self._clusters)
        for group in groups:
            self.rows[group] += [row] * (episode.status == "complete")
        if episode.status == "failed":
            self.failed.update(groups)
            self.failures[(episode.error or "")[:300]] += 1
            return
        self.counts.update(unscored=bool(episode.unscored), needs_retry=episode.needs_retry)
        self.unscored.update(episode.unscored.keys())
        self.reasons.update({why[:200] for why in episode.unscored.values()})
        self._clusters.append(episode.cluster or episode.id)
        for name in episode.metrics:
            if name not in self._columns:
                self._columns[name] = array("d", [math.nan] * row)
        for name, column in self._columns.items():
            value = episode.metrics.get(name)
            column.append(math.nan if value is None else value)

    def means(self) -> dict[str, float | None]:
        present = ((name, [v for v in column if not math.isnan(v)]) for name, column in self._columns.items())
        return {name: math.fsum(values) / len(values) if values else None for name, values in present}

    def describe(self, group: tuple[str, ...], bounds: dict[str, Any]) -> dict[str, Any]:
        estimates: dict[str, Any] = {}
        for name, column in self._columns.items():
            rows = [row for row in self.rows[group] if not math.isnan(column[row])]
            values, clusters = [column[row] for row in rows], [self._clusters[row] for row in rows]
            estimates[name] = asdict(mean_interval(values, clusters, bounds.get(name))) if rows else None
        return {"complete": len(self.rows[group]), "failed": self.failed[group], "metrics": estimates}


def summarize(store: Store) -> dict[str, Any]:
    protocol = store.get("protocol", "run", {})
    layout = protocol.get("layout", {})
    status = store.get("status", "run", {})
    findings = store.get("findings", "run", {})
    tally = Tally(store.episodes(full=False), layout.get("group_by", ()))
    bounds = layout.get("bounds", {})
    assistants: list[dict[str, Any]] = [
        {"assistant": g[0]} | tally.describe(g, bounds) for g in sorted(tally.rows) if len(g) == 1
    ]
    for name in layout.get("headline", ())[:1]:
        assistants.sort(key=lambda row: -(row["metrics"].get(name) or {"mean": -math.inf})["mean"])
    rank = {row["assistant"]: place for place, row in enumerate(assistants)}
    orders = {factor: list(protocol["parts"].get(f"{factor}s", ())) for factor in layout.get("group_by", ())}

    def position(group: tuple[str, ...]) -> tuple[Any, ...]:
        order = orders[group[1]]
        return rank[group[0]], group[1], order.index(group[2]) if group[2] in order else len(order), group[2]

    usage = store.usage()
    pending = max(0, status.get("planned", 0) - tally.counts["complete"] - tally.counts["failed"])
    warnings = list(findings.get("warnings", ()))
    warnings += [
        f"{count} episodes lack a score, because: {why}"
        for why, count in tally.reasons.most_common(3)
        if not any(why in said for said in warnings)
    ]
    if others := status.get("others", {}):
        warnings.append(
            f"The results include {sum(others.values())} episodes that the latest command did not ask for."
        )
    return findings | {
        "suite": protocol.get("suite"),
        "folder": str(store.folder),
        "episodes": {**tally.counts, "pending": pending},
        "other_episodes": others,
        "warnings": warnings,
        "stopped": status.get("stopped"),
        "indicative": INDICATIVE if protocol.get("indicative") else None,
        "calls": sum(row["calls"] for row in usage),
        "cached_calls": sum(row["cached"] for row in usage),
        "cost": None if any(row["cost"] is None for row in usage) else sum(row["cost"] for row in usage),
        "metrics": tally.means() | findings.get("metrics", {}),
        "assistants": assistants,
        "groups": [
            {"assistant": group[0], "factor": group[1], "value": group[2]} | tally.describe(group, bounds)
            for group in sorted((group for group in tally.rows if len(group) == 3), key=position)
        ],
        "usage": usage,
        "failures": dict(tally.failures.most_common(10)),
        "unscored": dict(tally.unscored),
        "notes": store.call_notes(),
    }
