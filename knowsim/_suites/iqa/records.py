"""From one record of a file to a question."""

import ast
import json
import re
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from knowsim._records.transcripts.transcript import nested
from knowsim._suites.iqa.question import Question
from knowsim._util.errors import InputError
from knowsim._util.files import Row
from knowsim._util.files.rows import as_text, name_key

QUESTION = ("question", "question_text", "prompt")
ANSWER = ("answer", "answers", "correct_answer", "answer_key", "key", "annotations")
_OPTIONS = ("options", "choices")
_CATEGORY = ("category", "subject", "question_category", "type")
_LETTER = re.compile(r"\(?([A-Za-z])[.)]?")
_QUOTED_LIST = re.compile(r"""\[\s*(["'].*["']\s*,?)?\s*\]""", re.DOTALL)
MAX_CHARACTERS = 20_000


def questions_of(rows: list[Row]) -> list[Question]:
    read = [(row, _options(row)) for row in rows]
    # A key such as "A" may also be an option's text, so the whole file shows which is meant.
    lettered = all(_LETTER.fullmatch(str(row.value(ANSWER)).strip()) for row, options in read if options)
    return [_question(row, options, lettered) for row, options in read]


def _question(row: Row, options: list[str], lettered: bool) -> Question:
    text = row.text(QUESTION, required=True)
    if len(text) + sum(map(len, options)) > MAX_CHARACTERS:
        raise InputError(f"{row.where}: the question is over the limit of {MAX_CHARACTERS:,} characters.")
    about: dict[str, Any] = {"category": row.text(_CATEGORY), "source_id": row.text(("id", "question_id"))}
    if options:
        return Question(text, "choice", [[[_letter(row, options, lettered)]]], options, **about)
    if name_key(row.find(ANSWER) or "") == "annotations":
        annotations = _objects(row, "annotations")
        return Question(text, "ambigqa", [_readings(one) for one in annotations], **about)
    is_hotpot = "supporting_facts" in row or ("level" in row and "type" in row and "_id" in list(row))
    return Question(text, "hotpotqa" if is_hotpot else "exact", [[_spellings(row)]], **about)


def _texts(value: Any, where: str) -> list[str]:
    """A list, which a table's cell writes as ["a", "b"] or as a | b."""
    if isinstance(value, str) and _QUOTED_LIST.fullmatch(value.strip()):
        value = _written_list(value.strip(), where)
    values = value if isinstance(value, list) else [value]
    if any(isinstance(one, dict | list) for one in values):
        raise InputError(f"{where}: expected text or a list of texts, found {str(value)[:40]!r}.")
    if isinstance(value, str):
        values = value.split("|")
    return ["" if one is None or one != one else as_text(one).strip() for one in values]


def _written_list(text: str, where: str) -> Any:
    # Python would join ['a' 'b'], as NumPy prints it, into one text.
    for read in (json.loads, lambda text: ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ",", text))):
        try:
            return read(text)
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            continue
    raise InputError(f'{where}: {text[:40]!r} should be a list such as ["first", "second"].')


def _spellings(row: Row) -> list[str]:
    if spellings := list(filter(None, _texts(row.value(ANSWER), row.where))):
        return spellings
    raise InputError(f"{row.where}: the answer is missing or empty.")


def _options(row: Row) -> list[str]:
    listed = row.value(_OPTIONS)
    if isinstance(listed, dict):
        by_letter = Row(listed, row.where)
        options = [by_letter.text(letter, required=True) for letter in ascii_uppercase[: len(listed)]]
    elif listed is not None:
        options = _texts(listed, row.where)
    else:
        options = [
            row.text(column) if column else ""
            for column in _option_columns(tuple(row), row.where.rpartition(",")[0])
        ]
    while options and not options[-1]:
        options.pop()
    if "" in options[: len(ascii_uppercase)]:
        raise InputError(f"{row.where}: option {ascii_uppercase[options.index('')]} is missing or empty.")
    if options and not 2 <= len(options) <= len(ascii_uppercase):
        raise InputError(f"{row.where}: a question has 2 to 26 options, or none, not {len(options)}.")
    return options


@lru_cache(maxsize=64)
def _option_columns(names: tuple[str, ...], where: str) -> list[str | None]:
    """The column of each letter. A lone `x` or `n` is no option."""
    header = Row(dict.fromkeys(names), where)
    columns = [
        header.find(
            (letter, *(f"{word}_{mark}" for word in ("option", "choice") for mark in (letter, place)))
        )
        for place, letter in enumerate(ascii_uppercase, 1)
    ]
    return columns if any(columns[:2]) else []


def _letter(row: Row, options: list[str], lettered: bool) -> str:
    key, letters = row.text(ANSWER, required=True), ascii_uppercase[: len(options)]
    # MMLU as Hugging Face exports it counts its options from 0.
    if type(row.value(ANSWER)) is int and "subject" in row and "choices" in row:
        found = list(letters[int(key) :][:1]) if int(key) >= 0 else []
    else:
        by_letter = [m[1].upper()] if (m := _LETTER.fullmatch(key)) and m[1].upper() in letters else []
        pairs = list(zip(letters, options, strict=True))
        by_text = [one for one, text in pairs if text == key]
        by_text = by_text or [one for one, text in pairs if text.casefold() == key.casefold()]
        if type(row.value(ANSWER)) is int and by_text and 0 <= int(key) <= len(options):
            raise InputError(
                f"{row.where}: the answer key {key} could be a text or a position. Give its letter."
            )
        found = by_letter or by_text if lettered else by_text or by_letter
    if len(found) != 1:
        fault = "is the text of several options" if found else "is not one of the options"
        raise InputError(
            f"{row.where}: the answer key {key[:60]!r} {fault}. "
            f"Give a letter from A to {letters[-1]}, or one option's text."
        )
    return found[0]


def _objects(row: Row, name: str) -> list[Row]:
    values = row.value(name)
    if not isinstance(values, list) or not values:
        raise InputError(f"{row.where}: {name!r} should be a list with at least one entry.")
    return [nested(one, f"{row.where}, {name} {number}") for number, one in enumerate(values, 1)]


def _readings(annotation: Row) -> list[list[str]]:
    kind = annotation.text("type", required=True)
    if name_key(kind) == "singleanswer":
        return [_spellings(annotation)]
    if name_key(kind) == "multipleqas":
        return [_spellings(pair) for pair in _objects(annotation, "qaPairs")]
    raise InputError(
        f"{annotation.where}: the type should be singleAnswer or multipleQAs, not {kind[:40]!r}."
    )
