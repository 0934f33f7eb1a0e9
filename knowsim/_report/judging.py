"""What judges made of a run, one judge and one rubric version at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from knowsim._grading.judging.comparing import POINTS
from knowsim._grading.judging.kept_rubrics import VersionNames, rubric_behind
from knowsim._records import Episode, Store, Verdict
from knowsim._report.answers import pairwise_verdict
from knowsim._report.conversation import Scale, Scales
from knowsim._report.snapshot import Scores, Scoring, Snapshot
from knowsim._report.tables import Means, means_of
from knowsim._runner.results import Rows
from knowsim._runner.summary import INDICATIVE, Group, Tally

_OUTCOMES = {"a": "first wins", "tie": "ties", "b": "second wins", None: "unscored"}


class Pass(TypedDict):
    judge: str
    rubric: str
    hash: str
    table: Means


class Judgings(TypedDict):
    passes: list[Pass]
    # The findings of each later pass, and whether it stopped.
    later: Rows
    pairs: Rows
    pair_verdicts: list[str]


def scales(snapshot: Snapshot, verdicts: Iterable[Verdict]) -> Scales:
    """For the rubrics that the run or this release has."""
    name_of = snapshot.version_names()
    with snapshot.store() as store:
        rubrics = {verdict.rubric_hash: rubric_behind(store, verdict) for verdict in verdicts}
    return {
        under: Scale(name_of(one.name, one.version, under), {c.id: c.scale for c in one.criteria})
        for under, one in rubrics.items()
        if one
    }


def all_scales(snapshot: Snapshot, scores: Scores) -> Scales:
    samples = {next(iter(found.values)) for found in scores.values()}
    with snapshot.store() as store:
        return scales(snapshot, [verdict for name in samples for verdict in store.verdicts(name)])


def judgings(
    snapshot: Snapshot, heads: Sequence[Episode], scores: Scores, assistants: Sequence[str]
) -> Judgings:
    bounds, name_of = all_scales(snapshot, scores), snapshot.version_names()
    with snapshot.store() as store:
        later = [
            store.get("findings", key, {})
            | {
                "stopped": store.get("status", key, {}).get("stopped"),
                "indicative": INDICATIVE if protocol.get("indicative") else None,
            }
            for key, protocol in store.documents("protocol").items()
            if key != "run"
        ]
        pairs, pair_verdicts = _pairs(store, heads, name_of)
    for one in later:
        if rubric := one.get("rubric"):
            one["rubric"] = name_of(rubric["name"], rubric["version"], rubric["hash"])
    # The suite's own tables have its judge's scores, and know which episodes may share a mean.
    own: Any = snapshot.protocol().get("settings", {}).get("judge") or {}
    passes = [
        Pass(
            judge=judge,
            rubric=found.rubric,
            hash=rubric_hash,
            table=_means(
                heads, found, assistants, bounds[rubric_hash].ranges if rubric_hash in bounds else {}
            ),
        )
        for (judge, rubric_hash), found in scores.items()
        if (judge, rubric_hash) != (own.get("name"), own.get("rubric_hash"))
    ]
    return {"passes": passes, "later": later, "pairs": pairs, "pair_verdicts": pair_verdicts}


def _means(
    heads: Sequence[Episode],
    scoring: Scoring,
    assistants: Sequence[str],
    bounds: Mapping[str, tuple[int, int]],
) -> Means:
    values = scoring.values
    judged = [head.model_copy(update={"metrics": values[head.id]}) for head in heads if head.id in values]
    tally = Tally(judged, ())
    rows: list[Group] = [
        {"assistant": name, "flagged": False, **tally.describe((name,), bounds)}
        for name in assistants
        if (name,) in tally.rows
    ]
    table = means_of(rows, (), {"layout": {"bounds": bounds}})
    # A criterion that was never scored keeps its column of dashes.
    table["columns"] = list(dict.fromkeys(name for scores in values.values() for name in scores))
    return table


def _pairs(store: Store, heads: Sequence[Episode], name_of: VersionNames) -> tuple[Rows, list[str]]:
    """The counts of each judge's choices, and what they show in words."""
    by_id, saved = {head.id: head for head in heads}, store.documents("comparison").values()
    choices: dict[tuple[str, ...], list[tuple[Episode, str | None]]] = defaultdict(list)
    for one in saved:
        for criterion, preference in one.get("preferences", {}).items():
            rubric = name_of(one["rubric"], one["rubric_version"], one["rubric_hash"])
            whose = f"{one['judge']}, {rubric} ({one['rubric_hash']})"
            a, b = (by_id.get(one[side]) or Episode(id=one[side]) for side in "ab")
            choices[whose, criterion, a.assistant, b.assistant].append((a, preference["winner"]))
    # A comparison that crashed names no pair, so it leaves every verdict open.
    crashed = sum("preferences" not in one for one in saved)
    rows, verdicts = [], []
    for key, made in choices.items():
        counts = Counter(winner for _, winner in made)
        rows.append(
            dict(zip(("judge", "criterion", "first", "second"), key, strict=True))
            | {label: counts[winner] for winner, label in _OUTCOMES.items()}
        )
        pair, metric = f"{key[2]} against {key[3]}", f"{key[1]}_wins"
        wins = (
            Episode(id=str(place), assistant=pair, cluster=a.cluster, metrics={metric: POINTS[winner]})
            for place, (a, winner) in enumerate(made)
        )
        found = Tally(wins, ()).describe((pair,), {metric: (0, 1)})
        verdicts.append(
            f"{pairwise_verdict([{**found, 'assistant': pair, 'failed': crashed}])} Judge: {key[0]}."
        )
    return rows, verdicts
