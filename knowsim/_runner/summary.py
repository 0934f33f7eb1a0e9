"""Means and intervals of a run, by assistant and factor. Nothing failed or unscored enters a mean."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NotRequired, TypedDict, cast

from knowsim._records import Episode, Store
from knowsim._records.store import Usage, total_cost
from knowsim._runner.pairs import in_order
from knowsim._runner.standing import Field, Standing
from knowsim._util.stats import mean_interval
from knowsim._util.stats.intervals import Bounds, Caution

INDICATIVE = (
    "Indicative only: a small embedded model played a role. For numbers to rely on, give each role "
    "(--assistant, --user, --judge) a stronger model, such as openai:NAME or NAME@http://127.0.0.1:8000/v1."
)
_NETWORK = r"\w*(Timeout|Connect|RateLimit)\w*"
_PASSING = re.compile(rf"(unavailable|unparseable|{_NETWORK}):|\d+ workers were lost")
# Those kinds also hold a rejected request, a fault in the user's own code, and too low a limit on tokens.
_LASTING = re.compile(
    rf"HTTP 4(?!08|09|2[3459]|99)\d\d|: (?!{_NETWORK})\w*(Error|Exception): |max_tokens|: it returned "
)


class Mean(TypedDict):
    """An `Estimate` as JSON."""

    mean: float
    low: float | None
    high: float | None
    n: int
    clusters: int
    caution: Caution | None


class Scores(TypedDict):
    complete: int
    failed: int
    metrics: dict[str, Mean | None]


class Group(Scores):
    """One assistant's scores: on all of its own cases, or on those with one value of a factor."""

    assistant: str
    factor: NotRequired[str]
    value: NotRequired[str]
    # It lost many cases that others did not, so it comes last whatever its means.
    flagged: bool


class Summary(TypedDict):
    """What every run's summary holds. A suite's findings add keys of their own."""

    suite: str | None
    folder: str
    episodes: dict[str, int]
    other_episodes: dict[str, int]
    warnings: list[str]
    verdict: Standing | None
    stopped: str | None
    # Whether the same command would get further: it stopped, or a fault may have passed.
    rerun_helps: bool
    indicative: str | None
    calls: int
    cached_calls: int
    cost: float | None
    metrics: dict[str, float | None]
    assistants: list[Group]
    groups: list[Group]
    usage: list[Usage]
    failures: dict[str, int]
    unscored: dict[str, int]
    notes: dict[str, int]


def may_pass(error: str) -> bool:
    """Whether an episode that failed so may succeed unchanged. An overflow or a refusal would come again."""
    return bool(_PASSING.match(error)) and not _LASTING.search(error)


class Tally:
    """Every episode's metrics in compact columns, so that a large run summarises in little memory."""

    def __init__(
        self, episodes: Iterable[Episode], factors: Sequence[str], only: Collection[str] = ()
    ) -> None:
        """With `only`, other metrics get no mean."""
        self._only = only
        self.counts: Counter[str] = Counter(complete=0, failed=0, unscored=0, needs_retry=0)
        self.failures: Counter[str] = Counter()
        self.unscored: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()
        self.rows: dict[tuple[str, ...], list[int]] = defaultdict(list)
        self.failed: Counter[tuple[str, ...]] = Counter()
        # How many episodes were given each metric, or tried for it.
        self.present: Counter[str] = Counter()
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
        self.present.update({*episode.metrics, *episode.unscored})
        for name in episode.metrics:
            if name not in self._columns and (not self._only or name in self._only):
                self._columns[name] = array("d", [math.nan] * row)
        for name, column in self._columns.items():
            value = episode.metrics.get(name)
            column.append(math.nan if value is None else value)

    def means(self) -> dict[str, float | None]:
        present = ((name, [v for v in column if not math.isnan(v)]) for name, column in self._columns.items())
        return {name: math.fsum(values) / len(values) if values else None for name, values in present}

    def describe(self, group: tuple[str, ...], bounds: Mapping[str, Bounds]) -> Scores:
        estimates: dict[str, Mean | None] = {}
        for name, column in self._columns.items():
            rows = [row for row in self.rows[group] if not math.isnan(column[row])]
            values, clusters = [column[row] for row in rows], [self._clusters[row] for row in rows]
            estimates[name] = (
                cast(Mean, asdict(mean_interval(values, clusters, bounds.get(name)))) if rows else None
            )
        return {"complete": len(self.rows[group]), "failed": self.failed[group], "metrics": estimates}


def summarize(
    store: Store,
    key: str = "run",
    episodes: Iterable[Episode] | None = None,
    job_prefix: str = "",
    *,
    brief: bool = False,
) -> Summary:
    """Of the run; or of the pass over it that has this key, these results and jobs with this prefix.

    A `brief` one is quick on a large run: it has the headline metrics by the first factor, and no usage.
    """
    episodes = store.episodes(full=False) if episodes is None else episodes
    protocol = store.get("protocol", key, {})
    layout = protocol.get("layout", {})
    status = store.get("status", key, {})
    findings = store.get("findings", key, {})
    field = Field(protocol)
    factors, only = layout.get("group_by", ()), layout.get("headline", ()) if brief else ()
    tally = Tally(map(field.add, episodes), factors[:1] if brief else factors, only)
    verdict = field.standing()
    assistants, groups = _ranked(tally, verdict, protocol)
    usage = [] if brief else store.usage(prefix=job_prefix)
    pending = max(0, status.get("planned", 0) - tally.counts["complete"] - tally.counts["failed"])
    rubric = store.get("rubric", (findings.get("rubric") or {}).get("hash", ""), {})
    warnings = [*_flags(verdict, tally), *_never_scored(tally, rubric), *findings.get("warnings", ())]
    warnings += [
        f"{count} episodes lack a score, because: {why}"
        for why, count in tally.reasons.most_common(3)
        if not any(why in said for said in warnings)
    ]
    if others := status.get("others", {}):
        warnings.append(
            f"The results include {sum(others.values())} episodes that the latest command did not ask for."
        )
    summary: Summary = {
        "suite": protocol.get("suite"),
        "folder": str(store.folder),
        "episodes": {**tally.counts, "pending": pending},
        "other_episodes": others,
        "warnings": warnings,
        "verdict": verdict,
        "stopped": status.get("stopped"),
        "rerun_helps": bool(
            status.get("stopped")
            or pending
            or tally.counts["needs_retry"]
            or any(map(may_pass, tally.failures))
        ),
        "indicative": INDICATIVE if protocol.get("indicative") else None,
        "calls": sum(row["calls"] for row in usage),
        "cached_calls": sum(row["cached"] for row in usage),
        "cost": total_cost(row["cost"] for row in usage),
        "metrics": tally.means() | findings.get("metrics", {}),
        "assistants": assistants,
        "groups": groups,
        "usage": usage,
        "failures": dict(tally.failures.most_common(10)),
        "unscored": dict(tally.unscored),
        "notes": {} if brief else store.call_notes(job_prefix),
    }
    return cast(Summary, findings | summary)


def _ranked(
    tally: Tally, verdict: Standing | None, protocol: Mapping[str, Any]
) -> tuple[list[Group], list[Group]]:
    """The assistants in the verdict's order, and each one's groups."""
    layout = protocol.get("layout", {})
    bounds = layout.get("bounds", {})
    flagged = {place["assistant"]: place["flagged"] for place in verdict["ranking"]} if verdict else {}
    assistants: list[Group] = []
    groups: list[Group] = []
    for name in flagged or sorted(key[0] for key in tally.rows if len(key) == 1):
        flag = flagged.get(name, False)
        assistants.append({"assistant": name, "flagged": flag, **tally.describe((name,), bounds)})
        for factor in sorted(layout.get("group_by", ())):
            for value in in_order(
                [key[2] for key in tally.rows if key[:2] == (name, factor)], factor, protocol
            ):
                scores = tally.describe((name, factor, value), bounds)
                groups.append(
                    {"assistant": name, "factor": factor, "value": value, "flagged": flag, **scores}
                )
    return assistants, groups


def _flags(verdict: Standing | None, tally: Tally) -> Iterator[str]:
    for place in verdict["ranking"] if verdict else ():
        if verdict and place["flagged"]:
            failed = tally.failed[place["assistant"],]
            what = "failed on" if failed >= place["lost"] else f"has no {verdict['metric']} in"
            yield (
                f"{place['assistant']} {what} {place['lost']} of {place['cases']} cases, so it is flagged "
                "and ranked last. Its means cover only the rest, which may be the easy ones."
            )


def _never_scored(tally: Tally, rubric: Mapping[str, Any]) -> Iterator[str]:
    complete = tally.counts["complete"]
    if never := [name for name, count in tally.unscored.items() if count == complete]:
        yield f"Never scored, in any episode: {', '.join(never)}."
    skipped = defaultdict(list)
    for one in rubric.get("criteria", ()):
        # A pairwise judge's scores are named after their criteria.
        asked = max(tally.present[one["id"]], tally.present[f"{one['id']}_wins"])
        if one.get("needs") == "trajectory" and (count := complete - asked - tally.unscored["judge"]) > 0:
            skipped[count].append(one["id"])
    for count, names in skipped.items():
        yield f"Skipped in {count} of {complete} episodes, which have no hidden state: {', '.join(names)}."
