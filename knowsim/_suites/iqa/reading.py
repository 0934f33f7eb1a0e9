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
from knowsim._suites.iqa.records import ANSWER, FORMATS, QUESTION, ROLES, questions_of
from knowsim._util.errors import InputError
from knowsim._util.files import GridRow, Row, read_table
from knowsim._util.files.documents import without_fence
from knowsim._util.files.keys import CHOICE_KEYS
from knowsim._util.files.reading import Columns, Reading, reading_of
from knowsim._util.files.rows import cell_at, name_key, objects_in
from knowsim._util.files.sheets import Sheet, check_width, text_sheet, usual_width, workbook_sheets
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
    readings: list[Reading] = field(default_factory=list)


def read_source(
    paths: Sequence[str | os.PathLike[str]], format: str | None = None, columns: Columns = None
) -> Source:
    """With no path, the built-in questions."""
    if not paths:
        if format or columns:
            raise InputError("--format and --columns describe a file of questions, and none is given.")
        with as_file(files(__package__) / "builtin.yaml") as builtin:
            return Source({one.id: one for one in _read_file(builtin, Reading(str(builtin)))[0]})
    source, count = Source(), 0
    for file in (file for path in paths for file in _files_in(Path(path).expanduser())):
        with reading_of(file, format, FORMATS, columns, ROLES) as reading:
            questions, sessions = _read_file(file, reading)
            reading.read = len(questions)
        source.readings.append(reading.announced())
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
    reading = Reading(where)
    questions = questions_of(rows, reading)
    if reading.skipped:
        raise reading.skipped[0]  # A session is replayed whole.
    return questions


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


def _read_file(path: Path, reading: Reading) -> tuple[list[Question], list[Transcript]]:
    sheet = _first_sheet(path)
    top = [{name_key(cell[:40]) for cell in row.cells} for row in sheet.rows[:_TOP_ROWS]] if sheet else []
    if any("sessionid" in names and {"lmresponses", "helpfulness"} & names for names in top):
        sessions = read_transcripts(path)
        if sessions[0].source == "halie":
            reading.format = "halie"
            return list({q.id: q for one in sessions for q in session_questions(one)}.values()), sessions
    if reading.format == "halie":
        raise InputError(f"{path}: this is not one of HALIE's two files.")
    if sheet and not reading.named and reading.format in ("", "mmlu") and _is_mmlu(sheet, top):
        reading.format = "mmlu"
        return questions_of(_mmlu_rows(sheet, path, reading), reading), []
    asks = reading.names("question", QUESTION)
    headings = [*asks, *ANSWER, *CHOICE_KEYS, *reading.named.values()]
    if sheet and not reading.named and not any(names & set(map(name_key, asks)) for names in top):
        found = ", ".join(repr(cell[:40]) for cell in sheet.rows[0].cells[:20])
        raise InputError(
            f"{path}: no column named 'question'. Found: {found}. Name yours with --columns question=COLUMN. "
            "Without a header, a row is a question, four options and a letter."
        )
    rows = read_table(path, [asks] if sheet and not reading.named else [], headings, reading.skipped)
    if len(rows) == 1 and not rows[0].find(asks):
        rows = objects_in(rows[0], ("questions", "examples", "samples", "data")) or rows
    return questions_of(rows, reading), []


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
    asks, answers = set(map(name_key, QUESTION)), set(map(name_key, (*ANSWER, *CHOICE_KEYS)))
    if any(names & asks and (names & answers or {"a", "b"} <= names) for names in top):
        return False
    wide = (row for row in sheet.rows[:_TOP_ROWS] if len(_filled(row)) >= len(_MMLU_COLUMNS) - 1)
    return any(len(row.cells[_filled(row)[-1]].strip()) == 1 for row in wide)


def _mmlu_rows(sheet: Sheet, path: Path, reading: Reading) -> list[Row]:
    body = list(sheet.rows)
    while len(_filled(body[0])) <= 2:
        _log.warning("%s, row %d: left out, as it holds a title.", sheet.where, body.pop(0).number)
    first = min(_filled(row)[0] for row in body)
    end, subject = first + len(_MMLU_COLUMNS), re.sub(r"_(dev|val|test)$", "", path.stem)

    def named(row: GridRow) -> Row:
        check_width(sheet, row, end if sheet.delimited else 0, end)
        cells = {name: cell_at(row, index) for index, name in enumerate(_MMLU_COLUMNS, first)}
        found = Row(cells | {"category": subject}, f"{sheet.where}, row {row.number}")
        for name in _MMLU_COLUMNS:
            found.text(name, required=True)
        if cells["answer"].strip().upper() not in _MMLU_COLUMNS[1:-1]:
            raise InputError(
                f"{found.where}: the answer key {cells['answer'][:60]!r} is not one of the options A to D."
            )
        return found

    return reading.each(body, named)
