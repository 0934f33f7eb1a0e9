"""What judges made of a run, one judge and one rubric version at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict

from knowsim._grading.judging.kept_rubrics import VersionNames, rubric_behind
from knowsim._records import Episode, Store, Verdict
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
        pairs = _pairs(store, heads, name_of)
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
    return {"passes": passes, "later": later, "pairs": pairs}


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


def _pairs(store: Store, heads: Sequence[Episode], name_of: VersionNames) -> Rows:
    names = {head.id: head.assistant for head in heads}
    counts: dict[tuple[str, ...], Counter[str | None]] = defaultdict(Counter)
    for one in store.documents("comparison").values():
        for criterion, preference in one.get("preferences", {}).items():
            rubric = name_of(one["rubric"], one["rubric_version"], one["rubric_hash"])
            whose = f"{one['judge']}, {rubric} ({one['rubric_hash']})"
            key = (whose, criterion, names.get(one["a"], ""), names.get(one["b"], ""))
            counts[key][preference["winner"]] += 1
    return [
        dict(zip(("judge", "criterion", "first", "second"), key, strict=True))
        | {label: found[winner] for winner, label in _OUTCOMES.items()}
        for key, found in counts.items()
    ]
