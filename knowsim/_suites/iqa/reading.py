"""Questions from MMLU, HotpotQA, AmbigQA, NQ-open, HALIE and users' own files, told apart by content."""

import logging
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.resources import as_file, files
from pathlib import Path

from knowsim._records.transcripts import Transcript, halie, read_transcripts
from knowsim._suites.iqa.question import Question
from knowsim._suites.iqa.records import ANSWER, QUESTION, questions_of
from knowsim._util.errors import InputError
from knowsim._util.files import GridRow, Row, read_table
from knowsim._util.files.documents import without_fence
from knowsim._util.files.rows import name_key
from knowsim._util.files.sheets import Sheet, cell_at, check_width, text_sheet, usual_width, workbook_sheets
from knowsim._util.files.text import ZIP_START, decode, read_bytes

_DOCUMENTS = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_MMLU_COLUMNS = ("question", "A", "B", "C", "D", "answer")
_TOP_ROWS = 30
_log = logging.getLogger("knowsim")


@dataclass
class Source:
    """Distinct questions by id, and people's sessions if the files are HALIE's."""

    questions: dict[str, Question] = field(default_factory=dict)
    sessions: list[Transcript] = field(default_factory=list)


def read_source(paths: Sequence[str | os.PathLike[str]]) -> Source:
    """With no path, the built-in questions."""
    if not paths:
        with as_file(files(__package__) / "builtin.yaml") as builtin:
            return read_source([builtin])
    source, count = Source(), 0
    for file in (file for path in paths for file in _files_in(Path(path).expanduser())):
        questions, sessions = _read_file(file)
        if sessions and source.sessions:
            raise InputError(f"{file}: HALIE's files are given twice. Name their folder, or one of the two.")
        source.sessions += sessions
        source.questions |= {one.id: one for one in questions}
        count += len(questions)
    if repeats := count - len(source.questions):
        _log.warning("%d questions repeat an earlier one exactly, and are asked once.", repeats)
    return source


def session_questions(session: Transcript) -> list[Question]:
    where = f"HALIE session {session.id}, question"
    rows = [Row(one, f"{where} {one['question_id']}") for one in session.extra["questions"]]
    return questions_of(rows)


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if events := halie.file_in(path, halie.EVENTS):
        return [events]
    readable = (*_DOCUMENTS, ".csv", ".tsv", ".xlsx")
    found = [one for one in sorted(path.iterdir()) if one.suffix.lower() in readable]
    if visible := [one for one in found if not one.name.startswith((".", "~$"))]:
        return visible
    raise InputError(f"{path}: this folder holds no file of questions.")


def _read_file(path: Path) -> tuple[list[Question], list[Transcript]]:
    sheet = _first_sheet(path)
    top = [{name_key(cell[:40]) for cell in row.cells} for row in sheet.rows[:_TOP_ROWS]] if sheet else []
    if any("sessionid" in names and {"lmresponses", "helpfulness"} & names for names in top):
        sessions = read_transcripts(path)
        if sessions[0].source == "halie":
            return list({q.id: q for one in sessions for q in session_questions(one)}.values()), sessions
    if sheet and _is_mmlu(sheet, top):
        return questions_of(_mmlu_rows(sheet, path)), []
    try:
        rows = read_table(path, (QUESTION, ANSWER))
    except InputError as error:
        if sheet and not any(names & set(map(name_key, QUESTION)) for names in top):
            raise InputError(
                f"{error} Without a header, a row is a question, four options and a letter."
            ) from None
        raise
    questions = questions_of(rows)
    if all(not one.options and re.fullmatch("[A-Ea-e]", one.key[0][0][0]) for one in questions):
        _log.warning(
            "%s: every key is a letter, but no options were found. Name their columns A, B, C.", path
        )
    return questions, []


def _first_sheet(path: Path) -> Sheet | None:
    """None for JSON and YAML."""
    data = read_bytes(path)
    if data.startswith(ZIP_START):
        return max(workbook_sheets(data, path), key=lambda sheet: usual_width(sheet.rows) > 1)
    if path.suffix.lower() in _DOCUMENTS:
        return None
    text = without_fence(decode(data, path))
    return None if re.match(r"\s*(\{|\[\s*\{)", text) else text_sheet(text, path)


def _filled(row: GridRow) -> list[int]:
    return [index for index, cell in enumerate(row.cells) if cell.strip()]


def _is_mmlu(sheet: Sheet, top: list[set[str]]) -> bool:
    """No header, and a wide row that ends in a one-character key. Faults are then named by row."""
    asks, answers = set(map(name_key, QUESTION)), set(map(name_key, ANSWER))
    if any(names & asks and (names & answers or {"a", "b"} <= names) for names in top):
        return False
    wide = (row for row in sheet.rows[:_TOP_ROWS] if len(_filled(row)) >= len(_MMLU_COLUMNS) - 1)
    return any(len(row.cells[_filled(row)[-1]].strip()) == 1 for row in wide)


def _mmlu_rows(sheet: Sheet, path: Path) -> list[Row]:
    body = list(sheet.rows)
    while len(_filled(body[0])) <= 2:
        _log.warning("%s, row %d: left out, as it holds a title.", sheet.where, body.pop(0).number)
    first = min(_filled(row)[0] for row in body)
    end, rows = first + len(_MMLU_COLUMNS), []
    subject = re.sub(r"_(dev|val|test)$", "", path.stem)
    for row in body:
        check_width(sheet, row, end if sheet.delimited else 0, end)
        cells = {name: cell_at(row, index) for index, name in enumerate(_MMLU_COLUMNS, first)}
        rows.append(Row(cells | {"category": subject}, f"{sheet.where}, row {row.number}"))
        for name in _MMLU_COLUMNS:
            rows[-1].text(name, required=True)
        if cells["answer"].strip().upper() not in _MMLU_COLUMNS[1:-1]:
            raise InputError(
                f"{rows[-1].where}: the answer key {cells['answer'][:60]!r} is not one of the options A to D."
            )
    return rows
