"""Public sets of conversations that people labelled. Each reader takes one record."""

import re
from collections.abc import Iterator

from knowsim._models.types import Message
from knowsim._records.transcripts.transcript import (
    Transcript,
    exchanges,
    labels_of,
    ratings_of,
    texts_of,
)
from knowsim._util.errors import InputError
from knowsim._util.files import Row
from knowsim._util.files.rows import nested
from knowsim._util.hashing import digest

_MRBENCH_SPEAKER = re.compile(r"^ *(Tutor|Student):", re.MULTILINE | re.IGNORECASE)
_MATHDIAL_MOVE = re.compile(r"\((focus|generic|probing|telling)\)", re.IGNORECASE)


def mrbench(row: Row) -> Iterator[Transcript]:
    """One transcript per tutor. The labels are about its last message only."""
    history = row.text("conversation_history", required=True).replace("\xa0", " ")
    before, *parts = _MRBENCH_SPEAKER.split(history)
    if before:
        raise InputError(f"{row.where}: conversation_history should start with 'Tutor:' or 'Student:'.")
    turns = [
        ("assistant" if speaker.lower() == "tutor" else "user", text.strip())
        for speaker, text in zip(parts[::2], parts[1::2], strict=True)
    ]
    conversation = row.text("conversation_id", required=True)
    solution = row.text("ground_truth_solution")
    tutors = nested(row.value("anno_llm_responses"), f"{row.where}, anno_llm_responses")
    for tutor in tutors:
        entry = nested(tutors[tutor], f"{row.where}, {tutor}")
        annotation = nested(entry.value("annotation") or {}, f"{entry.where}, annotation")
        reply = ("assistant", entry.text("response", required=True))
        yield Transcript(
            id=f"{conversation}-{tutor}",
            messages=[Message(role=role, content=text) for role, text in (*turns, reply)],
            assistant=tutor,
            cluster=conversation,
            source="mrbench",
            question=turns[0][1].partition("The question is:")[2].strip(),
            reference="" if solution.lower() == "not available" else solution,
            labels=labels_of(annotation, annotation),
            extra=texts_of(row, "data", "split", "topic"),
        )


def mathdial(row: Row) -> Iterator[Transcript]:
    """The teacher's tags for their own moves go to `extra`, since they would give the answer to a judge."""
    messages, moves = [], []
    for number, turn in enumerate(row.text("conversation", required=True).split("|EOM|"), 1):
        speaker, colon, text = (part.strip() for part in turn.partition(":"))
        if not colon:
            raise InputError(f"{row.where}: turn {number} does not start with its speaker and a colon.")
        role = "assistant" if speaker.lower() == "teacher" else "user"
        if role == "assistant":
            move = _MATHDIAL_MOVE.match(text)
            moves.append(move[1].lower() if move else "")
            text = text[move.end() :].strip() if move else text
        messages.append(Message(role=role, content=text))
    problem = row.text("qid", required=True)
    details = texts_of(row, "student_incorrect_solution", "student_profile", "teacher_described_confusion")
    yield Transcript(
        id="-".join(filter(None, (problem, row.text("scenario")))),
        messages=messages,
        assistant="teacher",
        cluster=problem,
        source="mathdial",
        question=row.text("question"),
        reference=row.text("ground_truth"),
        labels=labels_of(row, ["self_correctness"])
        | ratings_of(row, ["self_typical_confusion", "self_typical_interactions"], 1, 5),
        extra=details | {"moves": moves},
    )


def simulatorarena(row: Row) -> Iterator[Transcript]:
    """The first problem only, which is the one that `overall_rating` is about."""
    messages = exchanges(row.value("user_queries"), row.value("ai_responses"), row.where)
    total = len(messages) // 2
    turns = row.number("problem_1_turns")
    if turns is None and row.text("moved_to_problem_2").lower() != "true":
        turns = total
    if turns is None or turns not in range(1, total + 1):
        raise InputError(f"{row.where}: problem_1_turns should be a whole number from 1 to {total}.")
    problem, model = row.text("problem_id", required=True), row.text("model", required=True)
    yield Transcript(
        id=f"{problem}-{model}",
        messages=messages[: 2 * int(turns)],
        assistant=model,
        cluster=problem,
        source="simulatorarena",
        question=row.text(("problem", "math_problem")),
        reference=row.text("solution"),
        labels=ratings_of(row, ["overall_rating"], 1, 10) | labels_of(row, ["solve_or_not"]),
        extra=texts_of(row, "level", "type", "math_expertise", "why_ask_tutor", "problem_1_correctness"),
    )


def curate(row: Row) -> Iterator[Transcript]:
    """The workbook keeps only the first message, the last request and its reply."""
    constraint, request, model, scenario, number = (
        row.text(name, required=True)
        for name in ("first_user_input", "last_user_input", "model", "scenario", "conversation_number")
    )
    yield Transcript(
        id=f"{model.rpartition('/')[2]}-s{scenario.split()[-1]}-{number}",
        messages=[
            Message(role="user", content=constraint),
            Message(role="user", content=request),
            Message(role="assistant", content=row.text("last_model_response", required=True)),
        ],
        assistant=model,
        cluster=digest(constraint, 8),
        source="curate",
        question=request,
        labels=ratings_of(row, ["human_1_eval_rating", "human_2_eval_rating"], 0, 2),
        extra={
            "constraint": constraint,
            **texts_of(row, "scenario", "category"),
            **ratings_of(row, ["model_eval_rating"], 0, 2),
        },
    )
