"""From a conversation's rows to a transcript, with the other columns kept as its labels."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from statistics import fmean

from knowsim._models.types import Message
from knowsim._records.transcripts.messages import continued, text_of
from knowsim._records.transcripts.transcript import Labels, Transcript, labels_of
from knowsim._util.errors import InputError
from knowsim._util.files import Row, column_names, normal_name
from knowsim._util.files.reading import Ambiguous, Reading
from knowsim._util.files.records import Ragged
from knowsim._util.files.rows import ANNOTATOR

CONVERSATION = ("conversation_id", "session_id", "chat_id", "thread_id", "dialogue_id", "transcript_id")
TURN = ("turn", "turn_number", "turn_index", "turn_id", "message_index", "order")
TIME = (
    "timestamp",
    "created_at",
    "create_time",
    "created",
    "sent_at",
    "start_time",
    "datetime",
    "time",
    "created_date",
    "ts",
    "date",
)
DETAILS = {
    "system": ("system", "system_prompt"),
    "assistant": ("assistant", "model", "model_name"),
    "cluster": ("cluster", "topic", "topic_id", "problem_id", "question_id"),
    "question": ("question", "problem"),
    "reference": ("reference", "reference_answer", "ground_truth", "solution", "expected"),
}
_LABEL_GROUPS = ("metadata", "ratings", "scores", "labels")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_DAYS = (
    "%d/%m/%Y ",
    "%m/%d/%Y ",
    "%d/%m/%y ",
    "%m/%d/%y ",
    "%d.%m.%Y ",
    "%Y/%m/%d ",
    "%Y-%m-%d ",
    "%d-%m-%Y ",
)
_DATE_FORMS = [
    day + clock for day in (*_DAYS, "%d %b %Y ", "%b %d %Y ", "%B %d %Y ", "") for clock in _CLOCKS
]
_log = logging.getLogger("knowsim")

# A conversation's rows, each with the messages that it holds.
Turns = list[tuple[Row, list[Message]]]


@dataclass(frozen=True)
class Assembly:
    """`used` has the columns that held the messages and ids, which are therefore no labels."""

    reading: Reading
    source: str
    used: list[tuple[str, ...]]
    spelt_out: frozenset[str]

    def transcript(self, name: str, turns: Turns) -> Transcript:
        messages: list[Message] = []
        for _, held in turns:
            # A row with more than one exchange may repeat the history.
            messages = continued(messages, held) if len(held) > 2 else [*messages, *held]
        if not any(message["role"] == "assistant" and message["content"].strip() for message in messages):
            raise InputError(
                f"{turns[0][0].where}: conversation {name!r} has no reply from the assistant to judge."
            )
        rows = [_remaining(row, self.used) for row, _ in turns]
        names = {role: self.reading.names(role, usual) for role, usual in DETAILS.items()}
        details = {role: _shared(rows, names[role]) for role in DETAILS}
        if (system := details.pop("system")) and messages[0]["role"] != "system":
            messages.insert(0, Message(role="system", content=system))
        rows = [_remaining(row, names.values()) for row in rows]
        extra = {normal_name(k): v for row in rows for k, v in row.items() if isinstance(v, dict | list)}
        per_row = [labels_of(row, [key for key in row if normal_name(key) not in extra]) for row in rows]
        for row, found in zip(rows, per_row, strict=True):
            found |= {name: row.text(name) for name in found if name in self.spelt_out}
        labels, by_row = _agreed(per_row)
        extra |= {"by_row": by_row} if by_row else {}
        return Transcript(name, messages, source=self.source, labels=labels, extra=extra, **details)


def version_columns(rows: list[Row]) -> frozenset[str]:
    """The columns of versions that would merge if read as numbers, as 1.1 and 1.10 do."""
    spellings: dict[tuple[str, float | str], set[str]] = defaultdict(set)
    for row in (_remaining(row, ()) for row in rows):
        names = [name for name in row if "version" in name and isinstance(row[name], str)]
        for name, label in labels_of(row, names).items():
            spellings[name, label].add(row.text(name))
    return frozenset(name for (name, _), written in spellings.items() if len(written) > 1)


def _agreed(per_row: list[Labels]) -> tuple[Labels, dict[str, list[float | str]]]:
    """The labels that have one value, and the values of the others."""
    values = {key: [one[key] for one in per_row if key in one] for key in column_names(per_row)}
    varying = {key: given for key, given in values.items() if len(set(given)) > 1}
    return {key: given[0] for key, given in values.items() if key not in varying}, varying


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
        if isinstance(value, list):
            text = "; ".join(_item_text(one, row.where) for one in value)
        else:
            text = row.text(names)
        if shared and text and text != shared:
            raise InputError(
                f"{row.where}: {row.find(names)!r} changes from {shared[:40]!r} to {text[:40]!r} "
                "within one conversation."
            )
        shared = shared or text
    return shared


def _item_text(value: object, where: str) -> str:
    return text_of(value, where) if isinstance(value, dict) and "text" in value else str(value)


def spoiled_by(faults: list[InputError], rows: list[Row], names: tuple[str, ...]) -> dict[str, InputError]:
    """The conversations that may have lost a message with a damaged row, and so must not be judged."""
    owners = {row.place: row.text(names) for row in rows}
    gaps = [place for place in range(1, len(rows) + len(faults) + 1) if place not in owners]
    if len(gaps) != len(faults):
        raise faults[0]  # The rows were unpacked from larger records, and have no place of their own.
    known, places = set(owners.values()), list(owners)
    are_together = len(list(groupby(owners.values()))) == len(known)
    spoiled = {}
    for before, (gap, fault) in enumerate(zip(gaps, faults, strict=True)):
        named = known & fault.may_hold(rows[0].find(names)) if isinstance(fault, Ragged) else set()
        after = gap - 1 - before
        beside = {owners[place] for place in places[max(after - 1, 0) : after + 1]}
        if not (suspects := (named & beside or named | beside) if are_together else named):
            raise InputError(f"{fault} There is no telling which conversation it was part of.")
        for name in sorted(suspects):
            spoiled[name] = InputError(f"{fault} Conversation {name!r} is left out with it.")
    return spoiled


def one_each(
    read: list[tuple[Row, Transcript]], reading: Reading, id_column: str | None, hint: str = ""
) -> list[Transcript]:
    """Labels are matched by id, so a repeated one is skipped, unless it is another annotator's row."""
    groups: dict[object, list[tuple[Row, Transcript]]] = defaultdict(list)
    repeats, clashes = [], []
    for row, one in read:
        by_text = not id_column and row.text(ANNOTATOR)
        group = groups[(one.assistant, str(one.messages)) if by_text else one.id]
        if group and not (row.text(ANNOTATOR) and one.messages == group[0][1].messages):
            first = group[0][0].where.rpartition(", ")[2]
            repeats.append(InputError(f"{row.where}: the id {one.id!r} was already used at {first}."))
            clashes += repeats[-1:] * (one != group[0][1])
        else:
            group.append((row, one))
    # These are no slips: the rows are turns of one conversation, or several assistants' replies to one case.
    may_be_turns = hint and normal_name(id_column or "") in CONVERSATION
    if clashes and (may_be_turns or len(clashes) > max(1, len(read) // 10) or len(groups) == 1):
        raise Ambiguous(f"{clashes[0]}{hint}")
    reading.skipped += repeats
    if len(groups) < (joined := len(read) - len(repeats)):
        _log.warning(
            "%s: %d annotators' rows were joined into %d conversations. Ratings that differ are averaged.",
            read[0][0].where.rpartition(", ")[0],
            joined,
            len(groups),
        )
    return [_pooled([one for _, one in group]) for group in groups.values()]


def _pooled(copies: list[Transcript]) -> Transcript:
    labels, by_row = _agreed([one.labels for one in copies])
    for name, values in by_row.items():
        numbers = [value for value in values if isinstance(value, float)]
        if numbers == values and name not in ANNOTATOR and not name.endswith("_id"):
            labels[name] = fmean(numbers)
    return replace(copies[0], labels=labels, extra=copies[0].extra | ({"by_row": by_row} if by_row else {}))


def without_varying_labels(transcripts: list[Transcript]) -> list[Transcript]:
    """A column that changes within one conversation describes messages, even where it happens not to."""
    names = {name for one in transcripts for name in one.extra.get("by_row", ())}

    def without(one: Transcript) -> Transcript:
        if not (moved := {name: [value] for name, value in one.labels.items() if name in names}):
            return one
        labels = {name: value for name, value in one.labels.items() if name not in names}
        return replace(one, labels=labels, extra=one.extra | {"by_row": one.extra.get("by_row", {}) | moved})

    return list(map(without, transcripts))


def in_order(turns: Turns, turn: tuple[str, ...], time: tuple[str, ...]) -> Turns:
    if not any(row.text(turn) for row, _ in turns):
        return [turns[place] for place in time_order([row for row, _ in turns], time)]
    # A user's message and its reply may share a turn number.
    ranks = {"system": 0, "user": 1}
    keyed = {}
    for row, messages in turns:
        if (number := row.number(turn)) is None:
            raise InputError(f"{row.where}: the turn number is missing.")
        role = messages[0]["role"] if messages else "assistant"
        if (key := (number, ranks.get(role, 2), role != "tool")) in keyed:
            raise InputError(
                f"{row.where}: turn {number:g} is given twice for the {role} in one conversation."
            )
        keyed[key] = (row, messages)
    return [keyed[key] for key in sorted(keyed)]


def time_order(rows: list[Row], names: tuple[str, ...] = TIME) -> list[int]:
    """The rows' places by time. Rows of one moment keep their order, reversed if the newest come first."""
    texts, places = [row.text(names) for row in rows], list(range(len(rows)))
    if len(set(filter(None, texts))) < 2:
        return places
    # A row with no time, such as a system prompt, stays with the row after it.
    for place in reversed(places):
        texts[place] = texts[place] or next(filter(None, texts[place:] + texts[::-1]))
    column = rows[0].find(names) or names[0]
    orders = {
        tuple(sorted(places[:: -1 if times == sorted(times, reverse=True) else 1], key=times.__getitem__))
        for times in _moments(texts, normal_name(column))
        if len(set(times)) > 1
    }
    if len(orders) > 1:
        raise Ambiguous(
            f"{rows[0].where}: the order depends on whether {texts[0]!r} starts with the day or the month. "
            "Write dates as 2025-03-01 10:00, or add a 'turn'."
        )
    if not orders:
        file = rows[0].where.rpartition(", ")[0]
        _log.warning("%s: %r was not read as a time, so rows keep the file's order.", file, column)
    return list(orders.pop()) if orders else places


def _moments(texts: list[str], column: str) -> list[list[float]]:
    """Each way to read all the texts as times."""
    with suppress(ValueError):
        numbers = [float(text.replace(",", ".")) for text in texts]
        # Small numbers under 'time' may be how long each reply took.
        return [numbers] if column != "time" or min(numbers) > 1e8 else []
    with suppress(ValueError):
        return [[_seconds(datetime.fromisoformat(text.removesuffix(" UTC"))) for text in texts]]
    found = []
    for form in _DATE_FORMS:
        with suppress(ValueError):
            found.append([_seconds(datetime.strptime(text.replace(",", ""), form)) for text in texts])
    return found


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
