"""What judges made of a run, one judge and one rubric version at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from knowsim._grading.judging.sources import rubric_behind
from knowsim._records import Episode, Store, Verdict
from knowsim._report.snapshot import Scores, Snapshot
from knowsim._runner.summary import INDICATIVE, Tally
from knowsim._util.files import check_version

Data = dict[str, Any]
_OUTCOMES = {"a": "first wins", "tie": "ties", "b": "second wins", None: "unscored"}


def scales(store: Store, verdicts: Iterable[Verdict]) -> dict[str, dict[str, tuple[int, int]]]:
    """Rubric hash → criterion → its range, for the rubrics that the run or this release has."""
    rubrics = {verdict.rubric_hash: rubric_behind(store, verdict) for verdict in verdicts}
    return {name: {c.id: c.scale for c in one.criteria} for name, one in rubrics.items() if one}


def all_scales(store: Store, scores: Scores) -> dict[str, dict[str, tuple[int, int]]]:
    samples = {next(iter(found["values"])) for found in scores.values()}
    return scales(store, (verdict for name in samples for verdict in store.verdicts(name)))


def judgings(snapshot: Snapshot, heads: Sequence[Episode], scores: Scores, assistants: Sequence[str]) -> Data:
    with snapshot.store() as store:
        bounds = all_scales(store, scores)
        later = [
            store.get("findings", key, {})
            | {
                "stopped": store.get("status", key, {}).get("stopped"),
                "indicative": INDICATIVE if protocol.get("indicative") else None,
            }
            for key, protocol in store.documents("protocol").items()
            if key != "run"
        ]
        pairs = _pairs(store, heads)
    # The suite's own tables have its judge's scores, and know which episodes may share a mean.
    own = snapshot.protocol().get("settings", {}).get("judge") or {}
    passes = [
        {"judge": judge, "rubric": found["rubric"], "hash": rubric_hash}
        | _means(heads, found["values"], assistants, bounds.get(rubric_hash, {}))
        for (judge, rubric_hash), found in scores.items()
        if (judge, rubric_hash) != (own.get("name"), own.get("rubric_hash"))
    ]
    return {"passes": passes, "later": later, "pairs": pairs}


def _means(heads: Sequence[Episode], values: Data, assistants: Sequence[str], bounds: Data) -> Data:
    judged = [head.model_copy(update={"metrics": values[head.id]}) for head in heads if head.id in values]
    tally = Tally(judged, ())
    rows = [{"assistant": a} | tally.describe((a,), bounds) for a in assistants if (a,) in tally.rows]
    columns = list(dict.fromkeys(name for scores in values.values() for name in scores))
    return {"table": {"factor": None, "rows": rows, "columns": columns, "bounds": bounds}}


def _pairs(store: Store, heads: Sequence[Episode]) -> list[Data]:
    names = {head.id: head.assistant for head in heads}
    counts: dict[tuple[str, ...], Counter[str | None]] = defaultdict(Counter)
    for one in store.documents("comparison").values():
        for criterion, preference in one.get("preferences", {}).items():
            whose = f"{one['judge']}, {one['rubric']} version {one['rubric_version']} ({one['rubric_hash']})"
            key = (whose, criterion, names.get(one["a"], ""), names.get(one["b"], ""))
            counts[key][preference["winner"]] += 1
    return [
        dict(zip(("judge", "criterion", "first", "second"), key, strict=True))
        | {label: found[winner] for winner, label in _OUTCOMES.items()}
        for key, found in counts.items()
    ]


def fragment_clusters(store: Store) -> list[Data]:
    """The newest judging first."""
    found = list(store.documents("fragment_clusters").values())
    for one in found:
        check_version(one, 1, f"{store.path}, the clusters of fragments")
    return found[::-1]
