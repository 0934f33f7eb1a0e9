"""Traces from OpenTelemetry and Langfuse: the calls of one session are joined into a conversation."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from json import loads

from knowsim._models.types import Message
from knowsim._records.transcripts.assembly import time_order
from knowsim._records.transcripts.chats import side_of
from knowsim._records.transcripts.exports import record
from knowsim._records.transcripts.messages import continued, read_message, read_messages, text_of
from knowsim._util.errors import InputError
from knowsim._util.files import Row
from knowsim._util.files.reading import Reading
from knowsim._util.files.rows import inside, objects_in, unpacked

# The current convention, then OpenLLMetry's and OpenInference's, which number each message's fields.
_INPUT = ("gen_ai.input.messages", "gen_ai.prompt", "llm.input_messages")
_OUTPUT = ("gen_ai.output.messages", "gen_ai.completion", "llm.output_messages")
_START = ("start_time_unix_nano", "start_time", "timestamp", "created_at")
_PARENT = ("parent_span_id", "parent_id", "parent_observation_id")
_log = logging.getLogger("knowsim")


@dataclass(frozen=True)
class _Call:
    """`row` is a span, an observation or a whole trace. `about` has its model and other columns."""

    row: Row
    trace: str
    session: str
    about: dict[str, object]


def _conversations(calls: list[_Call], read: Callable[[_Call], list[Message]], reading: Reading) -> list[Row]:
    sessions = {call.trace: call.session for call in calls if call.session}
    groups: dict[str, list[_Call]] = defaultdict(list)
    for call in calls:
        groups[sessions.get(call.trace, call.trace)].append(call)

    def one(name: str) -> Row:
        group = [groups[name][place] for place in time_order([call.row for call in groups[name]], _START)]
        traces: dict[str, list[_Call]] = defaultdict(list)
        for call in group:
            traces[call.trace].append(call)
        messages = reduce(continued, (_of_trace(steps, read, reading) for steps in traces.values()))
        return record(group[0].row, messages, *(call.about for call in group), id=name)

    return reading.each(groups, one)


def _of_trace(steps: list[_Call], read: Callable[[_Call], list[Message]], reading: Reading) -> list[Message]:
    """The outermost step is what the user saw. Without one, the fullest call holds its earlier ones."""
    found = []
    for step in steps:
        with suppress(InputError):
            found.append((step, read(step)))
    if not found:
        return read(steps[-1])
    outer = [messages for step, messages in found if not step.row.text(_PARENT)]
    best = max(reversed(outer or [messages for _, messages in found]), key=len)
    # An inner call that ends as the outer step does adds the tool calls between.
    same = [messages for _, messages in found if _ends(messages) == _ends(best)]
    if not outer and len({_ends(messages)[0] for _, messages in found}) > 1:
        _log.warning("%s: where a trace has unrelated model calls, only the longest was read.", reading.file)
    return max(same, key=len)


def _ends(messages: list[Message]) -> tuple[str, str]:
    asked = [one["content"] for one in messages if one["role"] == "user"]
    return "".join(asked[-1:]), messages[-1]["content"]


def has_gen_ai(row: Row) -> bool:
    return any(name.startswith(_OUTPUT) for name in _attributes(row))


def otel(rows: list[Row], reading: Reading) -> list[Row]:
    spans = []
    for row in rows:
        if "resource_spans" not in row:
            spans.append(row)
        for resource in objects_in(row, "resource_spans"):
            spans += [
                one for scope in objects_in(resource, "scope_spans") for one in objects_in(scope, "spans")
            ]
    calls = []
    sessions: dict[str, str] = {}
    for number, span in enumerate(spans, 1):
        fields = Row(_attributes(span), span.where)
        trace = span.text("trace_id") or inside(span, "context").text("trace_id") or str(number)
        sessions[trace] = fields.text(("gen_ai.conversation.id", "session.id")) or sessions.get(trace, "")
        if any(name.startswith((*_INPUT, *_OUTPUT)) for name in fields):
            model = fields.text(("gen_ai.request.model", "gen_ai.response.model", "llm.model_name"))
            own = {
                k: v for k, v in fields.items() if not k.startswith(("gen_ai.", "llm.", "input.", "output."))
            }
            calls.append((span, trace, own | ({"model": model} if model else {})))
    return _conversations(
        [_Call(span, trace, sessions[trace], own) for span, trace, own in calls], _span, reading
    )


def _attributes(span: Row) -> dict[str, object]:
    given = unpacked(span.value("attributes"))
    if isinstance(given, list):
        return {str(one.get("key")): _any_value(one.get("value")) for one in given if isinstance(one, dict)}
    return given if isinstance(given, dict) else {k.removeprefix("attributes."): v for k, v in span.items()}


def _any_value(value: object) -> object:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict) or not value:
        return None
    kind, held = next(iter(value.items()))
    if not isinstance(held, dict):
        return held
    if kind == "kvlistValue":
        return _attributes(Row({"attributes": held.get("values", [])}, ""))
    return [_any_value(one) for one in held.get("values", [])]


def _span(call: _Call) -> list[Message]:
    fields, where = _attributes(call.row), call.row.where
    asked, replies = (_span_messages(fields, names, where) for names in (_INPUT, _OUTPUT))
    if not (asked and replies):
        raise InputError(f"{where}: the span lacks its input or output messages.")
    system = text_of(unpacked(fields.get("gen_ai.system_instructions")), where)
    return [*([Message(role="system", content=system)] if system else []), *asked, *replies]


def _span_messages(fields: dict[str, object], names: tuple[str, ...], where: str) -> list[Message]:
    for name in names:
        if fields.get(name):
            return read_messages(unpacked(fields[name]), where)
    numbered: dict[int, dict[str, object]] = defaultdict(dict)
    for key, value in fields.items():
        if key.startswith(names) and (found := re.search(r"\.(\d{1,6})\.(?:message\.)?(.+)", key)):
            numbered[int(found[1])][found[2]] = value
    messages = []
    for _, flat in sorted(numbered.items()):
        texts = [value for key, value in flat.items() if key == "content" or key.endswith("content.text")]
        calls = {key.partition(".")[2]: value for key, value in flat.items() if key.startswith("tool_calls.")}
        role = flat.get("role") or ("assistant" if names is _OUTPUT else None)
        messages += read_message(Row({"role": role, "content": texts, "tool_calls": calls}, where))
    return messages


def is_langfuse(header: Row) -> bool:
    own = header.find(("project_id", "html_path", "parent_observation_id", "bookmarked", "release", "tags"))
    is_trace = "session_id" in header and "timestamp" in header and (own or "user_id" in header)
    is_observation = "trace_id" in header and "start_time" in header and "type" in header
    return "input" in header and "output" in header and bool(is_trace or is_observation)


def langfuse(rows: list[Row], reading: Reading) -> list[Row]:
    calls = []
    for number, row in enumerate(rows, 1):
        # Tools, retrievers and other inner steps are no turns of the conversation.
        if row.text(_PARENT) and row.text("type").upper() != "GENERATION":
            continue
        skipped = {row.find(name) for name in ("input", "output", "id", "session_id", "metadata")}
        about = {name: unpacked(value) for name, value in row.items() if name not in skipped and value != ""}
        # A table's export has a column for each score, which lists its values.
        about = {k: v[0] if isinstance(v, list) and len(v) == 1 else v for k, v in about.items()}
        about |= inside(row, "metadata")
        for score in scores if isinstance(scores := unpacked(row.value("scores")), list) else []:
            about |= {str(score.get("name")): score.get("value")} if isinstance(score, dict) else {}
        about |= {"model": model} if (model := row.text("provided_model_name")) else {}
        calls.append(_Call(row, row.text(("trace_id", "id")) or str(number), row.text("session_id"), about))
    return _conversations(calls, _observation, reading)


def _observation(call: _Call) -> list[Message]:
    sides = Row({name: _decoded(call.row.value(name)) for name in ("input", "output")}, call.row.where)
    if sides["output"] in (None, ""):
        raise InputError(f"{sides.where}: the trace has no output to judge.")
    return continued(side_of(sides, ("input",), "user"), side_of(sides, ("output",), "assistant"))


def _decoded(value: object) -> object:
    """An export encodes values as JSON, plain text too, and @observe logs a call's arguments."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            value = loads(value).encode().decode()
    found = unpacked(value)
    if isinstance(found, dict) and found.keys() == {"args", "kwargs"}:
        return found["args"][0] if len(found["args"] or ()) == 1 and not found["kwargs"] else found["kwargs"]
    return found if isinstance(found, dict) else value
