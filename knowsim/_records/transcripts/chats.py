"""People's own logs: lists of messages, one row a message, or one row a prompt and response."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable

from knowsim._models.types import Message
from knowsim._records.transcripts import assembly
from knowsim._records.transcripts.assembly import CONVERSATION, TIME, TURN, Assembly, version_columns
from knowsim._records.transcripts.columns import (
    HISTORY,
    MESSAGES,
    PROMPT,
    RESPONSE,
    lists_messages,
    prompt_column,
    response_column,
)
from knowsim._records.transcripts.messages import (
    CONTENT,
    ROLE,
    are_parts,
    continued,
    dialect_of,
    is_message,
    logged_messages,
    read_message,
    read_messages,
    spoken,
    text_of,
    tools_called,
)
from knowsim._records.transcripts.transcript import Transcript
from knowsim._util.errors import InputError
from knowsim._util.files import Row, parse_json
from knowsim._util.files.reading import Ambiguous, Reading, header_of
from knowsim._util.files.rows import ANNOTATOR, unpacked

ReadRow = Callable[[Row], list[Message]]
_JOIN = " To join rows into one conversation, give them a 'conversation_id' and a 'turn'."
_log = logging.getLogger("knowsim")


def from_message_lists(rows: list[Row], reading: Reading) -> list[Transcript]:
    header, names = header_of(rows), reading.names("messages", MESSAGES)
    lists = [name for name in names if any(lists_messages(row.value(name)) for row in rows[:50])]
    if lists[1:] and any(
        row.value(lists[1]) and row.value(lists[0]) not in (None, row[lists[1]]) for row in rows
    ):
        raise reading.either("messages", *lists[:2])
    names = tuple(lists) or names
    reply = response_column(rows, reading, beside_messages=True)
    reading.note(header, messages=names)
    dialects = (dialect_of(unpacked(row.value(names)), row.where) for row in rows[:50])
    reading.format = reading.format or next((one for one in dialects if one != "openai"), "openai")
    used = [names]

    def read(row: Row) -> list[Message]:
        value = row.value(names)
        if isinstance(value, str) and value.strip() and isinstance(value := unpacked(value), str):
            value = parse_json(value, f"{row.where}, {row.find(names)!r}")
        messages = read_messages(_oldest_first(value, row.where), row.where)
        if not (reply and row.value(reply)):
            return messages
        last = side_of(row, reply, "assistant")
        if messages and messages[-1]["role"] == "assistant" and "tool call: " not in messages[-1]["content"]:
            asked = reading.names("prompt", PROMPT)
            if not reading.named.keys() & {"response", "prompt"}:
                if not reading.named:
                    _check_not_history(row, messages, asked, last)
                return messages
            # The list is what came before a further exchange, or else it ends in a reply to be replaced.
            messages = (
                [*messages, *side_of(row, asked, "user")] if "prompt" in reading.named else messages[:-1]
            )
        if reply not in used:
            used.append(reply)
            reading.note(header, response=reply)
        return continued(messages, last)

    return _separate(rows, read, Assembly(reading, "chat", used, version_columns(rows)))


def _oldest_first(listed: object, where: str) -> object:
    """Some APIs list a conversation's messages from the newest."""
    if not isinstance(listed, list) or not all(isinstance(one, dict) for one in listed):
        return listed
    times = [Row(one, where).value(TIME) for one in listed]
    is_timed = all(type(one) in (int, float) for one in times) or all(
        re.match(r"\d{4}-", str(one)) for one in times
    )
    is_reversed = (
        is_timed
        and len({type(one) is str for one in times}) == 1
        and sorted(times) != times == sorted(times, reverse=True)
    )
    return listed[::-1] if is_reversed else listed


def _check_not_history(
    row: Row, messages: list[Message], asked: tuple[str, ...], last: list[Message]
) -> None:
    said = "\n".join(one["content"] for one in messages)
    prompt = row.value(asked)
    if isinstance(prompt, str) and prompt.strip() not in said and last[-1]["content"].strip() not in said:
        raise Ambiguous(
            f"{row.where}: holds a list of messages and also another exchange. To judge the list alone, give "
            f"--columns messages={row.find(MESSAGES)}. To add the exchange, name its prompt and response too."
        )


def from_message_rows(rows: list[Row], reading: Reading) -> list[Transcript]:
    header = header_of(rows)
    role, content = reading.names("role", ROLE), reading.names("content", CONTENT)
    names = reading.names("conversation", (*CONVERSATION, "conversation", "id"))
    reading.note(header, role=role, content=content)
    how = Assembly(reading, "messages", [role, content], version_columns(rows))
    if header.find(names) is not None and not _ids_are_of_messages(rows, header.find(names)):
        return _grouped(rows, lambda row: read_message(row, role, content), names, how)
    # A bare JSON list of messages is one conversation; in a table, the id was more likely forgotten.
    if not rows[0].where.endswith(", record 1"):
        raise InputError(f"{rows[0].where}: add a 'conversation_id' to say which messages belong together.")
    how.used.append(TURN)
    turns = [(row, read_message(row, role, content)) for row in rows]
    return [how.transcript("1", assembly.in_order(turns, (), reading.names("time", TIME)))]


def _ids_are_of_messages(rows: list[Row], column: str | None) -> bool:
    ids = [str(row.value("id")) for row in rows if row.value("id")]
    is_dump = "lc" in rows[0]  # LangChain's 'id' is the message's class.
    return column == rows[0].find("id") and (is_dump or (len(rows) > 1 and len(set(ids)) == len(ids)))


def from_pairs(rows: list[Row], reading: Reading) -> list[Transcript]:
    header = header_of(rows)
    prompt, response = prompt_column(rows, reading), response_column(rows, reading)
    history, more = reading.names("history", HISTORY), reading.names("input", ("input",))
    history = _history_column(rows, history, reading)
    if header.find(prompt) == header.find(more) or header.find(prompt) != header.find(PROMPT):
        more = reading.names("input", ())
    reading.note(header, history=history, prompt=prompt, input=more, response=response)

    def read(row: Row) -> list[Message]:
        asked = side_of(row, prompt, "user")
        if row.find(prompt) != row.find(more) and row.text(more):
            asked[-1]["content"] += f"\n\n{row.text(more)}"
        said = [*continued(_history(row, history), asked), *tools_called(row)]
        replies = side_of(row, response, "assistant")
        if not any(one["role"] == "assistant" and one["content"].strip() for one in replies):
            raise InputError(f"{row.where}: this exchange has no reply from the assistant to judge.")
        # An agent may return the whole conversation, and not only its reply.
        return continued(said, replies) if len(replies) > 1 else [*said, *replies]

    how = Assembly(reading, "pairs", [prompt, response, more, history], version_columns(rows))
    names = reading.names("conversation", CONVERSATION)
    sessions = [name for row in rows if (name := row.text(names))]
    repeats = len(set(sessions)) < len(sessions) and not header.find(ANNOTATOR)
    timed = repeats and header.find(reading.names("time", TIME)) and not header.find("id")
    if "conversation" in reading.named or timed or (sessions and header.find(reading.names("turn", TURN))):
        return _grouped(rows, lambda row: _even_unanswered(row, read, prompt, response), names, how)
    if repeats and header.find("id"):
        _log.warning(
            "%s: each row is judged alone. To join a conversation's rows, give --columns conversation=%s.",
            reading.file,
            header.find(names),
        )
    return _separate(rows, read, how, _JOIN)


def _history_column(rows: list[Row], names: tuple[str, ...], reading: Reading) -> tuple[str, ...]:
    if any(lists_messages(row.value(names), empty=False) for row in rows):
        return names
    if "history" in reading.named:
        raise InputError(f"{reading.file}: {names[0]!r} holds no list of earlier messages.")
    if any(is_message(unpacked(row.value("context"))) for row in rows):
        return ("context",)
    # Dolly's 'context' is part of what was asked. Elsewhere it is often what a retriever found.
    unseen = (*names, "context") if "instruction" in rows[0] else names
    texts = (row for row in rows if isinstance(text := row.value(unseen), str) and len(text.split()) > 1)
    if "input" not in reading.named and (row := next(texts, None)):
        _log.warning(
            "%s: no judge sees %r. To add it to the prompt, name it with --columns input=COLUMN.",
            reading.file,
            row.find(unseen),
        )
    return ()


def _even_unanswered(
    row: Row, read: ReadRow, prompt: tuple[str, ...], response: tuple[str, ...]
) -> list[Message]:
    """Within a longer conversation, an empty reply is part of what happened."""
    if str(row.value(response) or "").strip() or row.value(response) == 0:
        return read(row)
    return [*side_of(row, prompt, "user"), Message(role="assistant", content="")]


def side_of(row: Row, names: tuple[str, ...], role: str) -> list[Message]:
    """One side of an exchange: text, or the request or response as it was logged."""
    value = row.value(names)
    if messages := logged_messages(value, f"{row.where}, {row.find(names)!r}"):
        return messages
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], str):
        return [spoken(role, value[0].strip())]
    held = unpacked(value)
    if are_parts(held) or (isinstance(value, list) and value and all(isinstance(one, dict) for one in value)):
        return read_message(Row({"role": role, "content": held}, row.where))
    # A chain's input or output, such as {"question": ...}. Text that is JSON may be the reply itself.
    if isinstance(held, dict) and (held is value or (len(held) == 1 and _all_json(row))):
        inner = Row(held, row.where)
        known = {inner.find(name) for name in (*(PROMPT if role == "user" else RESPONSE), *CONTENT, "result")}
        if len(found := [name for name in known if name]) == 1:
            return side_of(inner, (found[0],), role)
    return [spoken(role, row.text(names, required=role == "user"))]


def _all_json(row: Row) -> bool:
    return all(isinstance(unpacked(row.value(names)), dict | list) for names in (PROMPT, RESPONSE))


def _history(row: Row, names: tuple[str, ...]) -> list[Message]:
    """Earlier turns, as messages or as Alpaca's [prompt, response] pairs."""
    value = unpacked(row.value(names)) or []
    if messages := logged_messages(value, f"{row.where}, history"):
        return messages
    messages = []
    for pair in value if isinstance(value, list) else [None]:
        if isinstance(pair, dict) and (one := Row(pair, row.where)).find(PROMPT) and one.find(RESPONSE):
            pair = [one[PROMPT], one[RESPONSE]]
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(f"{row.where}: {row.find(names)!r} should list [prompt, response] pairs.")
        messages += [
            spoken("user", text_of(pair[0], row.where)),
            spoken("assistant", text_of(pair[1], row.where)),
        ]
    return messages


def _separate(rows: list[Row], read: ReadRow, how: Assembly, hint: str = "") -> list[Transcript]:
    header, names = header_of(rows), how.reading.names("id", ("id", *CONVERSATION))
    how.reading.note(header, id=names)
    how.used.append(names)

    def one(numbered: tuple[int, Row]) -> tuple[Row, Transcript]:
        number, row = numbered
        return row, how.transcript(row.text(names) or str(row.place or number), [(row, read(row))])

    found = how.reading.each(enumerate(rows, 1), one)
    return assembly.one_each(found, how.reading, header.find(names), hint)


def _grouped(rows: list[Row], read: ReadRow, names: tuple[str, ...], how: Assembly) -> list[Transcript]:
    reading, header = how.reading, header_of(rows)
    turn, time = reading.names("turn", () if "time" in reading.named else TURN), reading.names("time", TIME)
    reading.note(header, conversation=names, turn=turn, time=() if header.find(turn) else time)
    how.used.extend([names, turn])
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[row.text(names, required=True)].append(row)
    if reading.skipped:
        spoiled = assembly.spoiled_by(reading.skipped, rows, names)
        if len(spoiled) == len(groups):
            raise reading.skipped[0]
        groups = {name: held for name, held in groups.items() if name not in spoiled}
        reading.skipped[:] = spoiled.values()

    def one(name: str) -> Transcript:
        return how.transcript(name, assembly.in_order([(row, read(row)) for row in groups[name]], turn, time))

    return assembly.without_varying_labels(reading.each(groups, one))
