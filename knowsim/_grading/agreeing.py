"""`agree`: a judge against people, from a table or from a run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from knowsim._grading.comparing import Pair, compare_labels
from knowsim._grading.labels import Recoding, label_in
from knowsim._judges.rubrics import Criterion
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records.store import FILE_NAME
from knowsim._runner import Run
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, read_table, validate
from knowsim._util.files.rows import name_key
from knowsim._util.files.text import FilePath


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
) -> dict[str, Any]:
    """How far a judge agrees with people, with 95% intervals.

    For a table, name the two columns. For a run, `judge_column` is the criterion, and people's side is
    the file `labels`, the imported label `human_column`, or the run's grades.
    """
    recoding = Recoding(mapping)
    path = os.path.expanduser(source.folder if isinstance(source, Run) else source)
    if os.path.isdir(path) or os.path.basename(path) == FILE_NAME:  # Tables need none of a run's imports.
        from knowsim._grading.run_labels import agree_on_run

        _refuse("a run", cluster_column=cluster_column, scale=scale, pass_mark=pass_mark)
        return agree_on_run(path, judge_column, human_column, labels, rubric, judged_by, recoding)
    _refuse("a table", labels=labels, rubric=rubric, judged_by=judged_by)
    criterion = _criterion(scale, pass_mark)
    if not (judge_column and human_column):
        found = ", ".join(map(repr, list(read_table(path)[0])[:20]))
        raise InputError(f"{path}: name the columns with --judge-column and --human-column. It has: {found}.")
    if name_key(judge_column) == name_key(human_column):
        raise InputError(f"--judge-column and --human-column are both {judge_column!r}.")
    rows = rows_with(path, [judge_column, human_column, *filter(None, [cluster_column])])
    pairs = list(_pairs(rows, judge_column, human_column, cluster_column))
    try:
        report = compare_labels(pairs, criterion, recoding, recoding)
    except InputError as error:
        raise error if str(error).startswith(path) else InputError(f"{path}: {error}") from None
    return report | {"judge": judge_column, "human": human_column}


def rows_with(path: FilePath, columns: Sequence[Any]) -> list[Row]:
    """In JSON Lines, a field that only some records have is blank in the others."""
    try:
        return read_table(path, columns)
    except InputError as error:
        if ": no field named " not in str(error):
            raise
        rows = read_table(path, optional=columns)
    for column in columns:
        if all(row.find(column) is None for row in rows):
            name = column if isinstance(column, str) else column[0]
            raise InputError(f"{path}: {unknown_name('field', name, {key for row in rows for key in row})}")
    return rows


def _pairs(rows: list[Row], judge: str, human: str, cluster: str | None) -> Iterator[Pair]:
    for number, row in enumerate(rows):
        group = row.text(cluster, required=True) if cluster else str(number)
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
