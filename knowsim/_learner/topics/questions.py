"""Questions with reference answers, from records or from plain text."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.entries import select, split_selection
from knowsim._util.errors import InputError
from knowsim._util.files import Row, normal_name, read_table, read_text
from knowsim._util.files.keys import (
    CHOICE_KEYS,
    KEY_ROLES,
    Choices,
    choices_of,
    flattened,
    refuse_bare_letters,
)
from knowsim._util.files.reading import Columns, Reading, header_of, reading_of
from knowsim._util.hashing import digest

QUESTION = ("question", "problem")
REFERENCE = ("reference", "reference_answer", "solution", "answer", "answers")
_ID = ("id", "_id", "problem_id", "question_id")
_ASKS = (*QUESTION, "question_text", "question_stem", "input", "prompt")
_KEYS = ("answer", "answers", "correct_answer", "answer_key", "target", "expected_output", "ground_truth")
_ROLES = ("question", "reference", "options", "answer", *KEY_ROLES, "id")
_LABEL = re.compile(
    r"^[ \t#*]*(?:(?P<question>question|problem|q)|reference(?: answer)?|answer|solution|a)"
    r"[ *]*(?::(?:\*\*)?|$)",
    re.IGNORECASE | re.MULTILINE,
)
_FILLER = {"a", "an", "the", "is", "are", "do", "does", "it", "in", "of", "to", "i", "what", "why", "how"}


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    reference: str
    where: str

    def is_source_of(self, topic: Topic) -> bool:
        return (topic.question, topic.reference.strip()) == (self.text, self.reference)


def make_question(text: str, reference: str, where: str, topic_id: str | None = None) -> Question:
    text, reference = text.strip(), reference.strip()
    for name, value in (("question", text), ("reference answer", reference)):
        if not value:
            raise InputError(f"{where}: the {name} is missing or empty.")
    return Question((topic_id or "").strip() or id_for(text), text, reference, where)


def id_for(question: str) -> str:
    """A few words, and a hash so that the id survives reordering and differs between similar questions."""
    words = [
        word for word in normal_name(question[:200]).split("_") if word not in _FILLER and word.isalnum()
    ]
    return "_".join([*(word[:16] for word in words[:4]), digest(question, 6)])


def question_from(row: Row) -> Question:
    answers = row.value(REFERENCE)
    reference = _first_answer(answers) if isinstance(answers, dict | list) else row.text(REFERENCE)
    return make_question(row.text(QUESTION), reference, row.where, row.text(_ID))


def _first_answer(answers: Any) -> str:
    """ExpertQA keeps several variants of an answer, each perhaps revised by its expert."""
    for answer in answers.values() if isinstance(answers, dict) else answers:
        keys = ("revised_answer_string", "answer_string", "text")
        for text in (
            map(answer.get, keys)
            if isinstance(answer, dict)
            else answer
            if isinstance(answer, list)
            else [answer]
        ):
            if isinstance(text, str) and text.strip():
                return text
    return ""


def given_questions(
    file: str | None,
    question: str | None,
    reference: str | None,
    topic_id: str | None,
    format: str | None = None,
    columns: Columns = None,
) -> tuple[list[Question], list[Reading]]:
    """The questions that the options of `topic build` name, and how their file was read."""
    if file is not None and question is None and reference is None:
        questions, reading = read_questions(file, format, columns)
        if topic_id and len(questions) > 1:
            raise InputError(f"{file}: holds {len(questions)} questions, so one --id cannot name them.")
        return [replace(one, id=(topic_id or "").strip() or one.id) for one in questions], [
            reading.announced()
        ]
    if format or columns:
        raise InputError("--format and --columns describe a file of questions, and none is given.")
    if question is not None and (file is None) != (reference is None):
        answer = reference if file is None else read_text(file)
        return [make_question(question, answer or "", file or "--question and --reference", topic_id)], []
    raise InputError(
        "Give a file of questions, or --question with either --reference or a file of its answer."
    )


def read_questions(
    source: str, format: str | None = None, columns: Columns = None
) -> tuple[list[Question], Reading]:
    """The questions in `FILE` or `FILE#id,id`."""
    name, ids = split_selection(source)
    with reading_of(name, format, ("table", "text"), columns, _ROLES) as reading:
        may_be_text = Path(name).suffix.lower() in (".txt", ".text", ".md", "") and not columns
        reading.format = reading.format or (
            "text" if may_be_text and not _is_table(read_text(name)) else "table"
        )
        found = _from_text(read_text(name), name) if reading.format == "text" else _from_table(name, reading)
        reading.read = len(found)
    return select(found, ids, name), reading


def _from_table(path: str, reading: Reading) -> list[Question]:
    asks, worked = reading.names("question", _ASKS), reading.names("reference", REFERENCE[:3])
    if reading.named.keys() & {"answer", *KEY_ROLES}:
        worked = reading.names("reference", ())
    headings = [*worked, *_KEYS, *CHOICE_KEYS, *_ID, *reading.named.values()]
    rows = [flattened(row) for row in read_table(path, [asks], headings, reading.skipped)]
    header = header_of(rows)
    reading.note(header, question=asks, reference=worked)
    reading.check_named(header)
    # A reference answer stands by itself. A key is read with its options.
    choices = Choices(worked, (), ()) if header.find(worked) else choices_of(rows, reading, _KEYS)
    if not header.find(choices.key):
        found = ", ".join(map(repr, list(header)[:20]))
        raise InputError(
            f"{path}: no column named 'reference' or 'answer'. Found: {found}. "
            "Name yours with --columns reference=COLUMN."
        )
    column, other = header.find(choices.key), header.find(reading.names("answer", _KEYS[2:]))
    if (
        column
        and other
        and normal_name(column) == "answer"
        and "answer" not in reading.named
        and "options" not in reading.columns
        and any(row.value(column) != row.value(other) for row in rows)
    ):
        raise reading.either("reference", column, other)

    def question(row: Row) -> Question:
        if options := choices.options(row):
            reference = options[choices.place(row, options)]
        elif isinstance(answers := row.value(choices.key), dict | list):
            reference = _first_answer(answers)
        else:
            reference = row.text(choices.key)
        return make_question(row.text(asks), reference, row.where, row.text(reading.names("id", _ID)))

    questions = reading.each(rows, question)
    if "options" not in reading.columns and refuse_bare_letters(
        [one.reference for one in questions], [one.text for one in questions], reading
    ):
        raise InputError(
            f"{path}: a letter is no reference answer. Give the options in columns of their own."
        )
    return questions


def _is_table(text: str) -> bool:
    """Spreadsheets also save tables as .txt."""
    headers = (
        {normal_name(cell) for cell in re.split("[,;\t|]", line[:999])} for line in text.split("\n")[:30]
    )
    has_header = any(cells & set(QUESTION) and cells & set(REFERENCE) for cells in headers)
    return has_header or bool(re.match(r'\s*(\[\s*)?\{\s*"', text))


def _from_text(text: str, path: str) -> list[Question]:
    """`Question:` and `Answer:` pairs, or else one question followed by its answer."""
    labels = list(_LABEL.finditer(text))
    starts = [label for label in labels if label["question"]]
    if not starts:
        return [_one_question(text, path)]
    line, counted, questions = 1, 0, []
    for label, end in zip(starts, [*(later.start() for later in starts[1:]), len(text)], strict=True):
        line, counted = line + text.count("\n", counted, label.start()), label.start()
        questions.append(_one_question(text[label.end() : end], f"{path}, line {line}"))
    return questions


def _one_question(text: str, where: str) -> Question:
    text = text.strip()
    # "A:" may be a choice within the question, so a label that is spelt out wins.
    labels = sorted(_LABEL.finditer(text), key=lambda label: label[0].strip(" \t#*:").lower() == "a")
    if labels:
        return make_question(text[: labels[0].start()], text[labels[0].end() :], where)
    first, _, rest = text.partition("\n")
    if not first.rstrip().endswith("?") and len(parts := re.split(r"\n\s*\n", text, maxsplit=1)) == 2:
        first, rest = parts
    return make_question(first.removeprefix("# "), rest, where)
