"""A run's verdicts, one judge and one rubric version at a time, so that none are ever mixed."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

from knowsim._grading.judging.moves import Move, movement
from knowsim._grading.judging.sources import rubric_behind
from knowsim._judges.rubrics import Criterion, Rubric, load_rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Episode, Store, Verdict
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.stats import mean_interval

Verdicts = dict[str, Verdict]


@dataclass(frozen=True)
class Scored:
    """A run's complete episodes, with their verdicts by judge and rubric hash."""

    folder: str
    episodes: dict[str, Episode]
    passes: dict[tuple[str, str], Verdicts]

    @classmethod
    def read(cls, store: Store) -> "Scored":
        episodes = {one.id: one for one in store.episodes(full=False) if one.status == "complete"}
        passes: dict[tuple[str, str], Verdicts] = {}
        for name in episodes:
            for verdict in store.verdicts(name):
                passes.setdefault((verdict.judge, verdict.rubric_hash), {})[name] = verdict
        return cls(str(store.folder), episodes, passes)

    def judges(self, rubric_hash: str | None = None) -> list[str]:
        return list(dict.fromkeys(judge for judge, under in self.passes if rubric_hash in (None, under)))

    def choose_judge(self, wanted: str | None, among: Collection[str]) -> str:
        """The judge of this name, the only one whose name holds this text, or the only one there is."""
        if wanted and wanted in among:
            return wanted
        found = [name for name in among if not wanted or wanted in name]
        if wanted and not found:
            raise InputError(f"{self.folder}: {unknown_name('judge', wanted, among)}")
        if len(found) > 1:
            listed = ", ".join(map(repr, found))
            raise InputError(
                f"{self.folder} has scores from several judges: {listed}. Choose with --judged-by."
            )
        return found[0]

    def under(self, rubric: Rubric, judge: str | None) -> tuple[str, Verdicts]:
        """One judge's name, and its verdicts under exactly this version."""
        if not (judges := self.judges(rubric.hash)):
            others = f" Its scores are under: {self.versions()}." if self.passes else ""
            raise InputError(
                f"{self.folder} has no scores under {rubric.name} version {rubric.version} ({rubric.hash})."
                f"{others} Judge it under this version with `knowsim rubric judge`."
            )
        name = self.choose_judge(judge, judges)
        return name, self.passes[name, rubric.hash]

    def versions(self) -> str:
        samples = (next(iter(verdicts.values())) for verdicts in self.passes.values())
        return ", ".join(
            dict.fromkeys(f"{v.rubric} version {v.rubric_version} ({v.rubric_hash})" for v in samples)
        )


def kept_rubric(store: Store, scored: Scored, rubric_hash: str) -> Rubric | None:
    verdicts = next(some for (_, under), some in scored.passes.items() if under == rubric_hash)
    return rubric_behind(store, next(iter(verdicts.values())))


def chosen_rubric(store: Store, scored: Scored, source: RubricSource | None, judged_by: str | None) -> Rubric:
    if not scored.passes:
        raise InputError(f"{store.folder}: no judge has scored this run. Run `knowsim judge` on it first.")
    hashes = {under for _, under in scored.passes}
    if source is not None and not (isinstance(source, str) and source in hashes):
        return load_rubric(source)
    if source is None and judged_by:
        judge = scored.choose_judge(judged_by, scored.judges())
        hashes = {under for name, under in scored.passes if name == judge}
    if source is None and len(hashes) > 1:
        raise InputError(
            f"{store.folder} has scores under several rubric versions: {scored.versions()}. They do not mix, "
            "so choose one with --rubric FILE@VERSION or --rubric HASH."
        )
    if rubric := kept_rubric(store, scored, str(source or hashes.pop())):
        return rubric
    raise InputError(f"{store.folder} was judged under {scored.versions()}. Give its file with --rubric.")


def score_of(verdict: Verdict | None, criterion: str) -> float | None:
    score = verdict.scores.get(criterion) if verdict else None
    return score.value if score else None


def passed(verdict: Verdict | None, criterion: Criterion) -> bool | None:
    score = score_of(verdict, criterion.id)
    return None if score is None else criterion.passes(score)


class CriterionSummary(TypedDict):
    criterion: str
    score: Mapping[str, Any]
    pass_rate: Mapping[str, Any]
    unscored: int


def score_summary(scored: Scored, verdicts: Verdicts, rubric: Rubric) -> list[CriterionSummary]:
    clusters = [one.cluster or name for name, one in scored.episodes.items()]
    rows: list[CriterionSummary] = []
    for criterion in rubric.criteria:
        values = [score_of(verdicts.get(name), criterion.id) for name in scored.episodes]
        passes = [passed(verdicts.get(name), criterion) for name in scored.episodes]
        rows.append(
            {
                "criterion": criterion.id,
                "score": asdict(mean_interval(values, clusters, criterion.scale)),
                "pass_rate": asdict(mean_interval(passes, clusters, (0, 1))),
                "unscored": values.count(None),
            }
        )
    return rows


def what_moved(scored: Scored, old: Rubric, new: Rubric, judge: str | None) -> dict[str, Any]:
    """One judge's scores of the same episodes under two versions."""
    name, after = scored.under(new, judge)
    if (name, old.hash) not in scored.passes:
        raise InputError(
            f"{scored.folder}: {name} gave no scores under {old.name} version {old.version}, "
            f"so judge it with `knowsim rubric judge --rubric FILE@{old.version}`."
        )
    before = scored.passes[name, old.hash]
    earlier, later = ({one.id: one for one in rubric.criteria} for rubric in (old, new))
    rows, moves = [], []
    for key in (key for key in later if key in earlier):
        both = [
            Move(episode, head.cluster or episode, a, b)
            for episode, head in scored.episodes.items()
            if (a := score_of(before.get(episode), key)) is not None
            and (b := score_of(after.get(episode), key)) is not None
        ]
        figures, changed = movement(both, earlier[key], later[key])
        flips = []
        for episode, _, a, b in changed:
            was, now = earlier[key].passes(a), later[key].passes(b)
            flips += [now] * (was != now)
            move = {"before": a, "after": b, "passed_before": was, "passes_now": now}
            moves.append({"episode": episode, "criterion": key, **move})
        rows.append(
            {
                "criterion": key,
                **figures,
                "now_pass": flips.count(True),
                "now_fail": flips.count(False),
                "left_out": len(scored.episodes) - len(both),
            }
        )
    return {
        "judge": name,
        "from": {"version": old.version, "hash": old.hash},
        "to": {"version": new.version, "hash": new.hash},
        "criteria": rows,
        "added": [key for key in later if key not in earlier],
        "removed": [key for key in earlier if key not in later],
        "episodes": moves,
    }


def earlier_rubric(store: Store, scored: Scored, rubric: Rubric, judge: str) -> Rubric | None:
    """The last other version or draft of this rubric, no newer than it, under which this judge scored."""
    frozen = {one.frozen_hash: rubric.at(one.version) for one in rubric.history}
    hashes = [under for name, under in scored.passes if name == judge and under != rubric.hash]
    found = [frozen.get(under) or kept_rubric(store, scored, under) for under in reversed(hashes)]
    kin = [one for one in found if one and one.name == rubric.name and one.version <= rubric.version]
    return max(kin, key=lambda one: one.version, default=None)
