"""`agree`: a judge against people, from a table or from a run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

from knowsim._grading.comparing import Agreement, Pair, compare_labels
from knowsim._grading.labels import EPISODE, Recoding, label_in, rows_with
from knowsim._judges.rubrics import Criterion
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records.store import FILE_NAME
from knowsim._runner import Run
from knowsim._util.errors import InputError
from knowsim._util.files import Row, read_table, validate
from knowsim._util.files.reading import Columns, Reading, header_of, input_findings, reading_of
from knowsim._util.files.rows import ANNOTATOR, Spellings, name_key
from knowsim._util.files.text import FilePath

_ROLES = ("judge", "human", "cluster", "id")


def agree(
    source: FilePath | Run,
    *,
    judge_column: str | None = None,
    human_column: str | None = None,
    cluster_column: str | None = None,
    scale: Sequence[int] | None = None,
    pass_mark: int | None = None,
    mapping: str | Mapping[Any, float | None] | None = None,
    labels: FilePath | None = None,
    rubric: RubricSource | None = None,
    judged_by: str | None = None,
    columns: Columns = None,
) -> Agreement:
    """How far a judge agrees with people, with 95% intervals.

    For a table, name the two columns. For a run, `judge_column` is the criterion, and people's side is
    the file `labels`, the imported label `human_column`, or the run's grades. `columns` names the same
    by role: judge, human, cluster, and the id of an episode.
    """
    path = os.path.expanduser(source.folder if isinstance(source, Run) else source)
    with reading_of(labels or path, "table", ["table"], columns, _ROLES) as reading:
        for role, name in zip(_ROLES, (judge_column, human_column, cluster_column), strict=False):
            if name and reading.named.setdefault(role, name) != name:
                raise InputError(f"--columns and --{role}-column name different columns. Give one.")
        report = _agreement(path, reading, Recoding(mapping), scale, pass_mark, labels, rubric, judged_by)
    if reading.read:
        return cast(Agreement, {**report, **input_findings([reading.announced()], ())})
    return report


def _agreement(
    path: str,
    reading: Reading,
    recoding: Recoding,
    scale: Sequence[int] | None,
    pass_mark: int | None,
    labels: FilePath | None,
    rubric: RubricSource | None,
    judged_by: str | None,
) -> Agreement:
    judge_column, human_column, cluster_column = map(reading.named.get, _ROLES[:3])
    if os.path.isdir(path) or os.path.basename(path) == FILE_NAME:  # Tables need none of a run's imports.
        from knowsim._grading.run_labels import agree_on_run

        _refuse("a run", cluster_column=cluster_column, scale=scale, pass_mark=pass_mark)
        return agree_on_run(path, judge_column, human_column, labels, rubric, judged_by, recoding, reading)
    _refuse("a table", labels=labels, rubric=rubric, judged_by=judged_by)
    criterion = _criterion(scale, pass_mark)
    if not (judge_column and human_column):
        found = ", ".join(map(repr, list(read_table(path)[0])[:20]))
        raise InputError(f"{path}: name the columns with --judge-column and --human-column. It has: {found}.")
    if name_key(judge_column) == name_key(human_column):
        raise InputError(f"--judge-column and --human-column are both {judge_column!r}.")
    rows = rows_with(path, [judge_column, human_column, *filter(None, [cluster_column])], reading)
    header, items = header_of(rows), reading.names("id", EPISODE)
    if not cluster_column and header.find(ANNOTATOR) and header.find(items):
        ids = [row.text(items) for row in rows]
        # Several people's ratings of one item are not independent.
        cluster_column = header.find(items) if all(ids) and len(set(ids)) < len(ids) else None
    reading.note(
        header, judge=[judge_column], human=[human_column], cluster=list(filter(None, [cluster_column]))
    )
    pairs = list(_pairs(rows, judge_column, human_column, cluster_column))
    try:
        report = compare_labels(pairs, criterion, recoding, recoding)
    except InputError as error:
        raise error if str(error).startswith(path) else InputError(f"{path}: {error}") from None
    return report | {"judge": judge_column, "human": human_column}


def _pairs(rows: list[Row], judge: str, human: str, cluster: str | None) -> Iterator[Pair]:
    spelt = Spellings()
    for number, row in enumerate(rows):
        group = spelt(row.text(cluster, required=True)) if cluster else str(number)
        yield Pair(label_in(row, judge), label_in(row, human), group)


def _criterion(scale: Sequence[int] | None, pass_mark: int | None) -> Criterion | None:
    if scale is None:
        if pass_mark is not None:
            raise InputError("--pass-mark needs --scale, such as --scale 1,5.")
        return None
    fields = {"id": "score", "description": "Score", "scale": list(scale), "pass_mark": pass_mark}
    return validate(Criterion, fields, "--scale")


def _refuse(kind: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {kind}.")
