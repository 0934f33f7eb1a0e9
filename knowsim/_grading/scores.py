"""A run's verdicts, one judge and one rubric version at a time, so that none are ever mixed."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from itertools import islice
from typing import TypedDict

from knowsim._grading.grades import is_held_out
from knowsim._grading.judging.findings import Move, Movement, movement
from knowsim._grading.judging.kept_rubrics import VersionNames, known_rubrics, versions_of
from knowsim._judges.material import material_of
from knowsim._judges.rubrics import Criterion, Rubric, builtin_rubrics, load_rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Episode, Store, Verdict
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.stats import mean_interval

Verdicts = dict[str, Verdict]
# A run's episodes are of one kind, so a few tell whether it has a simulated user's hidden state.
_LOOKED_AT = 20


def has_hidden_state(store: Store) -> bool:
    complete = (one for one in store.episodes() if one.status == "complete")
    return any(material_of(one)["trajectory"] for one in islice(complete, _LOOKED_AT))


def scorable(rubric: Rubric, hidden_state: bool) -> list[Criterion]:
    return [one for one in rubric.criteria if hidden_state or one.needs == "transcript"]


def asks_the_same(one: Rubric | None, other: Rubric, hidden_state: bool) -> bool:
    return one is not None and scorable(one, hidden_state) == scorable(other, hidden_state)


def unscorable_warning(rubric: Rubric, hidden_state: bool) -> list[str]:
    lacking = [one.id for one in rubric.criteria if one not in scorable(rubric, hidden_state)]
    why = "These conversations have no simulated user's hidden state, so no judge can score"
    return [f"{why} {', '.join(lacking)}."] * bool(lacking)


def labels_fragments(judge: str) -> bool:
    return judge.startswith("fragments (")


def usual_judges(judges: Collection[str]) -> list[str]:
    """Labelling fragments scores a run too, but only in passing."""
    return [name for name in judges if not labels_fragments(name)] or list(judges)


@dataclass(frozen=True)
class Scored:
    """A run's complete episodes, with their verdicts by judge and rubric hash."""

    folder: str
    episodes: dict[str, Episode]
    passes: dict[tuple[str, str], Verdicts]
    # By hash, where the run or this release has them.
    rubrics: dict[str, Rubric]
    hidden_state: bool
    names: VersionNames

    @classmethod
    def read(cls, store: Store, current: Rubric | None = None) -> "Scored":
        episodes = {one.id: one for one in store.episodes(full=False) if one.status == "complete"}
        passes: dict[tuple[str, str], Verdicts] = {}
        for name in episodes:
            for verdict in store.verdicts(name):
                passes.setdefault((verdict.judge, verdict.rubric_hash), {})[name] = verdict
        names = VersionNames(store, current)
        return cls(str(store.folder), episodes, passes, known_rubrics(store), has_hidden_state(store), names)

    def judges(self) -> list[str]:
        return list(dict.fromkeys(judge for judge, _ in self.passes))

    def by_judge(self, rubric: Rubric) -> dict[str, Verdicts]:
        """The verdicts under this version, or else under one that asked exactly the same, as a copy does."""
        wanted, found = rubric.hash, {}
        for (judge, under), verdicts in self.passes.items():
            is_twin = asks_the_same(self.rubrics.get(under), rubric, self.hidden_state)
            if under == wanted or (is_twin and judge not in found):
                found[judge] = verdicts
        return found

    def choose_judge(self, wanted: str | None, among: Collection[str]) -> str:
        """The judge of this name, the only one whose name holds this text, or the only one there is."""
        if wanted and wanted in among:
            return wanted
        found = usual_judges([name for name in among if not wanted or wanted in name])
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
        if not (judges := self.by_judge(rubric)):
            others = f" Its scores are under: {self.versions()}." if self.passes else ""
            raise InputError(
                f"{self.folder} has no scores under {rubric.name} version {rubric.version} ({rubric.hash})."
                f"{others} Judge it under this version with `knowsim rubric judge`."
            )
        name = self.choose_judge(judge, judges)
        return name, judges[name]

    def versions(self) -> str:
        samples = (next(iter(verdicts.values())) for verdicts in self.passes.values())
        return ", ".join(
            dict.fromkeys(
                f"{self.names(v.rubric, v.rubric_version, v.rubric_hash)} ({v.rubric_hash})" for v in samples
            )
        )


def chosen_rubric(scored: Scored, source: RubricSource | None, judged_by: str | None) -> Rubric:
    if not scored.passes:
        raise InputError(f"{scored.folder}: no judge has scored this run. Run `knowsim judge` on it first.")
    hashes = {under for _, under in scored.passes}
    if source is not None and not (isinstance(source, str) and source in hashes):
        return load_rubric(source)
    if source is None and judged_by:
        judge = scored.choose_judge(judged_by, scored.judges())
        hashes = {under for name, under in scored.passes if name == judge}
    if source is None and len(hashes) > 1:
        raise InputError(
            f"{scored.folder} has scores under several rubric versions: {scored.versions()}. "
            "They do not mix, so choose one with --rubric FILE@VERSION or --rubric HASH."
        )
    if rubric := scored.rubrics.get(str(source or hashes.pop())):
        return rubric
    raise InputError(f"{scored.folder} was judged under {scored.versions()}. Give its file with --rubric.")


def score_of(verdict: Verdict | None, criterion: str) -> float | None:
    score = verdict.scores.get(criterion) if verdict else None
    return score.value if score else None


def has_score(verdict: Verdict | None) -> bool:
    return verdict is not None and any(one.value is not None for one in verdict.scores.values())


def passed(verdict: Verdict | None, criterion: Criterion) -> bool | None:
    score = score_of(verdict, criterion.id)
    return None if score is None else criterion.passes(score)


class CriterionSummary(TypedDict):
    criterion: str
    score: Mapping[str, object]
    pass_rate: Mapping[str, object]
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


class CriterionMoved(Movement):
    criterion: str
    now_pass: int
    now_fail: int
    left_out: int


class ScoreMoved(TypedDict):
    episode: str
    criterion: str
    before: float
    after: float
    passed_before: bool
    passes_now: bool
    held_out: bool


class Side(TypedDict):
    version: int
    hash: str
    label: str


Moved = TypedDict(
    "Moved",
    {
        "judge": str,
        "from": Side,
        "to": Side,
        "criteria": list[CriterionMoved],
        "added": list[str],
        "removed": list[str],
        "episodes": list[ScoreMoved],
    },
)


def what_moved(scored: Scored, old: Rubric, new: Rubric, judge: str | None) -> Moved:
    """One judge's scores of the same episodes under two versions."""
    name, after = scored.under(new, judge)
    if (before := scored.by_judge(old).get(name)) is None:
        raise InputError(
            f"{scored.folder}: {name} gave no scores under {old.name} version {old.version}, "
            f"so judge it with `knowsim rubric judge --rubric FILE@{old.version}`."
        )
    earlier, later = ({one.id: one for one in rubric.criteria} for rubric in (old, new))
    rows: list[CriterionMoved] = []
    moves: list[ScoreMoved] = []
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
            held_out = is_held_out(scored.episodes[episode])
            moves.append(
                ScoreMoved(
                    episode=episode,
                    criterion=key,
                    before=a,
                    after=b,
                    passed_before=was,
                    passes_now=now,
                    held_out=held_out,
                )
            )
        rows.append(
            {
                "criterion": key,
                **figures,
                "now_pass": flips.count(True),
                "now_fail": flips.count(False),
                "left_out": len(scored.episodes) - len(both),
            }
        )
    start, end = (
        Side(version=one.version, hash=one.hash, label=scored.names(one.name, one.version, one.hash))
        for one in (old, new)
    )
    return {
        "judge": name,
        "from": start,
        "to": end,
        "criteria": rows,
        "added": [key for key in later if key not in earlier],
        "removed": [key for key in earlier if key not in later],
        "episodes": moves,
    }


def earlier_rubric(scored: Scored, rubric: Rubric, judge: str) -> Rubric | None:
    """The last other version or draft of this rubric, no newer than it, under which this judge scored.

    Failing that, a built-in rubric that it has criteria from, and has changed.
    """
    frozen = [one for one in versions_of(rubric)[:-1] if judge in scored.by_judge(one)]
    hashes = [under for name, under in scored.passes if name == judge and under != rubric.hash]
    found = [one for under in reversed(hashes) if (one := scored.rubrics.get(under))]
    kin = [one for one in (*frozen, *found) if one.name == rubric.name and one.version <= rubric.version]
    ids = {one.id for one in rubric.criteria}
    sources = (
        one
        for one in found
        if one.name in set(builtin_rubrics()) - {rubric.name}
        and ids & {c.id for c in one.criteria}
        and not asks_the_same(one, rubric, scored.hidden_state)
    )
    return max(kin, key=lambda one: one.version, default=None) or next(sources, None)
