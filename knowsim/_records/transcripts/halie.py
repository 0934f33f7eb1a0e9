"""HALIE's question-answering sessions. The survey's free text gives the ratings away, so it is never kept."""

import ast
import logging
import warnings
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from knowsim._records.transcripts.transcript import Labels, Transcript, exchanges, ratings_of, texts_of
from knowsim._util.errors import InputError
from knowsim._util.files import Row, normal_name, read_table

EVENTS, SURVEY = "event_blocks", "survey_responses"
_RATINGS = ("helpfulness", "fluency", "ease")
_EVENT_COLUMNS = ("session_id", "question_type", "user_queries", "lm_responses")
_SURVEY_COLUMNS = ("session_id", *_RATINGS)
_log = logging.getLogger("knowsim")


def is_events(row: Row) -> bool:
    return "user_queries" in row and "lm_responses" in row


def is_survey(row: Row) -> bool:
    # People's own logs may use the same three ratings.
    has_text = row.find(("messages", "content", "response")) is not None
    return all(name in row for name in _SURVEY_COLUMNS) and not has_text


def file_in(folder: Path, stem: str) -> Path | None:
    tables = (file for file in sorted(folder.iterdir()) if file.suffix.lower() in (".csv", ".tsv", ".xlsx"))
    return next((file for file in tables if normal_name(file.stem) == stem), None)


def read(path: Path, rows: list[Row]) -> list[Transcript]:
    """One transcript per session, given either of the two files."""
    if is_events(rows[0]):
        events, survey = rows, []
        if other := file_in(path.parent, SURVEY):
            survey = read_table(other, _SURVEY_COLUMNS)
        else:
            _log.warning("%s has no %s.csv beside it, so its sessions have no ratings.", path, SURVEY)
    elif other := file_in(path.parent, EVENTS):
        events, survey = read_table(other, _EVENT_COLUMNS), rows
    else:
        raise InputError(f"{path}: holds ratings only. Put {EVENTS}.csv, with the conversations, beside it.")
    sessions: dict[str, list[Row]] = defaultdict(list)
    for row in events:
        if row.text("question_type", required=True).lower() == "lm":
            sessions[row.text("session_id", required=True)].append(row)
    if not sessions:
        raise InputError(f"{path}: no row has the question_type 'lm', so there is nothing to judge.")
    ratings = _ratings(survey)
    if survey and (unmatched := len(ratings.keys() ^ sessions.keys())):
        _log.warning("%s: %d sessions are in only one of HALIE's two files.", path, unmatched)
    return [_session(name, asked, ratings.get(name, {})) for name, asked in sessions.items()]


def _ratings(survey: list[Row]) -> dict[str, Labels]:
    ratings: dict[str, Labels] = {}
    for row in survey:
        if (session := row.text("session_id", required=True)) in ratings:
            raise InputError(f"{row.where}: session {session!r} is rated twice.")
        ratings[session] = ratings_of(row, _RATINGS, 1, 5)
    return ratings


def _session(name: str, rows: list[Row], labels: Labels) -> Transcript:
    seen = set()
    for row in rows:
        if (order := row.text("order_id", required=True)) in seen:
            raise InputError(f"{row.where}: order_id {order} is given twice in session {name!r}.")
        seen.add(order)
    questions = [_question(row) for row in sorted(rows, key=lambda row: row.number("order_id") or 0)]
    numbered = list(enumerate(questions, 1))
    return Transcript(
        id=name,
        messages=[message for question in questions for message in question["messages"]],
        assistant=rows[0].text("model", required=True),
        source="halie",
        question="\n".join(f"{number}. {_with_choices(question)}" for number, question in numbered),
        reference="\n".join(f"{number}. {question['answer_text']}" for number, question in numbered),
        labels=labels,
        extra={
            "questions": questions,
            "accuracy": _mean(questions, "user_correct"),
            "queries": _mean(questions, "num_queries"),
        },
    )


def _question(row: Row) -> dict[str, Any]:
    return {
        **texts_of(row, "question_id", "question_category", "question_text"),
        "choices": [row.text(f"choice_{letter}") for letter in "abcd"],
        **texts_of(row, "answer", "answer_text", "user_answer"),
        **{name: row.number(name) for name in ("lm_used", "user_correct", "num_queries")},
        "messages": exchanges(_literal(row, "user_queries"), _literal(row, "lm_responses"), row.where),
    }


def _with_choices(question: dict[str, Any]) -> str:
    choices = (f"({letter}) {text}" for letter, text in zip("abcd", question["choices"], strict=True) if text)
    return " ".join([question["question_text"], *choices])


def _mean(questions: list[dict[str, Any]], name: str) -> float | None:
    values = [question[name] for question in questions if question[name] is not None]
    return fmean(values) if values else None


def _literal(row: Row, name: str) -> Any:
    if isinstance(row.value(name), list):
        return row[name]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python warns of stray backslashes, and keeps them.
            return ast.literal_eval(row.text(name) or "[]")
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        raise InputError(f"{row.where}: {name} should be a list such as ['first', 'second'].") from None
