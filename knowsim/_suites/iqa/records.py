"""From the records of a file to questions."""

import logging
import re
from string import ascii_uppercase

from knowsim._records.transcripts.messages import logged_messages
from knowsim._suites.iqa.matching import last_boxed
from knowsim._suites.iqa.question import Matching, Question
from knowsim._util.errors import InputError
from knowsim._util.files import Row
from knowsim._util.files.keys import KEY_ROLES, Choices, choices_of, flattened, refuse_bare_letters, texts_in
from knowsim._util.files.reading import Reading, header_of
from knowsim._util.files.rows import Spellings, inside, name_key, objects_in, unpacked

FORMATS = ("table", "mmlu", "hotpotqa", "ambigqa", "gsm8k", "math", "halie")
ROLES = ("question", "options", "answer", *KEY_ROLES, "category", "id")
QUESTION = ("question", "question_text", "prompt", "problem", "question_stem", "input", "query")
_SURE_KEYS = (
    "correct_answer",
    "answer_key",
    "gold_answer",
    "ground_truth",
    "expected_output",
    "expected_answer",
    "target",
)
ANSWER = (
    "answer",
    "answers",
    *_SURE_KEYS[:2],
    "key",
    "annotations",
    *_SURE_KEYS[2:],
    "final_answer",
    "best_answer",
    "reference_answer",
    "reference",
    "ideal",
    "gold",
    "solution",
)
_CATEGORY = ("category", "subject", "question_category", "type")
_FINAL_LINE = re.compile(r"(?:(?:^|\s)#### *|\sThe (?:final )?answer is:? +)([^\n]{1,40}?)\.?\Z")
MAX_CHARACTERS = 20_000
_MOST_KEY_WORDS = 12
_log = logging.getLogger("knowsim")


def questions_of(rows: list[Row], reading: Reading) -> list[Question]:
    rows = [flattened(row) for row in rows]
    header, asks = header_of(rows), reading.names("question", QUESTION)
    reading.note(header, question=asks)
    choices = choices_of(rows, reading, ANSWER)
    for role, names in (("question", asks), ("answer", choices.key)):
        if not header.find(names):
            found = ", ".join(map(repr, list(header)[:20]))
            raise InputError(
                f"{reading.file}: no column named {role!r}. Found: {found}. "
                f"Name yours with --columns {role}=COLUMN."
            )
    _refuse_second_key(rows, choices, reading)
    reading.format = reading.format or _format_of(rows, header, choices.key)
    spelt = Spellings()
    questions = reading.each(rows, lambda row: _question(row, choices, reading, spelt))
    if not any(one.options for one in questions) and refuse_bare_letters(
        [one.key[0][0][0] for one in questions], [one.text for one in questions], reading
    ):
        _log.warning(
            "%s: every key is a letter, but no options were found. Name their columns A, B, C.", reading.file
        )
    wordy = sum(len(one.key[0][0][0].split()) > _MOST_KEY_WORDS for one in questions)
    if 2 * wordy > len(questions) and "answer" not in reading.named:
        doubt = (
            f"{reading.file}: {header.find(choices.key)!r} holds prose, which no answer will match exactly."
        )
        if not header.find(("answer", "answers", "correct_answer")):
            raise InputError(f"{doubt} Name a column of short answers with --columns answer=COLUMN.")
        _log.warning("%s", doubt)
    return questions


def _format_of(rows: list[Row], header: Row, key: tuple[str, ...]) -> str:
    keys, column = [str(row.value(key)).strip() for row in rows], name_key(header.find(key) or "")
    signs = {
        "ambigqa": column == "annotations",
        "hotpotqa": all(map(_is_hotpot, rows)),
        "gsm8k": any(map(_FINAL_LINE.search, keys)),
        "math": any("\\boxed" in one for one in keys),
    }
    return next((name for name, sign in signs.items() if sign), "table")


def _is_hotpot(row: Row) -> bool:
    return "supporting_facts" in row or ("level" in row and "type" in row and "_id" in list(row))


def _refuse_second_key(rows: list[Row], choices: Choices, reading: Reading) -> None:
    """Beside 'correct_answer', a column called 'answer' may be what a model or a pupil said."""
    header = header_of(rows)
    column = header.find(choices.key) or ""
    if reading.named.keys() & {"answer", *KEY_ROLES}:
        return
    for other in filter(None, map(header.find, reading.names("answer", _SURE_KEYS))):
        if other == column:
            continue
        if mine := choices.places(rows):
            theirs = Choices((other,), choices.listed, choices.columns).places(rows)
            differs = any(mine.get(number, place) != place for number, place in theirs.items())
        else:
            pairs = ([str(row.value(name) or "").casefold() for name in (column, other)] for row in rows)
            differs = any(first not in second and second not in first for first, second in pairs)
        if differs:
            raise reading.either("answer", column, other)


def _question(row: Row, choices: Choices, reading: Reading, spelt: Spellings) -> Question:
    text, options = _text(row, reading.names("question", QUESTION)), choices.options(row)
    if len(text) + sum(map(len, options)) > MAX_CHARACTERS:
        raise InputError(f"{row.where}: the question is over the limit of {MAX_CHARACTERS:,} characters.")
    matching: Matching
    if options:
        matching, key = "choice", [[[ascii_uppercase[choices.place(row, options)]]]]
    elif name_key(row.find(choices.key) or "") == "annotations":
        matching, key = "ambigqa", [_readings(one) for one in _objects(row, choices.key)]
    else:
        matching = "hotpotqa" if reading.format == "hotpotqa" or _is_hotpot(row) else "exact"
        key = [[_final_answer(row, choices.key, reading.format) or _spellings(row, choices.key)]]
    category, name = (
        row.text(reading.names("category", _CATEGORY)),
        row.text(reading.names("id", ("id", "question_id"))),
    )
    return Question(text, matching, key, options, spelt(category), name)


def _text(row: Row, names: tuple[str, ...]) -> str:
    """Inspect and OpenAI's evals may give the question as a message."""
    if not (messages := logged_messages(row.value(names), row.where)):
        return row.text(names, required=True)
    if [one["role"] for one in messages if one["role"] != "system"] != ["user"]:
        raise InputError(f"{row.where}: the question should be one message from the user.")
    return "\n\n".join(one["content"] for one in messages)


def _final_answer(row: Row, key: tuple[str, ...], format: str) -> list[str]:
    """The end of a worked solution: GSM8K's follows ####, and MATH's is in a box."""
    if not isinstance(worked := row.value(key), str):
        return []
    if format == "gsm8k" and (found := _FINAL_LINE.search(worked.strip())):
        return [found[1].strip()]
    if format == "math" and (boxed := last_boxed(worked)):
        return [boxed]
    is_worked = format in ("gsm8k", "math") or name_key(row.find(key) or "") == "solution"
    if is_worked and len(worked.split()) > _MOST_KEY_WORDS:
        raise InputError(
            f"{row.where}: the worked solution has no final answer, after #### or in \\boxed{{}}."
        )
    return []


def _spellings(row: Row, key: tuple[str, ...] = ANSWER) -> list[str]:
    value = row.value(key)
    # SQuAD lists its spellings under 'text', and TriviaQA has a 'value' with 'aliases'.
    held = inside(row, key)
    parts = [held[name] for name in ("text", "value", "aliases") if name in held] or [value]
    if (
        isinstance(listed := unpacked(value), list)
        and listed
        and all(isinstance(one, dict) for one in listed)
    ):
        parts = [one.get("text") for one in listed]
    if spellings := [text for part in parts for text in texts_in(part, row.where) if text]:
        return spellings
    raise InputError(f"{row.where}: the answer is missing or empty.")


def _objects(row: Row, names: tuple[str, ...]) -> list[Row]:
    if not (found := objects_in(row, names)):
        raise InputError(
            f"{row.where}: {row.find(names) or names[0]!r} should be a list with at least one entry."
        )
    return found


def _readings(annotation: Row) -> list[list[str]]:
    kind = annotation.text("type", required=True)
    if name_key(kind) == "singleanswer":
        return [_spellings(annotation)]
    if name_key(kind) == "multipleqas":
        return [_spellings(pair) for pair in _objects(annotation, ("qaPairs",))]
    raise InputError(
        f"{annotation.where}: the type should be singleAnswer or multipleQAs, not {kind[:40]!r}."
    )
