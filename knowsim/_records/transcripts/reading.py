"""The formats of conversations: how each is recognised, and its reader."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from knowsim._records.transcripts import chats, exports, halie, published, traces
from knowsim._records.transcripts.archives import archived_records
from knowsim._records.transcripts.assembly import DETAILS
from knowsim._records.transcripts.columns import MESSAGES, PROMPT, RESPONSE, lists_messages
from knowsim._records.transcripts.messages import CONTENT, ROLE, is_message, logged_messages, text_of
from knowsim._records.transcripts.transcript import Transcript, number_repeats
from knowsim._util.errors import InputError
from knowsim._util.files import Row, column_names, read_table
from knowsim._util.files.reading import Ambiguous, Columns, Reading, header_of, reading_of
from knowsim._util.files.rows import inside, objects_in

_PUBLISHED: dict[str, tuple[tuple[str, ...], Callable[[Row], Iterable[Transcript]]]] = {
    "mrbench": (("conversation_history", "anno_llm_responses"), published.mrbench),
    "mathdial": (("qid", "conversation", "student_incorrect_solution"), published.mathdial),
    "simulatorarena": (("user_queries", "ai_responses"), published.simulatorarena),
    "curate": (("first_user_input", "last_model_response"), published.curate),
}
_EXPORTS: dict[str, tuple[Callable[[Row], object], Callable[[list[Row], Reading], list[Row]]]] = {
    "chatgpt": (lambda row: isinstance(row.value("mapping"), dict), exports.chatgpt),
    "claude": (lambda row: "chat_messages" in row and "uuid" in row, exports.claude),
    "inspect": (lambda row: "eval" in row and "samples" in row, exports.inspect),
    "tau2": (lambda row: "simulations" in row or ("traj" in row and "task_id" in row), exports.tau2),
    "otel": (lambda row: "resource_spans" in row or traces.has_gen_ai(row), traces.otel),
    "langfuse": (traces.is_langfuse, traces.langfuse),
}
_DIALECTS = ("openai", "responses", "anthropic", "gemini", "langchain", "sharegpt")
_PAIRS = ("pairs", "alpaca")
FORMATS = (*_DIALECTS, *_EXPORTS, "deepeval", *_PAIRS, "messages", "halie", *_PUBLISHED)
_LAYOUT_ROLES = ("messages", "role", "content", "prompt", "input", "response", "history")
ROLES = (*_LAYOUT_ROLES, "id", "conversation", "turn", "time", *DETAILS)
_WRAPPERS = (
    "data",
    "transcripts",
    "records",
    "conversations",
    "samples",
    "results",
    "examples",
    "items",
    "rows",
)
# These tell a table's header from a title above it.
_HEADINGS = [
    *(name for fields, _ in _PUBLISHED.values() for name in fields),
    *(*MESSAGES, *ROLE, *CONTENT, *PROMPT, *RESPONSE),
]
_SAMPLE = 50
_log = logging.getLogger("knowsim")


def read_transcripts(
    path: str | os.PathLike[str], *, format: str | None = None, columns: Columns = None
) -> list[Transcript]:
    """The conversations in a file, or in a folder of HALIE's files.

    The format and columns are told from the fields, and a file that has two plausible readings is refused.
    Name them as in `format="langfuse"` or `columns={"prompt": "question", "response": "model_output"}`.
    A record that cannot be used is skipped with a warning.
    """
    return read_log(path, format, columns)[0]


def read_log(
    path: str | os.PathLike[str], format: str | None = None, columns: Columns = None
) -> tuple[list[Transcript], Reading]:
    file = Path(path).expanduser()
    if file.is_dir():
        if (events := halie.file_in(file, halie.EVENTS)) is None:
            raise InputError(f"{path}: this is a folder. Name the file of transcripts in it.")
        file = events
    with reading_of(path, format, FORMATS, columns, ROLES) as reading:
        headings = [*_HEADINGS, *reading.named.values()]
        rows = archived_records(file) or read_table(file, optional=headings, damaged=reading.skipped)
        transcripts = _read(file, list(map(_as_logged, _unwrapped(rows, reading))), reading)
        if not transcripts:
            raise InputError(f"{path}: holds no conversation in the {reading.format} format.")
        reading.read = len(transcripts)
    return transcripts, reading


def _read(file: Path, rows: list[Row], reading: Reading) -> list[Transcript]:
    def chosen(name: str, fits: object) -> bool:
        if reading.format == name and not fits:
            raise InputError(f"{rows[0].where}: this is not the {name} format. Found: {_found(rows)}.")
        if fits and not reading.format and not reading.named.keys() & set(_LAYOUT_ROLES):
            reading.format = name
        return reading.format == name

    header = header_of(rows)
    if chosen("halie", halie.is_events(rows[0]) or halie.is_survey(rows[0])):
        _refuse_columns(reading)
        if reading.skipped:
            raise reading.skipped[0]  # A session has many rows.
        return halie.read(file, rows)
    for name, (fields, read_row) in _PUBLISHED.items():
        if chosen(name, all(field in header for field in fields)):
            _refuse_columns(reading)
            groups = reading.each(rows, lambda row: list(read_row(row)))  # noqa: B023
            return number_repeats(one for group in groups for one in group)
    for name, (fits, convert) in _EXPORTS.items():
        sample = rows if name == "otel" else rows[:_SAMPLE]
        # Some records of these tools are also in a layout of our own.
        is_plain = _is_plain(name, rows, header)
        if chosen(name, any(map(fits, sample)) or (reading.format == name and is_plain)) and not is_plain:
            return _from_export(convert(rows, reading), reading)
    reading.check_named(header)
    is_deepeval = header.find(("actual_output", "expected_outcome", "user_description"))
    if (
        chosen("deepeval", is_deepeval or (reading.format and "turns" in header))
        and "actual_output" in header
    ):
        expected = {"reference": "expected_output"} if "expected_output" in header else {}
        reading.named = {"response": "actual_output"} | expected | reading.named
        if any(row.value("turns") for row in rows):
            reading.named.pop("response")
            rows = [row if row.value("turns") else _as_turns(row) for row in rows]
    transcripts = _own_layout(rows, header, reading)
    reading.note(header, **{role: _unused(reading, role, names, header) for role, names in DETAILS.items()})
    _warn_of_stray_text(transcripts, reading.file)
    return transcripts


def _unused(reading: Reading, role: str, names: tuple[str, ...], header: Row) -> list[str]:
    return [name for name in reading.names(role, names) if header.find(name) not in reading.columns.values()]


def _as_turns(case: Row) -> Row:
    """DeepEval keeps single exchanges and conversations in one file."""
    reply = {
        "role": "assistant",
        "content": case.value("actual_output"),
        **exports.only(case, "tools_called"),
    }
    held = {case.find(name) for name in ("input", "actual_output", "turns")}
    fields = {name: value for name, value in case.items() if name not in held}
    return Row(fields | {"turns": [{"role": "user", "content": case.value("input")}, reply]}, case.where)


def _is_plain(name: str, rows: list[Row], header: Row) -> bool:
    if name != "langfuse":
        return name == "otel" and "messages" in header
    if not traces.is_langfuse(header) or "trace_id" in header:
        return False
    sessions = [one for row in rows if (one := row.text("session_id"))]
    cells = (row.value(side) or "" for row in rows for side in ("input", "output"))
    is_text = all(isinstance(cell, str) and not cell.startswith(tuple('"[{')) for cell in cells)
    return is_text and (len(set(sessions)) == len(sessions) or "turn" in header)


def _from_export(records: list[Row], reading: Reading) -> list[Transcript]:
    if not records:
        return []
    reading.check_named(header_of(records))
    transcripts = chats.from_message_lists(
        records, replace(reading, named={"messages": "messages"} | reading.named, columns={})
    )
    reading.columns = dict(reading.named)
    return [replace(one, source=reading.format) for one in transcripts]


def _refuse_columns(reading: Reading) -> None:
    if reading.named:
        raise InputError(
            f"{reading.file}: the {reading.format} format has fixed columns. Leave out --columns."
        )


def _own_layout(rows: list[Row], header: Row, reading: Reading) -> list[Transcript]:
    def has(**roles: tuple[str, ...]) -> bool:
        return all(header.find(reading.names(role, names)) for role, names in roles.items())

    named, asked = reading.named.keys(), reading.format
    lists = reading.names("messages", MESSAGES)
    has_lists = any(lists_messages(row.value(name)) for row in rows[:_SAMPLE] for name in lists)
    has_rows = has(role=ROLE, content=CONTENT) or all(is_message(dict(row)) for row in rows[:1])
    has_pairs = has(prompt=PROMPT, response=RESPONSE)
    if asked in _PAIRS or ({"prompt", "response"} <= named and "messages" not in named):
        has_lists = has_rows = False
    elif asked == "messages" or named & {"role", "content"}:
        has_lists = has_pairs = False
    if has_lists or "messages" in named:
        return chats.from_message_lists(rows, reading)
    if has_rows and has_pairs and not named & {"prompt", "response"}:
        message, pair = (
            f"{header.find(a)!r}, {header.find(b)!r}" for a, b in ((ROLE, CONTENT), (PROMPT, RESPONSE))
        )
        raise Ambiguous(
            f"{reading.file}: a row could be one message ({message}) or "
            f"one exchange ({pair}). Give --format messages or pairs."
        )
    if has_pairs:
        reading.format = asked or ("alpaca" if "instruction" in header and "output" in header else "pairs")
        return chats.from_pairs(rows, reading)
    if has_rows:
        reading.format = asked or "messages"
        return chats.from_message_rows(rows, reading)
    raise InputError(
        f"{rows[0].where}: found no conversation. Expected 'messages', or 'conversation_id' with 'role' and "
        f"'content', or 'prompt' and 'response'. Found: {_found(rows)}. "
        "Name yours as in --columns prompt=COLUMN,response=COLUMN."
    )


def _found(rows: list[Row]) -> str:
    return ", ".join(column_names(rows[:1])[:20])[:300]


def _as_logged(row: Row) -> Row:
    """A record that is an API's own body, or a graph's state, under the names of a log."""
    fields = dict(row)
    if isinstance(choices := fields.get("choices"), list) and "messages" in fields and "response" not in row:
        if logged_messages({"choices": choices}, row.where):
            fields["response"] = {"choices": fields.pop("choices")}
    elif "messages" in inside(row, "values") and "messages" not in row:
        fields["messages"] = inside(row, "values")["messages"]
        del fields[row.find("values") or ""]
    is_body = "contents" in fields or isinstance(fields.get("output"), list)
    if is_body and (name := row.find(("system_instruction", "instructions"))):
        fields["system"] = text_of(fields.pop(name), row.where)
    return row if list(fields) == list(row) else Row(fields, row.where, place=row.place)


def _unwrapped(rows: list[Row], reading: Reading) -> list[Row]:
    """The records inside a file shaped like `{"data": [conversation, ...]}`, or inside each of its own."""
    if cases := exports.deepeval_cases(rows[:1]) and exports.deepeval_cases(rows):
        reading.format = reading.format or "deepeval"
        return cases
    first = rows[0]
    if "custom_id" in first and (name := first.find(("body", "params"))):  # A batch of API requests.
        return [Row({"id": row.value("custom_id"), **inside(row, name)}, row.where) for row in rows]
    if len(rows) > 1 or any(fits(first) for fits, _ in _EXPORTS.values()):
        return rows
    wanted = (*MESSAGES, *PROMPT, "mapping", "chat_messages", *reading.named.values())
    held = [
        name
        for name, value in first.items()
        if isinstance(value, list)
        and value
        and isinstance(value[0], dict)
        and not is_message(value[0])
        and Row(value[0], first.where).find(wanted)
        and not Row(value[0], first.where).find(ROLE)
    ]
    if not first.find(tuple(name for name in _WRAPPERS if first.find(name) in held)) and first.find(
        (*MESSAGES, *PROMPT)
    ):
        return rows
    if len(held) > 1:
        raise Ambiguous(f"{reading.file}: both {held[0]!r} and {held[1]!r} hold conversations. Keep one.")
    return objects_in(first, held[0]) if held else rows


def _warn_of_stray_text(transcripts: list[Transcript], path: object) -> None:
    """A mistyped rating would otherwise pass for a category of its own."""
    columns: dict[str, list[tuple[str, object]]] = defaultdict(list)
    for one in transcripts:
        given = {name: [value] for name, value in one.labels.items()} | one.extra.get("by_row", {})
        for name, values in given.items():
            columns[name] += [(one.id, value) for value in values]
    for name, cells in columns.items():
        texts = [(owner, value) for owner, value in cells if isinstance(value, str)]
        if texts and 2 * len(texts) <= len(cells):
            owner, text = texts[0]
            _log.warning("%s: %r holds numbers, but %r in conversation %r.", path, name, text[:40], owner)
