"""People's own logs: lists of messages, one row a message, or one row a prompt and response."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from knowsim._models.types import Message
from knowsim._records.transcripts.messages import CONTENT, ROLE, read_message
from knowsim._records.transcripts.transcript import Labels, Transcript, labels_of, nested
from knowsim._util.errors import InputError
from knowsim._util.files import Row, column_names, normal_name, parse_json

MESSAGES = ("messages", "conversations", "conversation", "dialogue", "turns", "chat")
PROMPT = ("prompt", "instruction", "user_message", "user_input", "input", "query", "question", "user")
RESPONSE: tuple[str, ...] = (
    "response",
    "completion",
    "output",
    "reply",
    "assistant_message",
    "assistant_response",
)
RESPONSE += ("model_response", "answer", "assistant")
_CONVERSATION = ("conversation_id", "session_id", "chat_id", "thread_id", "dialogue_id", "transcript_id")
_TURN = ("turn", "turn_number", "turn_index", "turn_id", "message_index", "order")
_SYSTEM = ("system", "system_prompt")
_DETAILS = {
    "assistant": ("assistant", "model", "model_name"),
    "cluster": ("cluster", "topic", "topic_id", "problem_id", "question_id"),
    "question": ("question", "problem"),
    "reference": ("reference", "reference_answer", "ground_truth", "solution", "expected"),
}
_LABEL_GROUPS = ("metadata", "ratings", "scores", "labels")

# A conversation's rows, each with the messages that it holds.
Turns = list[tuple[Row, list[Message]]]


def unwrapped(rows: list[Row]) -> list[Row]:
    """The records inside a file shaped like `{"data": [conversation, ...]}`."""
    name = rows[0].find(("data", "transcripts", "records", "conversations"))
    inner = rows[0][name] if name and len(rows) == 1 else None
    if not inner or not isinstance(inner, list):
        return rows
    records = [nested(item, f"{rows[0].where}, {name} {number}") for number, item in enumerate(inner, 1)]
    return records if records[0].find((*MESSAGES, *PROMPT)) and not records[0].find(ROLE) else rows


def from_message_lists(rows: list[Row]) -> list[Transcript]:
    ids = _ids(rows)
    return [
        _transcript(name, [(row, _message_list(row))], "chat", [MESSAGES, ("id", *_CONVERSATION)])
        for name, row in zip(ids, rows, strict=True)
    ]


def from_message_rows(rows: list[Row]) -> list[Transcript]:
    names = (*_CONVERSATION, "conversation", "id")
    turns = [(row, [read_message(row)]) for row in rows]
    if rows[0].find(names) is None:
        # A bare JSON list of messages is one conversation; in a table, the id was more likely forgotten.
        if not rows[0].where.endswith(", record 1"):
            raise InputError(
                f"{rows[0].where}: add a 'conversation_id' to say which messages belong together."
            )
        return [_transcript("1", turns, "messages", [ROLE, CONTENT, _TURN])]
    return _grouped(turns, names, "messages", [ROLE, CONTENT])


def from_pairs(rows: list[Row]) -> list[Transcript]:
    turns = [(row, _pair(row)) for row in rows]
    used = [PROMPT, RESPONSE, ("input",)]
    if rows[0].find(_CONVERSATION) and rows[0].find(_TURN):
        return _grouped(turns, _CONVERSATION, "pairs", used)
    ids = _ids(rows, " To join rows into one conversation, give them a 'conversation_id' and a 'turn'.")
    return [
        _transcript(name, [turn], "pairs", [*used, ("id", *_CONVERSATION)])
        for name, turn in zip(ids, turns, strict=True)
    ]


def _message_list(row: Row) -> list[Message]:
    value = row.value(MESSAGES)
    if isinstance(value, str) and value.strip():
        value = parse_json(value, f"{row.where}, {row.find(MESSAGES)!r}")
    if not isinstance(value, list):
        raise InputError(f"{row.where}: expected a list of messages under 'messages'.")
    return [read_message(nested(item, f"{row.where}, message {n}")) for n, item in enumerate(value, 1)]


def _pair(row: Row) -> list[Message]:
    prompt = row.text(PROMPT, required=True)
    if row.find(PROMPT) != row.find("input") and row.text("input"):
        prompt += f"\n\n{row.text('input')}"
    return [Message(role="user", content=prompt), Message(role="assistant", content=row.text(RESPONSE))]


def _ids(rows: list[Row], hint: str = "") -> list[str]:
    """Labels are matched by id, so a repeated one is refused rather than renamed."""
    places: dict[str, str] = {}
    for number, row in enumerate(rows, 1):
        name = row.text(("id", *_CONVERSATION)) or str(number)
        if name in places:
            raise InputError(f"{row.where}: the id {name!r} was already used at {places[name]}.{hint}")
        places[name] = row.where.rpartition(", ")[2]
    return list(places)


def _grouped(
    turns: Turns, names: tuple[str, ...], source: str, used: list[tuple[str, ...]]
) -> list[Transcript]:
    groups: dict[str, Turns] = defaultdict(list)
    for row, messages in turns:
        groups[row.text(names, required=True)].append((row, messages))
    transcripts = [
        _transcript(name, _in_order(group), source, [*used, names, _TURN]) for name, group in groups.items()
    ]
    # A column that changes within one conversation describes messages, even where it happens not to change.
    varying = {name for transcript in transcripts for name in transcript.extra.get("by_row", ())}
    return [_without_labels(transcript, varying) for transcript in transcripts]


def _without_labels(transcript: Transcript, names: set[str]) -> Transcript:
    moved = {name: [value] for name, value in transcript.labels.items() if name in names}
    if not moved:
        return transcript
    labels = {name: value for name, value in transcript.labels.items() if name not in names}
    by_row = transcript.extra.get("by_row", {}) | moved
    return replace(transcript, labels=labels, extra=transcript.extra | {"by_row": by_row})


def _in_order(turns: Turns) -> Turns:
    if not any(row.text(_TURN) for row, _ in turns):
        return turns
    # A user's message and its reply may share a turn number.
    ranks = {"system": 0, "user": 1}
    keyed = {}
    for row, messages in turns:
        if (turn := row.number(_TURN)) is None:
            raise InputError(f"{row.where}: the turn number is missing.")
        role = messages[0]["role"]
        if (key := (turn, ranks.get(role, 2), role != "tool")) in keyed:
            raise InputError(f"{row.where}: turn {turn:g} is given twice for the {role} in one conversation.")
        keyed[key] = (row, messages)
    return [keyed[key] for key in sorted(keyed)]


def _transcript(name: str, turns: Turns, source: str, used: Iterable[tuple[str, ...]]) -> Transcript:
    messages = [message for _, held in turns for message in held]
    if not any(message["role"] == "assistant" and message["content"].strip() for message in messages):
        raise InputError(
            f"{turns[0][0].where}: conversation {name!r} has no reply from the assistant to judge."
        )
    rows = [_remaining(row, used) for row, _ in turns]
    if (system := _shared(rows, _SYSTEM)) and messages[0]["role"] != "system":
        messages.insert(0, Message(role="system", content=system))
    details = {field: _shared(rows, names) for field, names in _DETAILS.items()}
    rows = [_remaining(row, [_SYSTEM, *_DETAILS.values()]) for row in rows]
    extra: dict[str, Any] = {
        normal_name(k): v for row in rows for k, v in row.items() if isinstance(v, dict | list)
    }
    per_row = [labels_of(row, [key for key in row if normal_name(key) not in extra]) for row in rows]
    labels: Labels = {}
    for key in column_names(per_row):
        values = [one[key] for one in per_row if key in one]
        if len(set(values)) == 1:
            labels[key] = values[0]
        else:
            extra["by_row"] = {**extra.get("by_row", {}), key: values}
    return Transcript(name, messages, source=source, labels=labels, extra=extra, **details)


def _remaining(row: Row, used: Iterable[tuple[str, ...]]) -> Row:
    """The row's other fields, with those under `labels`, `metadata` and the like brought to the top."""
    taken = {row.find(names) for names in used}
    groups = [name for group in _LABEL_GROUPS if (name := row.find(group)) and isinstance(row[name], dict)]
    own = {key: value for key, value in row.items() if key not in taken and key not in groups}
    fields = {normal_name(key): value for key, value in own.items()}
    for group in groups:
        for key, value in row[group].items():
            fields[normal_name(key if normal_name(key) not in fields else f"{group} {key}")] = value
    return Row(fields, row.where)


def _shared(rows: list[Row], names: tuple[str, ...]) -> str:
    """A detail of the whole conversation, which may be written on any of its rows."""
    shared = ""
    for row in rows:
        value = row.value(names)
        text = "; ".join(map(str, value)) if isinstance(value, list) else row.text(names)
        if shared and text and text != shared:
            raise InputError(
                f"{row.where}: {row.find(names)!r} changes from {shared[:40]!r} to {text[:40]!r} "
                "within one conversation."
            )
        shared = shared or text
    return shared
