"""Line up a run's scores with people's labels: from a file, imported with the transcripts, or graded here."""

from knowsim._grading.checking import Graded, with_grades
from knowsim._grading.comparing import Agreement, Pair, compare_labels
from knowsim._grading.grades import GRADE, is_held_out
from knowsim._grading.labels import EPISODE, Placed, Recoding, as_label, label_in, match_episodes, rows_with
from knowsim._grading.scores import Scored, Verdicts, chosen_rubric, passed, score_of
from knowsim._grading.versions import stamp
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._judges.rubrics.families import family_warnings
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Store
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row
from knowsim._util.files.reading import Reading, header_of
from knowsim._util.files.rows import name_key
from knowsim._util.files.text import FilePath

_PASS_OR_FAIL = Criterion(id="overall", description="Pass or fail", scale=(0, 1))


def agree_on_run(
    folder: str,
    criterion_name: str | None,
    human_column: str | None,
    labels: FilePath | None,
    rubric_source: RubricSource | None,
    judged_by: str | None,
    recoding: Recoding,
    reading: Reading,
) -> Agreement:
    with Store(folder) as store:
        scored = Scored.read(store)
        rubric = chosen_rubric(scored, rubric_source, judged_by)
        judge, verdicts = scored.under(rubric, judged_by)
        criterion = _criterion(rubric, verdicts, criterion_name, human_column)
        graded = with_grades(store, scored, verdicts, rubric)
        if labels is None and human_column is None and any(one.grades for one in graded):
            human, (pairs, scale) = "grades", _graded_pairs(graded, criterion)
        else:
            human, given = (
                _imported(store, human_column or criterion.id)
                if labels is None
                else _from_file(store, labels, human_column, criterion, reading)
            )
            pairs, scale = _labelled_pairs(scored, verdicts, criterion, given), criterion
    report = compare_labels(pairs, scale, Recoding(None), recoding)
    if human == "grades":
        report["notes"].append(
            "Agreement counts all grades, even those that tuned the rubric, so it may flatter. The means "
            "and `knowsim rubric check` use only the held-out ones."
        )
        if scale is not criterion:
            report["notes"].append("Some grades are good or bad, so every score counts as a pass or a fail.")
    models = [name for one in verdicts.values() for name in one.model.split(", ")]
    report["notes"] += family_warnings((one.assistant for one in scored.episodes.values()), models)
    return report | {"judge": judge, "human": human, "criterion": criterion.id, "rubric": stamp(rubric)}


def _criterion(rubric: Rubric, verdicts: Verdicts, name: str | None, human_column: str | None) -> Criterion:
    if name:
        return rubric.criterion(name)
    asked = {one.id: one for one in rubric.criteria if any(one.id in v.scores for v in verdicts.values())}
    if len(asked) == 1:
        return next(iter(asked.values()))
    if human_column and (namesake := Row(asked, rubric.name).value(human_column)):
        return namesake
    raise InputError(f"Choose a criterion with --criterion: {', '.join(one.id for one in rubric.criteria)}.")


def _imported(store: Store, name: str) -> tuple[str, dict[str, Placed]]:
    rows = {
        one.id: Row(one.details.get("labels") or {}, f"{store.folder}, episode {one.id!r}")
        for one in store.episodes()
    }
    if not (known := {key for row in rows.values() for key in row}):
        raise InputError(
            f"{store.folder} has no labels from people. Give a file of them with --labels, or grade some "
            "episodes with `knowsim rubric grade` and leave out --human-column."
        )
    if all(row.find(name) is None for row in rows.values()):
        raise InputError(f"{store.folder}: {unknown_name('label', name, known)} Name it with --human-column.")
    return name, {episode: label_in(row, name) for episode, row in rows.items()}


def _from_file(
    store: Store, path: FilePath, column: str | None, criterion: Criterion, reading: Reading
) -> tuple[str, dict[str, Placed]]:
    ids, usual = reading.names("id", EPISODE), (criterion.id, *GRADE, "human")
    rows = rows_with(path, [ids, column or usual], reading)
    if not column:
        column, *others = filter(None, map(header_of(rows).find, usual))
        # Beside a criterion's own column, 'grade' is about the episode as a whole.
        for other in others:
            is_overall = name_key(column) == name_key(criterion.id) and name_key(other) != "human"
            if not is_overall and any(row.value(other) not in (None, "", row.value(column)) for row in rows):
                raise reading.either("human", column, other)
    reading.note(header_of(rows), id=ids, human=[column])
    found: dict[str, Placed] = {}
    known = dict.fromkeys(one.id for one in store.episodes(full=False))
    for row, episode in zip(rows, match_episodes(rows, known, ids), strict=True):
        about = row.text("criterion").casefold() if row.find("criterion") else criterion.id.casefold()
        if about != criterion.id.casefold() or (label := label_in(row, column)).label is None:
            continue
        if (first := found.setdefault(episode, label)).label != label.label:
            raise InputError(f"{row.where}: {episode!r} has another label at {first.where}. Keep one.")
    return column, found


def _labelled_pairs(
    scored: Scored, verdicts: Verdicts, criterion: Criterion, given: dict[str, Placed]
) -> list[Pair]:
    """A labelled episode that failed has no score, and is counted among those left out."""
    return [
        Pair(
            Placed(score_of(verdicts.get(name), criterion.id), f"{scored.folder}, the score of {name!r}"),
            given.get(name, Placed(None, "")),
            (scored.episodes[name].cluster if name in scored.episodes else "") or name,
        )
        for name in dict.fromkeys([*scored.episodes, *given])
    ]


def _graded_pairs(graded: list[Graded], criterion: Criterion) -> tuple[list[Pair], Criterion]:
    """On the criterion's scale if people scored on it, or else as pass or fail."""
    own = [one.own_grade(criterion) for one in graded]
    on_scale = any(own) and all(isinstance(grade.value, float) for grade in own if grade)
    pairs = []
    for one, grade in zip(graded, own, strict=True):
        sides = (
            (score_of(one.verdict, criterion.id), grade.value if grade else None)
            if on_scale
            else (passed(one.verdict, criterion), one.good_for(criterion))
        )
        judge, human = (as_label(side, f"episode {one.episode.id!r}") for side in sides)
        pairs.append(Pair(judge, human, one.episode.cluster or one.episode.id, is_held_out(one.episode)))
    return pairs, criterion if on_scale else _PASS_OR_FAIL
