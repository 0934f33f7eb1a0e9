"""The judge's passes and fails beside a person's grades."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypedDict

from knowsim._grading.comparing import PassFail, alignment_figures
from knowsim._grading.grades import Grade, current_grades, is_held_out
from knowsim._grading.renaming import rename_reason
from knowsim._grading.scores import Scored, Verdicts, has_score, passed, score_of
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._records import Episode, Score, Store, Verdict
from knowsim._util.stats import alignment

# EvalGen keeps the best-aligned check that fails no more than this share of good outputs.
MOST_FALSE_FAILURES = 0.2
_FEW = 5


@dataclass(frozen=True)
class Graded:
    """An episode with a person's grades and, if there is one, its verdict under the current rubric."""

    episode: Episode
    grades: dict[str | None, Grade]
    verdict: Verdict | None

    def own_grade(self, criterion: Criterion) -> Grade | None:
        grade = self.grades.get(criterion.id)
        return grade if grade and grade.fits(criterion) else None

    def good_for(self, criterion: Criterion) -> bool | None:
        """By its grade for this criterion, or else its overall grade."""
        grade = self.own_grade(criterion) or self.grades.get(None)
        return grade.passes(criterion) if grade else None

    def good_overall(self, rubric: Rubric) -> bool | None:
        if overall := self.grades.get(None):
            return overall.passes()
        each = [self.good_for(one) for one in rubric.criteria]
        return False if False in each else None if None in each else True

    def passed_overall(self, rubric: Rubric) -> bool | None:
        # A criterion that needs hidden state is not in the verdict on an imported transcript.
        asked = self.verdict.scores if self.verdict else {}
        each = [passed(self.verdict, one) for one in rubric.criteria if one.id in asked]
        return None if None in each or not each else all(each)

    def is_compared(self, rubric: Rubric) -> bool:
        """Whether the judge and the person both had their say, so that they could disagree."""
        overall = self.grades.get(None)
        if overall and self.passed_overall(rubric) is not None:
            return True
        return any(
            passed(self.verdict, one) is not None and (self.own_grade(one) or (overall and overall.passes()))
            for one in rubric.criteria
        )


class Disagreement(TypedDict):
    """Where the judge missed a fault or failed a good episode. No criterion: a fault that none covers."""

    episode: str
    criterion: str | None
    kind: str
    grade: str | float | None
    note: str
    score: float | None
    reason: str
    quote: str


class Aligned(PassFail):
    # None for all together.
    criterion: str | None
    unscored: int
    from_overall_grades: int


class Alignment(TypedDict):
    held_out: list[Aligned]
    tuning: list[Aligned]
    # The tuning episodes that have both a grade and a score.
    tuning_compared: int
    notes: list[str]


def with_grades(store: Store, scored: Scored, verdicts: Verdicts, rubric: Rubric | None) -> list[Graded]:
    """Every complete episode, graded or not."""
    grades = current_grades(store, rubric)
    return [Graded(one, grades.get(name, {}), verdicts.get(name)) for name, one in scored.episodes.items()]


def for_tuning(graded: Sequence[Graded]) -> list[Graded]:
    return [one for one in graded if not is_held_out(one.episode)]


def check_alignment(graded: Sequence[Graded], rubric: Rubric) -> Alignment:
    held_out = _figures([one for one in graded if is_held_out(one.episode)], rubric)
    notes = []
    if lacking := sum(bool(one.grades) and not has_score(one.verdict) for one in graded):
        notes.append(f"The judge has not scored {lacking} of the graded episodes, so they are left out.")
    good, bad = (max(row[side] for row in held_out) for side in ("good", "bad"))
    if min(good, bad) < _FEW:
        notes.append(
            f"Only {good} good and {bad} bad grades are held out and scored. That is too few to rely on."
        )
    stale = sum(c.id in one.grades and not one.own_grade(c) for one in graded for c in rubric.criteria)
    if stale:
        notes.append(f"{stale} grades were given on a scale that has since changed, and are not used.")
    known = {None, *(one.id for one in rubric.criteria)}
    for name, count in Counter(name for one in graded for name in one.grades if name not in known).items():
        notes.append(
            f"{count} grades are for {name}, which the rubric does not have. If it has another name now, "
            f'say so: knowsim rubric edit --reason "{rename_reason(str(name), "NAME")}"'
        )
    tuning, compared = _figures(for_tuning(graded), rubric), count_compared(graded, rubric)
    return {"held_out": held_out, "tuning": tuning, "tuning_compared": compared, "notes": notes}


def count_compared(graded: Sequence[Graded], rubric: Rubric) -> int:
    return sum(one.is_compared(rubric) for one in for_tuning(graded))


def why_no_disagreement(compared: int) -> str:
    if not compared:
        return "No tuning episode has both your grade and the judge's score, so nothing was compared."
    return f"The judge and you never disagree on the tuning episodes that both of you graded ({compared})."


def _figures(graded: Sequence[Graded], rubric: Rubric) -> list[Aligned]:
    rows: list[Aligned] = []
    for about in (*rubric.criteria, None):
        judged, good, clusters = [], [], []
        counts: Counter[str] = Counter()
        for one in graded:
            person = one.good_for(about) if about else one.good_overall(rubric)
            judge = passed(one.verdict, about) if about else one.passed_overall(rubric)
            if person is None or judge is None:
                counts["unscored"] += person is not None
                continue
            counts["from_overall_grades"] += bool(about and not one.own_grade(about))
            judged.append(judge)
            good.append(person)
            clusters.append(one.episode.cluster or one.episode.id)
        rows.append(
            {
                "criterion": about.id if about else None,
                **alignment_figures(judged, good, clusters),
                "unscored": counts["unscored"],
                "from_overall_grades": counts["from_overall_grades"],
            }
        )
    return rows


def find_disagreements(graded: Sequence[Graded], rubric: Rubric) -> list[Disagreement]:
    """Among the tuning grades. A bad episode that no criterion fails has the criterion None."""
    found = []
    for one in for_tuning(graded):
        overall = one.grades.get(None)
        for criterion in rubric.criteria:
            # A bad episode need not fail every criterion, but a good one should fail none.
            grade = one.own_grade(criterion) or (overall if overall and overall.passes() else None)
            judge = passed(one.verdict, criterion)
            if grade and one.verdict and judge is not None and judge != grade.passes(criterion):
                score = one.verdict.scores[criterion.id]
                found.append(
                    _disagreement(grade, criterion.id, "missed" if judge else "false failure", score)
                )
        explained = any(one.own_grade(c) and not one.good_for(c) for c in rubric.criteria)
        if overall and not overall.passes() and one.passed_overall(rubric) and not explained:
            found.append(_disagreement(overall, None, "missed", Score(value=None)))
    return found


def _disagreement(grade: Grade, criterion: str | None, kind: str, score: Score) -> Disagreement:
    return {
        "episode": grade.episode,
        "criterion": criterion,
        "kind": kind,
        "grade": grade.value,
        "note": grade.note,
        "score": score.value,
        "reason": score.reason,
        "quote": score.quote,
    }


def better_pass_mark(graded: Sequence[Graded], criterion: Criterion) -> tuple[int, str] | None:
    """The pass mark that aligns best with the tuning grades, and why, if it beats the current one."""
    tuning = for_tuning(graded)
    if any(isinstance(grade.value, float) for one in tuning if (grade := one.own_grade(criterion))):
        return None  # The mark would move the person's own passes too.
    scores = [score_of(one.verdict, criterion.id) for one in tuning]
    bad = [None if (good := one.good_for(criterion)) is None else not good for one in tuning]
    allowed, values = [], {}
    for mark in range(criterion.scale[0] + 1, criterion.scale[1] + 1):
        trial = criterion.model_copy(update={"pass_mark": mark})
        found = alignment([None if score is None else not trial.passes(score) for score in scores], bad)
        if found.alignment is None or found.false_failure_rate is None:
            return None
        values[mark] = found.alignment
        allowed += [mark] * (found.false_failure_rate <= MOST_FALSE_FAILURES)
    now = criterion.lowest_pass
    best = max(allowed, key=lambda mark: (values[mark], -abs(mark - now)), default=now)
    if values[best] <= values[now]:
        return None
    return (
        best,
        f"This raises alignment on the tuning grades from {values[now]:.2f} to {values[best]:.2f}.",
    )
