"""A run's verdict: who leads, whether that is settled, and for which learners."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, TypedDict

from knowsim._records import Episode
from knowsim._records.directions import Better, unit_of
from knowsim._runner.pairs import (
    Cell,
    Entrant,
    Result,
    Row,
    Scale,
    advantage,
    compare_cells,
    in_order,
    is_lost,
    is_settled,
    lost_cases,
    split,
)
from knowsim._util.display import number
from knowsim._util.stats.intervals import ALPHA, MIN_CLUSTERS

# An assistant that lost this share of its cases, beyond the share that another lost, is ranked last.
_MOST_LOST = 0.1
# A lead the other way that is smaller than this share of the largest lead is no reversal.
_REVERSAL = 0.2
_MOST_NAMED = 5
_LEAST_SHOWN = 0.005


class Place(TypedDict):
    assistant: str
    # Over the cases that every assistant without a flag has a value for, where there are any.
    mean: float | None
    n: int
    cases: int
    # Cases that failed or are unscored.
    lost: int
    flagged: bool


class Lead(TypedDict):
    """`leader` is None after a tie, or when nothing pairs up. Each comparison has the first place as `a`."""

    leader: str | None
    settled: bool
    ranking: list[Place]
    comparisons: list[Row]


class GroupLead(Lead):
    value: str


class Standing(Lead):
    metric: str
    better: Better
    factor: str | None
    groups: list[GroupLead]
    depends_on_factor: bool
    text: str


class Field:
    """The entrants of one run, gathered an episode at a time, with only the metrics that may rank them."""

    def __init__(self, protocol: Mapping[str, Any]) -> None:
        self.protocol = protocol
        layout = protocol.get("layout", {})
        scales = {name: Scale.of(name, protocol) for name in layout.get("headline", ())}
        self.scales = {name: scale for name, scale in scales.items() if scale.better}
        factors = layout.get("group_by", ())
        self.factor: str | None = "level" if "level" in factors else next(iter(factors), None)
        self.cases: dict[str, dict[str, Result]] = defaultdict(dict)

    def add(self, one: Episode) -> Episode:
        metrics = {name: one.metrics[name] for name in self.scales if name in one.metrics}
        unscored = {name: "" for name in self.scales if is_lost(one, name)} if one.unscored else {}
        factors = {name: value for name, value in one.factors.items() if name == self.factor}
        result = Result(one.status, one.cluster, factors, metrics, unscored)
        self.cases[one.assistant][one.case or one.id] = result
        return one

    def standing(self) -> Standing | None:
        """By the first main metric that has a better direction and a value. None if there is none."""
        entrants = [Entrant(name, self.cases[name]) for name in sorted(self.cases)]
        for metric, scale in self.scales.items():
            if scale.better and any(_values(one, metric) for one in entrants):
                return self._by(entrants, metric, scale, scale.better)
        return None

    def _by(self, entrants: Sequence[Entrant], metric: str, scale: Scale, better: Better) -> Standing:
        (overall,) = _leads({None: entrants}, metric, scale)
        groups: list[GroupLead] = []
        if factor := self.factor:
            parts = [split(one, factor) for one in entrants]
            values = in_order({value for part in parts for value in part}, factor, self.protocol)
            fields = {(factor, value): [part[value] for part in parts if value in part] for value in values}
            if len(values) > 1:
                leads = _leads(dict(fields.items()), metric, scale)
                groups = [{"value": value, **lead} for value, lead in zip(values, leads, strict=True)]
        reversals = _reversals(groups)
        overall_words = _overall_words(overall, metric, better, unit_of(metric, self.protocol))
        words = [overall_words, _group_words(groups, factor or ""), *reversals[:1]]
        return {
            **overall,
            "metric": metric,
            "better": better,
            "factor": factor if groups else None,
            "groups": groups,
            "depends_on_factor": bool(reversals),
            "text": " ".join(filter(None, words)),
        }


def standing_of(episodes: Iterable[Episode], protocol: Mapping[str, Any]) -> Standing | None:
    """The verdict on these episodes, as in a summary. Heads are enough."""
    field = Field(protocol)
    for episode in episodes:
        field.add(episode)
    return field.standing()


def _values(entrant: Entrant, metric: str) -> dict[str, float]:
    return {case: v for case, one in entrant.cases.items() if (v := one.metrics.get(metric)) is not None}


def _ranking(entrants: Sequence[Entrant], metric: str, scale: Scale) -> list[Place]:
    values = {one: _values(one, metric) for one in entrants}
    lost = {one: sum(is_lost(case, metric) for case in one.cases.values()) for one in entrants}
    shares = {one: lost[one] / len(one.cases) for one in entrants}
    flagged = {one for one in entrants if shares[one] - min(shares.values()) >= _MOST_LOST - 1e-9}
    scored = [set(values[one]) for one in entrants if one not in flagged and values[one]]
    shared = set.intersection(*scored) if scored else set()
    places = []
    for one in entrants:
        kept = [value for case, value in values[one].items() if case in shared] or list(values[one].values())
        places.append(
            Place(
                assistant=one.label,
                mean=fmean(kept) if kept else None,
                n=len(kept),
                cases=len(one.cases),
                lost=lost[one],
                flagged=one in flagged,
            )
        )
    sign = 1 if scale.better == "lower" else -1
    return sorted(places, key=lambda p: (p["flagged"], math.inf if p["mean"] is None else sign * p["mean"]))


def _leads(
    fields: Mapping[tuple[str, str] | None, Sequence[Entrant]], metric: str, scale: Scale
) -> list[Lead]:
    """Each field's first place against the rest. It was picked from all pairs, so all are corrected for."""
    rankings, cells, unseen = [], [], 0
    for group, entrants in fields.items():
        named = {one.label: one for one in entrants}
        rankings.append(_ranking(entrants, metric, scale))
        first, *rest = (named[place["assistant"]] for place in rankings[-1])
        cells += [Cell(first, other, metric, scale, group) for other in rest]
        unseen += math.comb(len(rest), 2)
    rows = iter(compare_cells(cells, unseen))
    leads = []
    for ranking in rankings:
        lead = Lead(
            leader=None, settled=False, ranking=ranking, comparisons=[next(rows) for _ in ranking[1:]]
        )
        if (rivals := _rivals(lead)) and all(advantage(row) > 0 and not is_level(row) for row in rivals):
            lead["leader"], lead["settled"] = ranking[0]["assistant"], all(map(is_settled, rivals))
        leads.append(lead)
    return leads


def _rivals(lead: Lead) -> list[Row]:
    """The comparisons with assistants that have no flag, or else all of them."""
    rows = zip(lead["comparisons"], lead["ranking"][1:], strict=True)
    return [row for row, place in rows if not place["flagged"]] or lead["comparisons"]


def _overall_words(lead: Lead, metric: str, better: Better, unit: str) -> str:
    first, rivals = lead["ranking"][0], _rivals(lead)
    if not rivals:
        return (
            f"{first['assistant']} has {number(first['mean'], unit)} on {metric}, where {better} is better."
        )
    words = in_words(next((row for row in rivals if not is_settled(row)), rivals[0]), unit)
    if len(rivals) < len(lead["comparisons"]):
        return f"Of the assistants that are not flagged: {words}"
    return words + " It is settled ahead of the others too." * (lead["settled"] and len(rivals) > 1)


def in_words(row: Row, unit: str = "") -> str:
    """One comparison, as a sentence or two."""
    sides = [(row["a"], row["mean_a"]), (row["b"], row["mean_b"])]
    (first, ahead), (second, behind) = sides if advantage(row) >= 0 else sides[::-1]
    metric, lost = row["metric"] + " (lower is better)" * (row["better"] == "lower"), lost_cases(row)
    if ahead is None or behind is None:
        return f"No verdict on {metric}: {first} and {second} have no scored case in common."
    means = (
        f"{number(ahead, unit)} to {number(behind, unit)} on {row['n']} shared case{'s' * (row['n'] != 1)}"
    )
    if lost and not is_settled(row):
        return (
            f"No verdict on {metric}: {first} against {second} is {means}, "
            f"but the {lost} that failed or lack a score could overturn that."
        )
    if not row["difference"]:
        return f"{first} and {second} tie on {metric}, {means}."
    claim = f"{first} {'leads' if row['better'] else 'is higher than'} {second} on {metric}, {means}."
    if is_level(row):
        claim = f"{first} and {second} are about level on {metric}, {means}."
    if row["verdict"] == "untested":
        return f"{claim} That is not settled: a test needs at least {MIN_CLUSTERS} topics or other clusters."
    gap = f"the gap is {number(abs(ahead - behind), unit and ' points')}"
    if row["low"] is not None and row["high"] is not None:
        low, high = sorted(end * math.copysign(1, row["difference"]) for end in (row["low"], row["high"]))
        gap += f" ({low:.1f} to {high:.1f})" if unit else f" ({low:.2f} to {high:.2f})"
    if is_settled(row):
        return f"{claim} That is settled: {gap}."
    needed = None if is_level(row) else row["cases_to_settle"]
    more = f", and about {needed:,} more cases would tell" if needed else ""
    return f"{claim} That is not settled: {gap}{more}."


def is_level(row: Row) -> bool:
    """An unsettled gap that prints as 0.00 names no leader."""
    return not is_settled(row) and abs(advantage(row)) < _LEAST_SHOWN


def _group_words(groups: Sequence[GroupLead], factor: str) -> str:
    values: dict[str, list[str]] = defaultdict(list)
    for group in groups:
        if group["leader"]:
            values[f"{group['leader']} leads ({'' if group['settled'] else 'not '}settled)"].append(
                group["value"]
            )
        elif group["comparisons"]:
            values["nobody leads"].append(group["value"])
    parts = [f"{who} for {_listed(names)}" for who, names in values.items()]
    return f"By {factor}, {'; '.join(parts)}." if any(group["leader"] for group in groups) else ""


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more


def _reversals(groups: Sequence[GroupLead]) -> list[str]:
    by_pair: dict[frozenset[str], list[Row]] = defaultdict(list)
    for row in (row for group in groups if group["leader"] for row in _rivals(group)):
        by_pair[frozenset((row["a"], row["b"]))].append(row)
    found = sorted(filter(None, map(reversal, by_pair.values())), key=lambda one: not one["settled"])
    return [
        f"So the leader {'depends' if one['settled'] else 'may depend'} on the {one['factor']}."
        for one in found
    ]


class Reversal(TypedDict):
    """Each of two assistants leads for some value of a factor. `settled` when both leads are."""

    a: str
    b: str
    metric: str
    factor: str
    settled: bool
    text: str


def reversal(rows: Sequence[Row]) -> Reversal | None:
    """From the rows of one pair and metric, one for each value of a factor."""
    led: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        if row["better"] and (gap := advantage(row)):
            led[row["a" if gap > 0 else "b"]].append(row)
    if len(led) < 2:
        return None
    best = {who: max(some, key=lambda r: (is_settled(r), abs(advantage(r)))) for who, some in led.items()}
    small, large = sorted(abs(advantage(row)) for row in best.values())
    settled = all(map(is_settled, best.values()))
    # Two equal assistants swap places by chance, so one lead must be real, or at least beyond testing.
    noise = all(row["p_value"] is not None and row["p_value"] * len(rows) >= ALPHA for row in best.values())
    if not settled and (noise or small < _REVERSAL * large):
        return None
    leads = []
    for who, row in best.items():
        ours, theirs = (row["mean_a"], row["mean_b"])[:: 1 if who == row["a"] else -1]
        leads.append(f"{who} leads for {row['value']} ({ours:.2f} to {theirs:.2f})")
    one = rows[0]
    text = f"The leader on {one['metric']} {'depends' if settled else 'may depend'} on the {one['factor']}"
    return Reversal(
        a=one["a"],
        b=one["b"],
        metric=one["metric"],
        factor=one["factor"],
        settled=settled,
        text=f"{text}: {', and '.join(leads)}.",
    )
