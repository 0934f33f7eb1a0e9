"""People's grades, kept in the run's store. A new grade supersedes an older one and never erases it."""

import uuid
from collections.abc import Collection, Iterable
from datetime import UTC, datetime
from functools import cache
from typing import Any, Literal, TypedDict, cast

from pydantic import BaseModel, ConfigDict

from knowsim._grading.judging.kept_rubrics import keep_rubric, kept_rubrics, versions_of
from knowsim._grading.labels import EPISODE, Placed, check_scale, label_in, match_episodes, passes_by_word
from knowsim._grading.renaming import name_now
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._records import Episode, Store
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, check_version, read_table, validate
from knowsim._util.files.rows import name_key
from knowsim._util.files.text import FilePath
from knowsim._util.hashing import derive_seed

FORMAT_VERSION = 1
HELD_OUT_ONE_IN = 3
GRADE = ("grade", "value", "label", "rating", "score", "overall")
_NOTE = ("note", "notes", "comment", "comments", "reason")


class GradeRecord(TypedDict):
    """A Grade as JSON."""

    format_version: int
    episode: str
    criterion: str | None
    value: str | float | None
    note: str
    scale: list[int] | None
    rubric_version: int | None
    rubric_hash: str | None
    at: str


class Grade(BaseModel):
    """One grade of an episode: overall if `criterion` is None. A `value` of None withdraws the last one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    format_version: Literal[1] = 1
    episode: str
    criterion: str | None = None
    value: Literal["good", "bad"] | float | None
    note: str = ""
    # What the person was looking at.
    scale: tuple[int, int] | None = None
    rubric_version: int | None = None
    rubric_hash: str | None = None
    at: str = ""

    def record(self) -> GradeRecord:
        return cast(GradeRecord, self.model_dump(mode="json"))

    def fits(self, criterion: Criterion) -> bool:
        """A 4 of 5 says nothing about a scale of 10."""
        return isinstance(self.value, str) or self.scale == criterion.scale

    def passes(self, criterion: Criterion | None = None) -> bool:
        if isinstance(self.value, float) and criterion:
            return criterion.passes(self.value)
        return self.value == "good"


Grades = dict[str, dict[str | None, Grade]]


def is_held_out(episode: Episode) -> bool:
    """Fixed before any grade is given, and the same for every assistant's reply to one case."""
    return derive_seed("held out", episode.case or episode.id) % HELD_OUT_ONE_IN == 0


def new_grade(episode: str, given: Placed, criterion: str | None, note: str, rubric: Rubric | None) -> Grade:
    about = None
    # "overall" stands for the episode as a whole, unless a criterion has that name.
    is_taken = rubric is not None and any(one.id.casefold() == "overall" for one in rubric.criteria)
    if criterion and (is_taken or criterion.strip().casefold() != "overall"):
        if rubric is None:
            raise InputError(f"{given.where}: a grade for {criterion!r} needs a rubric that has it.")
        try:
            about = rubric.criterion(criterion)
        except InputError as error:
            raise InputError(f"{given.where}: {error}") from None
    value: Any = given.label
    if value is not None:
        if (passed := passes_by_word(value)) is not None:
            value = "good" if passed else "bad"
        elif about is None and value in (0, 1):
            value = "good" if value else "bad"
        elif about is None:
            shown = f"{value:g}" if isinstance(value, float) else repr(value[:40])
            raise InputError(f"{given.where}: an overall grade is good or bad (or 1 or 0), not {shown}.")
        elif isinstance(value, str):
            low, high = about.scale
            raise InputError(
                f"{given.where}: {value[:40]!r} is not good, bad or a score from {low} to {high}."
            )
        else:
            check_scale(given, about)
    return Grade(
        episode=episode,
        criterion=about.id if about else None,
        value=value,
        note=note.strip(),
        scale=about.scale if about else None,
        rubric_version=rubric.version if rubric else None,
        rubric_hash=rubric.hash if rubric else None,
        at=datetime.now(UTC).isoformat(timespec="seconds"),
    )


def save_grades(store: Store, grades: Iterable[Grade], rubric: Rubric | None) -> None:
    if rubric:
        keep_rubric(store, rubric)
    for grade in grades:
        store.put("grade", uuid.uuid4().hex, grade.record())


def save_changed(store: Store, grades: Iterable[Grade], rubric: Rubric | None) -> int:
    """Save those that differ from the current grades, so that reading a file twice adds nothing."""
    current = current_grades(store, rubric)

    def said(grade: Grade | None) -> Any:
        return grade and (grade.value, grade.note, grade.scale)

    changed = [one for one in grades if said(current.get(one.episode, {}).get(one.criterion)) != said(one)]
    save_grades(store, changed, rubric)
    return len(changed)


def grade_history(store: Store, rubric: Rubric | None) -> list[Grade]:
    """Every grade, oldest first, under the name that the rubric now gives its criterion."""
    where = f"{store.path}, a stored grade"
    grades = []
    for body in store.documents("grade").values():
        check_version(body, FORMAT_VERSION, where)
        grades.append(validate(Grade, body, where))
    if rubric is None:
        return grades
    seen = kept_rubrics(store) | {one.hash: one for one in versions_of(rubric)}

    @cache
    def renamed(name: str | None, version: int | None, under: str | None) -> str | None:
        return name and name_now(name, version, seen.get(under or ""), rubric)

    return [
        one.model_copy(update={"criterion": renamed(one.criterion, one.rubric_version, one.rubric_hash)})
        for one in grades
    ]


def current_grades(store: Store, rubric: Rubric | None) -> Grades:
    """Episode → criterion, or None for overall → its latest grade."""
    latest = {(grade.episode, grade.criterion): grade for grade in grade_history(store, rubric)}
    grades: Grades = {}
    for (episode, criterion), grade in latest.items():
        if grade.value is not None:
            grades.setdefault(episode, {})[criterion] = grade
    return grades


def read_grades(path: FilePath, episodes: Collection[str], rubric: Rubric | None) -> list[Grade]:
    """A row for each grade, or a column for each criterion. One bad row refuses the whole file."""
    criteria = [one.id for one in rubric.criteria] if rubric else []
    rows = read_table(path, [EPISODE], [GRADE, _NOTE, "criterion", *criteria])
    found: dict[tuple[str, str | None], tuple[Grade, str]] = {}
    for row, episode in zip(rows, match_episodes(rows, episodes), strict=True):
        check_version(row, FORMAT_VERSION, row.where)
        for criterion, column in _graded_columns(row, criteria):
            if (given := label_in(row, column)).label is None:
                continue
            grade = new_grade(episode, given, criterion, row.text(_NOTE), rubric)
            _check_same_scale(row, grade)
            first, where = found.setdefault((episode, grade.criterion), (grade, row.where))
            if first.value != grade.value:
                raise InputError(f"{row.where}: {episode!r} has another grade at {where}. Keep one.")
    if not found:
        raise InputError(f"{path}: every grade is blank.")
    return [grade for grade, _ in found.values()]


def _graded_columns(row: Row, criteria: list[str]) -> list[tuple[str | None, str]]:
    columns: list[tuple[str | None, str]] = [(name, name) for name in criteria if row.find(name) is not None]
    taken = {name_key(name) for name in criteria}
    if general := next((name for name in GRADE if name not in taken and row.find(name)), None):
        columns.append((row.text("criterion") or None, general))
    if not columns:
        wanted = unknown_name("column of grades", list(row)[-1], ["grade", *criteria])
        raise InputError(f"{row.where}: {wanted}")
    return columns


def _check_same_scale(row: Row, grade: Grade) -> None:
    """Exported grades say which scale they were given on."""
    scale = row.value("scale")
    if isinstance(scale, list) and isinstance(grade.value, float) and tuple(scale) != grade.scale:
        raise InputError(
            f"{row.where}: graded on the scale {scale}, which {grade.criterion!r} no longer has."
        )
