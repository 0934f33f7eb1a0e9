"""The grading loop over one run and one rubric file."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict, cast

from knowsim._grading import checking, grades, selection, suggestions, versions
from knowsim._grading.checking import Alignment, Disagreement, Graded
from knowsim._grading.grades import GradeRecord
from knowsim._grading.judging.api import plan
from knowsim._grading.judging.kept_rubrics import keep_rubric
from knowsim._grading.labels import as_label
from knowsim._grading.scores import (
    CriterionSummary,
    Moved,
    Scored,
    earlier_rubric,
    has_hidden_state,
    has_score,
    labels_fragments,
    score_summary,
    unscorable_warning,
    what_moved,
)
from knowsim._grading.suggestions import Proposal, Revisions, Suggestion
from knowsim._grading.versions import Described, Diff, Stamp, stamp, with_example
from knowsim._judges.rubrics import Rubric, load_rubric
from knowsim._models import load_model
from knowsim._records import Store
from knowsim._runner import Run, Settings, run_suite
from knowsim._runner.settings.jobs import JudgeSettings
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files.text import FilePath
from knowsim._util.sync import run_sync

# A server's threads must not interleave reading and rewriting a rubric file.
changing = threading.RLock()


class ToGrade(TypedDict):
    episode: str
    held_out: bool
    messages: list[dict[str, str]]
    # Why `next` chose it.
    why: NotRequired[str]


class Imported(TypedDict):
    saved: int
    unchanged: int


class Check(Alignment):
    rubric: Stamp
    judge: str


class Judged(TypedDict):
    judge: str
    rubric: Stamp
    # Of the run's complete episodes, how many have a score.
    scored: int
    episodes: int
    criteria: list[CriterionSummary]
    moved: Moved | None
    warnings: list[str]
    problem: str | None
    calls: int
    cost: float | None


class Workbench:
    """Grade a run's episodes, check a rubric against the grades, and revise it.

    Methods take and return plain data, and read the run and the file afresh. The file need not exist until
    `propose` writes it. `judged_by` picks one judge's scores where the run has several.
    """

    def __init__(self, run: FilePath | Run, rubric_file: FilePath, *, judged_by: str | None = None) -> None:
        self._run = run if isinstance(run, Run) else Run(Path(run).expanduser())
        self._file, self._judged_by = rubric_file, judged_by

    def rubric(self) -> Described | None:
        """The current version, or None if there is no file yet."""
        rubric = versions.load_if_there(self._file)
        return versions.describe(rubric) if rubric else None

    def propose(
        self,
        model: Any = "local",
        *,
        count: int = 4,
        goal: str = "",
        budget: float | None = None,
        max_calls: int | None = None,
    ) -> Proposal:
        """Criteria from real replies. They start the file if there is none, and are suggestions otherwise."""
        limits = Settings.read(None, {"budget": budget, "max_calls": max_calls})
        with Store(self._run.folder) as store:
            graded = self._graded(store, versions.load_if_there(self._file), scores="none")
            return run_sync(
                suggestions.propose(store, load_model(model), self._file, graded, count, goal, limits)
            )

    def judge(self, judge: Any = "local", **options: Any) -> Judged:
        """Score the run under the current version, resuming, and show what moved since the last one.

        The options are those of `judge_run`, such as `debate`, `budget` and `max_calls`.
        """
        return run_sync(_judge_under(self._run, load_rubric(self._file), judge, **options))

    def next(self, count: int = 1, *, criterion: str | None = None) -> list[ToGrade]:
        """Episodes with no grade (or none for `criterion`), with their messages but no scores."""
        if count < 1:
            raise InputError(f"count must be at least 1, not {count}.")
        rubric = versions.load_if_there(self._file)
        with Store(self._run.folder) as store:
            graded = self._graded(store, rubric, scores="any")
        verdicts = {one.episode.id: one.verdict for one in graded if one.verdict}
        suspect = selection.suspicion(verdicts, rubric.criteria if rubric else ())
        about = load_rubric(self._file).criterion(criterion) if criterion else None
        done = {one.episode.id for one in graded if (one.own_grade(about) if about else one.grades)}
        chosen = selection.next_to_grade([one.episode for one in graded], done, suspect, count)
        return [self.episode(name) | {"why": why} for name, why in chosen]

    def episode(self, episode: str) -> ToGrade:
        """What a person needs to grade it. The assistant's name is left out."""
        found = self._run.episode(episode)
        return {"episode": found.id, "held_out": grades.is_held_out(found), "messages": found.messages}

    def grade(self, episode: str, value: Any, *, criterion: str | None = None, note: str = "") -> GradeRecord:
        """Save "good" or "bad", or a score on the criterion's scale, at once. None withdraws a grade."""
        found = self._run.episode(episode)
        if found.status != "complete":
            raise InputError(f"The episode {found.id!r} failed, so it cannot be graded.")
        given = as_label(value, f"The grade of {found.id!r}")
        if given.label is None and value is not None:
            raise InputError(f"{given.where} is blank.")
        rubric = versions.load_if_there(self._file)
        grade = grades.new_grade(found.id, given, criterion, note, rubric)
        with Store(self._run.folder) as store:
            grades.save_grades(store, [grade], rubric)
        return grade.record()

    def import_grades(self, path: FilePath) -> Imported:
        """Save a file's grades: all of them, or none if a row is wrong."""
        rubric = versions.load_if_there(self._file)
        with Store(self._run.folder) as store:
            known = dict.fromkeys(one.id for one in store.episodes(full=False) if one.status == "complete")
            read = grades.read_grades(path, known, rubric)
            saved = grades.save_changed(store, read, rubric)
        return {"saved": saved, "unchanged": len(read) - saved}

    def grades(self, *, superseded: bool = False) -> list[GradeRecord]:
        """The current grades, or every grade ever given. A renamed criterion has its present name."""
        rubric = None
        with suppress(InputError):  # A broken rubric must not keep people from their grades.
            rubric = versions.load_if_there(self._file)
        with Store(self._run.folder) as store:
            if superseded:
                return [one.record() for one in grades.grade_history(store, rubric)]
            return [
                one.record()
                for some in grades.current_grades(store, rubric).values()
                for one in some.values()
            ]

    def mark(self, episode: str, criterion: str, kind: str, snippet: str, function: str) -> Described:
        """Add a fragment of a reply to a criterion as a "positive", "negative" or "excluded" example."""
        with changing:
            rubric, found = versions.editable(self._file), self._run.episode(episode)
            changed = with_example(rubric.criterion(criterion), found, kind, snippet, function)
            if changed in rubric.criteria:
                return versions.describe(rubric)
            reason = f"Marked {function.strip()!r} as {kind} for {changed.id}."
            return self.edit(reason, [one.written() for one in versions.with_criterion(rubric, changed)])

    def check(self) -> Check:
        """Coverage, false failure rate and alignment, on held-out grades and on tuning grades."""
        rubric, graded = self._compared()
        judge = next(one.verdict.judge for one in graded if one.verdict)
        found = checking.check_alignment(graded, rubric)
        with Store(self._run.folder) as store:
            found["notes"][:0] = unscorable_warning(rubric, has_hidden_state(store))
        return {"rubric": stamp(rubric), "judge": judge, **found}

    def disagreements(self) -> list[Disagreement]:
        """Where the judge and the tuning grades differ. Held-out grades are never listed."""
        rubric, graded = self._compared()
        return checking.find_disagreements(graded, rubric)

    def suggest(
        self, model: Any = "local", *, budget: float | None = None, max_calls: int | None = None
    ) -> Revisions:
        """Revisions that would settle the disagreements. Nothing changes until one is accepted."""
        limits = Settings.read(None, {"budget": budget, "max_calls": max_calls})
        rubric, graded = self._compared()
        with Store(self._run.folder) as store:
            return run_sync(suggestions.suggest_changes(store, load_model(model), rubric, graded, limits))

    def suggestions(self, *, dismissed: bool = False) -> list[Suggestion]:
        """The suggestions that can still be accepted: those that wait, or those that were dismissed."""
        rubric = load_rubric(self._file)
        with Store(self._run.folder) as store:
            found = (
                one for one in store.documents("suggestion").values() if suggestions.applied(one, rubric)
            )
            return suggestions.sifted(store, found, dismissed=dismissed)

    def dismiss(self, suggestion: str) -> None:
        """Set a suggestion aside, so that it is not offered again. It can still be accepted by its id."""
        with Store(self._run.folder) as store:
            if suggestion not in (known := store.documents("suggestion")):
                raise unknown_name("suggestion", suggestion, known)
            suggestions.dismiss(store, suggestion)

    def accept(self, suggestion: str, reason: str) -> Described:
        """Apply a suggestion to the draft, starting one if the current version is frozen."""
        with changing, Store(self._run.folder) as store:
            rubric, known = versions.editable(self._file), store.documents("suggestion")
            if suggestion not in known:
                raise unknown_name("suggestion", suggestion, known)
            if (changed := suggestions.applied(known[suggestion], rubric)) is None:
                raise InputError(
                    f"{suggestion} no longer applies: it was accepted, or its criterion changed."
                )
            return self.edit(reason, [one.written() for one in versions.with_criterion(rubric, changed)])

    def edit(self, reason: str, criteria: Iterable[Mapping[str, Any]] | None = None) -> Described:
        """Replace the criteria. With none, only record the reason and open a draft to edit by hand."""
        with changing:
            return versions.describe(versions.revise(self._file, reason, criteria))

    def freeze(self, reason: str = "") -> Described:
        """Seal the current version with its hash."""
        with changing, Store(self._run.folder) as store:
            keep_rubric(store, rubric := versions.freeze(self._file, reason))
            return versions.describe(rubric)

    def history(self) -> list[Described]:
        """Every version, oldest first, with its reasons and changes."""
        return versions.history(load_rubric(self._file))

    def diff(self, old: int | None = None, new: int | None = None) -> Diff:
        """What changed between two versions: by default, the last two."""
        return versions.diff(load_rubric(self._file), old, new)

    def moved(self, since: int | None = None) -> Moved:
        """How scores differ from those under the version `since`: by default, the last one judged."""
        rubric = load_rubric(self._file)
        with Store(self._run.folder) as store:
            scored = Scored.read(store, rubric)
        judge, _ = scored.under(rubric, self._judged_by)
        old = earlier_rubric(scored, rubric, judge) if since is None else rubric.at(since)
        if old is None:
            raise InputError(f"{judge} has scored this run under no earlier version of {rubric.name!r}.")
        return what_moved(scored, old, rubric, judge)

    def _compared(self) -> tuple[Rubric, list[Graded]]:
        rubric = load_rubric(self._file)
        with Store(self._run.folder) as store:
            graded = self._graded(store, rubric)
        if not any(one.grades for one in graded):
            raise InputError(f"{self._run.folder} has no grades yet. Give some with `knowsim rubric grade`.")
        return rubric, graded

    def _graded(
        self, store: Store, rubric: Rubric | None, scores: Literal["needed", "any", "none"] = "needed"
    ) -> list[Graded]:
        scored, verdicts = Scored.read(store, rubric), {}
        if rubric and (scores == "needed" or (scores == "any" and scored.by_judge(rubric))):
            verdicts = scored.under(rubric, self._judged_by)[1]
        return checking.with_grades(store, scored, verdicts, rubric)


async def _judge_under(run: Run, rubric: Rubric, judge: Any, **options: Any) -> Judged:
    """Score the run under this version, beside its scores under the one before."""
    settings = JudgeSettings.read(options.pop("config", None), {**options, "judge": judge, "rubric": rubric})
    summary = (await run_suite(*await plan(run, settings))).summary()
    if summary.get("dry_run"):
        return cast(Judged, summary)  # The estimate, as for any dry run.
    name, warnings = summary["judge"], list(summary.get("warnings", ()))
    with Store(run.folder) as store:
        scored = Scored.read(store, rubric)
    old = earlier_rubric(scored, rubric, name)
    alike = (one for one in scored.judges() if labels_fragments(one) == labels_fragments(name))
    others = [one for one in alike if earlier_rubric(scored, rubric, one)]
    warnings += unscorable_warning(rubric, scored.hidden_state)
    verdicts = scored.passes.get((name, rubric.hash), {})
    if others and not old:
        warnings.append(
            f"Earlier versions were scored by {', '.join(others)}, so nothing is compared with them."
        )
    errors = [one.error for one in verdicts.values() if one.error]
    failed = f"The judge failed on {len(errors)} episodes: {errors[0].rstrip('.')}." if errors else None
    return {
        "judge": name,
        "rubric": stamp(rubric),
        "scored": sum(map(has_score, verdicts.values())),
        "episodes": len(scored.episodes),
        "criteria": score_summary(scored, verdicts, rubric),
        "moved": what_moved(scored, old, rubric, name) if old and verdicts else None,
        "warnings": warnings,
        "problem": summary["stopped"] or failed,
        "calls": summary["calls"],
        "cost": summary["cost"],
    }
