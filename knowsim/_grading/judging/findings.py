"""What a judging shows beyond its means: what moved, how debates went, and clusters of fragments."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, NamedTuple, TypedDict

from knowsim._grading.judging.kept_rubrics import VersionNames, keep_rubric, rubric_behind
from knowsim._judges import Judge
from knowsim._judges.clusters import cluster_fragments
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._judges.panel import Panel
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._judges.rubrics.families import family_warnings
from knowsim._judges.votes import member_warnings
from knowsim._records import Store, Verdict
from knowsim._runner.results import Findings, Rows, tables_of
from knowsim._util.stats import paired_difference

SHORTENED = "{count} transcripts were too long for the embedded model, which read an excerpt of each."
_SHOWN = 12


class JudgeFindings(Findings, total=False):
    judge: str
    # Its name, version and hash.
    rubric: Mapping[str, str | int]
    moved: Rows
    debate: Mapping[str, int]
    clusters: Rows
    order: Mapping[str, float | None]


class Move(NamedTuple):
    episode: str
    cluster: str
    before: float
    after: float


class Movement(TypedDict):
    n: int
    before: float | None
    after: float | None
    # The paired difference, with its interval.
    change: Mapping[str, object] | None


def movement(moves: Sequence[Move], old: Criterion | None, new: Criterion) -> tuple[Movement, list[Move]]:
    """The means and the paired change, and the episodes that crossed the pass mark or moved half a point.

    Scores on different scales, or on an unknown one, are never subtracted.
    """
    before, after = [one.before for one in moves], [one.after for one in moves]
    same_scale = old is not None and old.scale == new.scale
    change = asdict(paired_difference(after, before, [one.cluster for one in moves])) if same_scale else None
    was, now = (fmean(side) if moves else None for side in (before, after))
    changed = [
        one
        for one in moves
        if (old and old.passes(one.before) != new.passes(one.after))
        or (same_scale and abs(one.after - one.before) >= 0.5)
    ]
    return {"n": len(moves), "before": was, "after": now, "change": change}, changed


def about(store: Store, judge: Judge | PairwiseJudge, name: str, assistants: Iterable[str]) -> JudgeFindings:
    """Who judged, and on what. The rubric is kept with the run, so that its scores can always be read."""
    rubric = judge.rubric
    keep_rubric(store, rubric)
    members = member_warnings(store.episodes(), name) if isinstance(judge, Panel) else []
    return {
        "judge": name,
        "rubric": {"name": rubric.name, "version": rubric.version, "hash": rubric.hash},
        "warnings": family_warnings(sorted(assistants), [model.name for model in judge.models()]) + members,
    }


def findings(store: Store, judge: Judge, name: str, key: str) -> JudgeFindings:
    mine = (name, judge.rubric.hash)
    assistants, fragments = set(), []
    counts: Counter[str] = Counter()
    reasons: Counter[str] = Counter()
    earlier: dict[tuple[str, str], Verdict] = {}
    changes: dict[tuple[str, str, str], list[Move]] = defaultdict(list)
    for episode in store.episodes():
        verdicts = {(one.judge, one.rubric_hash): one for one in episode.verdicts}
        if (new := verdicts.pop(mine, None)) is None:
            continue
        assistants.add(episode.assistant)
        counts.update(_debate_counts(new), shortened="shortened" in new.details)
        reasons.update({score.reason[:200] for score in new.scores.values() if score.value is None})
        where = {"episode": episode.id, "assistant": episode.assistant}
        fragments += [where | one for one in new.details.get("fragments", ())]
        earlier |= verdicts
        for whose, old in verdicts.items():
            for criterion in old.scores.keys() & new.scores.keys():
                before, after = old.scores[criterion].value, new.scores[criterion].value
                if before is not None and after is not None:
                    changes[*whose, criterion].append(
                        Move(episode.id, episode.cluster or episode.id, before, after)
                    )
    found = about(store, judge, name, assistants)
    found["warnings"] += [
        f"{count} episodes lack a score, because: {why}" for why, count in reasons.most_common(3)
    ]
    if counts["shortened"]:
        found["warnings"].append(SHORTENED.format(count=counts["shortened"]))
    found["moved"] = [
        _moved(store, earlier[whose, version], judge.rubric, criterion, rows)
        for (whose, version, criterion), rows in sorted(changes.items())
    ]
    moved = [{k: v for k, v in row.items() if k not in ("episodes", "rubric_hash")} for row in found["moved"]]
    tables: dict[str, Rows] = {"What moved since earlier verdicts": moved}
    if counts["episodes"]:
        found["debate"] = {key: count for key, count in counts.items() if key != "shortened"}
        tables["The judges"] = [found["debate"]]
    if fragments:
        clusters = cluster_fragments(fragments)
        whose_clusters = {"format_version": 1, "judge": name, "rubric_hash": judge.rubric.hash}
        store.put("fragment_clusters", key, whose_clusters | {"clusters": clusters})
        shown: list[Any] = [{k: v for k, v in one.items() if k != "fragments"} for one in clusters]
        found["clusters"] = shown
        largest = sorted(shown, key=lambda one: -one["positive"] - one["negative"])
        tables["What the fragments do"] = largest[:_SHOWN]
    return found | {"tables": tables_of(tables)}


def _debate_counts(verdict: Verdict) -> dict[str, int]:
    if not (debate := verdict.details.get("debate")):
        return {}
    return {
        "episodes": 1,
        "discussed": int(len(debate["rounds"]) > 1),
        "with_a_changed_vote": int(bool(debate["moved"])),
        "ending_in_agreement": int(all(debate["agreed"].values())),
        "with_a_failed_member": int(bool(debate["failures"])),
    }


def _moved(store: Store, old: Verdict, rubric: Rubric, criterion: str, rows: list[Move]) -> dict[str, object]:
    """One criterion against one earlier judge and version."""
    then = rubric_behind(store, old)
    figures, changed = movement(
        rows, then.criterion(criterion) if then else None, rubric.criterion(criterion)
    )
    comparable = figures["change"] is not None
    most = sorted(changed, key=lambda one: -abs(one.after - one.before))[:_SHOWN] if comparable else []
    draft = VersionNames(store, rubric).draft(old.rubric, old.rubric_version, old.rubric_hash)
    return {
        "criterion": criterion,
        "earlier_judge": old.judge,
        "earlier_rubric": f"{old.rubric} v{old.rubric_version}{draft}",
        "rubric_hash": old.rubric_hash,
        **figures,
        "changed": len(changed) if comparable else None,
        "episodes": [{"id": one.episode, "before": one.before, "after": one.after} for one in most],
    }
