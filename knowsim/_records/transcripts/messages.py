"""Messages as OpenAI, Anthropic, Gemini, LangChain, OpenTelemetry and ShareGPT write them."""

import json
from collections.abc import Iterator
from itertools import groupby

from knowsim._models.reasoning import strip_reasoning
from knowsim._models.types import Message
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, normal_name
from knowsim._util.files.rows import inside, nested, unpacked

ROLE = ("role", "from", "speaker", "sender", "author")
CONTENT = ("content", "value", "text", "message", "utterance", "parts")
_ROLES = {
    spelling: role
    for role, spellings in {
        "user": "user human student learner customer prompter",
        "assistant": "assistant gpt chatgpt ai bot chatbot model agent tutor teacher",
        "call": "function_call tool_call",
        "system": "system developer",
        "tool": "tool function observation ipython function_response tool_response tool_result",
    }.items()
    for spelling in spellings.split()
}
_CALLS = ("tool_calls", "function_call")
_HIDDEN = ("thinking", "redacted_thinking", "reasoning", "reasoning_content", "reasoning_text")
_RESULT_ENDS = ("tool_result", "call_response", "call_output", "function_response")
_CALL_ENDS = ("tool_use", "_call")
# Where a logged request or response keeps its messages.
_BODIES = ("messages", "contents", "choices", "candidates", "generations")


def read_messages(values: object, where: str) -> list[Message]:
    if not isinstance(values, list):
        raise InputError(f"{where}: expected a list of messages under 'messages'.")
    messages = []
    for number, value in enumerate(values, 1):
        if _is_role_and_text(value):
            value = {"role": value[0], "content": value[1]}
        place = f"{where}, message {number}"
        # LangChain logs a batch of one conversation.
        is_batch = isinstance(value, list) and len(values) == 1
        messages += read_messages(value, where) if is_batch else read_message(nested(value, place))
    return messages


def _is_role_and_text(value: object) -> bool:
    return isinstance(value, list) and len(value) == 2 and isinstance(value[0], str) and value[0] in _ROLES


def read_message(row: Row, role: tuple[str, ...] = ROLE, content: tuple[str, ...] = CONTENT) -> list[Message]:
    """A tool's result within a message becomes a message of its own, and hidden reasoning gives none."""
    row = _from_langchain(row)
    kind = normal_name(row.value("type") or "")
    if not row.value(role) and (kind in _HIDDEN or kind.endswith((*_RESULT_ENDS, *_CALL_ENDS))):
        return _by_speaker(list(_parts(dict(row), "assistant", row.where)))  # An item of the Responses API.
    speaker, value = _role(row, role), row.value(content)
    if isinstance(value, str) and are_parts(parts := unpacked(value)):
        value = parts
    if speaker == "call":
        return [tool_call(unpacked(value))]
    calls = row.value(_CALLS) or inside(row, "additional_kwargs").value(_CALLS)
    calls = calls if unpacked(calls) else None
    refusal = row.text("refusal") if isinstance(row.value("refusal"), str) and not value else ""
    if value is None and not (calls or refusal or speaker == "tool"):
        raise InputError(f"{row.where}: 'content' is missing.")
    if speaker == "tool":
        return [tool_result(value or inside(row, "error").value("message") or value)]
    said = [*_parts(value, speaker, row.where), Message(role=speaker, content=refusal)]
    said += [Message(role=speaker, content=tool_call(calls)["content"])] if calls else []
    return [*tools_called(row), *(_by_speaker(said) or [Message(role=speaker, content="")])]


def are_parts(value: object) -> bool:
    return isinstance(value, list) and any(
        isinstance(one, dict) and one.get("type") in ("text", "tool_use", "tool_result") for one in value
    )


def _role(row: Row, names: tuple[str, ...]) -> str:
    if isinstance(row.value(names), dict):
        row, names = inside(row, names), ROLE
    written = row.text(names if row.find(names) or "type" not in row else "type", required=True)
    spelling = normal_name(written).removesuffix("chunk").removesuffix("message")
    if (role := _ROLES.get(spelling)) is None:
        known = set(_ROLES.values()) - {"call"}
        raise InputError(f"{row.where}: {unknown_name('role', written[:40], known)}")
    return role


def _from_langchain(row: Row) -> Row:
    """`dumpd` keeps the fields under `kwargs`, and `messages_to_dict` under `data`."""
    path = row.value("id")
    if row.value("lc") and isinstance(path, list) and path:
        return Row({**inside(row, "kwargs"), "type": path[-1]}, row.where)
    if "type" in row and "content" in (data := inside(row, "data")):
        return Row({**data, "type": row["type"]}, row.where)
    return row


def _by_speaker(parts: list[Message]) -> list[Message]:
    filled = (part for part in parts if part["content"] or part["role"] == "tool")
    return [
        Message(role=role, content="\n".join(part["content"] for part in group))
        for role, group in groupby(filled, key=lambda part: part["role"])
    ]


def _parts(value: object, role: str, where: str) -> Iterator[Message]:
    if isinstance(value, list):
        for one in value:
            yield from _parts(one, role, where)
    elif isinstance(value, dict):
        yield from _block(Row(value, where), role)
    elif value is not None:
        yield spoken(role, str(value))


def _block(part: Row, role: str) -> Iterator[Message]:
    # Gemini and Bedrock name a part by its key.
    keys = (normal_name(key) for key in part if part[key] is not None)
    named = next((key for key in keys if key not in ("thought_signature", "thought")), "")
    kind = normal_name(part.text("type")) or ("" if part.value(("text", "content")) is not None else named)
    kind = _KEYED.get(kind, kind)
    if kind in _HIDDEN or part.value("thought") is True:
        return  # The user never saw it.
    if kind.endswith(_RESULT_ENDS):
        part = part if part.text("type") else inside(part, kind)
        yield tool_result(part.value(("content", "response", "output", "result", kind)))
    elif kind.endswith(_CALL_ENDS):
        yield tool_call(dict(part))
    elif (name := part.find(("text", "refusal", "content", "parts", "value"))) and (
        name != "value" or kind in ("text", "value")
    ):
        yield from _parts(part[name], role, part.where)
    elif kind.endswith("text") or not (part.text("type") or kind in _MEDIA):
        raise InputError(f"{part.where}: a part of the content has no 'text'.")
    else:
        yield Message(role=role, content=f"[{part.text('type') or kind} not shown]")


_MEDIA = ("inline_data", "file_data", "image", "document")
_KEYED = {
    name.replace("_", ""): name
    for name in (
        *_MEDIA,
        "function_call",
        "function_response",
        "tool_use",
        "tool_result",
        "reasoning_content",
    )
}


def spoken(role: str, text: str) -> Message:
    answer = strip_reasoning(text) if role == "assistant" else text.strip()
    return Message(role=role, content=text if answer == text.strip() else answer)


def text_of(value: object, where: str) -> str:
    return "\n".join(part["content"] for part in _parts(value, "system", where) if part["content"])


def tool_call(call: object) -> Message:
    return Message(role="assistant", content=f"[tool call: {json.dumps(call, ensure_ascii=False)}]")


def tool_result(value: object) -> Message:
    """A tool may return any data, which is then shown as JSON."""
    try:
        is_data = isinstance(value, dict) and not ("text" in value or "content" in value)
        text = json.dumps(value, ensure_ascii=False) if is_data else text_of(value, "")
    except InputError:
        text = json.dumps(value, ensure_ascii=False)
    return Message(role="tool", content=text)


def tools_called(row: Row) -> list[Message]:
    """DeepEval lists the calls behind a reply, each with its output."""
    calls = unpacked(row.value("tools_called"))
    messages = []
    for call in calls if isinstance(calls, list) else []:
        fields = call if isinstance(call, dict) else {"name": call}
        messages.append(tool_call({key: one for key, one in fields.items() if key != "output" and one}))
        messages += [] if fields.get("output") is None else [tool_result(fields["output"])]
    return messages


def is_message(value: object) -> bool:
    if not isinstance(value, dict):
        return _is_role_and_text(value) or (isinstance(value, list) and any(map(is_message, value[:1])))
    row = _from_langchain(Row(value, ""))
    if row.value("type") in ("function_call", "function_call_output"):
        return True
    try:
        return bool(_role(row, ROLE) and row.find((*CONTENT, *_CALLS)))
    except InputError:
        return False


def logged_messages(value: object, where: str) -> list[Message] | None:
    """The messages in a logged request, response or list of messages. None for any other value."""
    value = unpacked(value)
    if isinstance(value, list):
        return read_messages(value, where) if any(map(is_message, value)) else None
    if not isinstance(value, dict):
        return None
    if is_message(value):
        return read_message(Row(value, where))
    body = Row(value, where)
    for wrapper in (
        "body",
        "kwargs",
    ):  # OpenAI's batch files, and Langfuse's record of a function's arguments.
        if isinstance(body.value(wrapper), dict) and (found := logged_messages(body[wrapper], where)):
            return found
    if body.value("object") == "response":
        return read_messages(body.value("output"), where)
    if "model" in body and isinstance(body.value("input"), str):
        messages = [Message(role="user", content=body["input"])]
    else:
        messages = logged_messages(_held(body), where) or []
    system = body.value(("system", "instructions", "system_instruction"))
    opening = [Message(role="system", content=text_of(system, where))] if system and messages else []
    return [*opening, *messages] or None


def _held(body: Row) -> object:
    held = body.value((*_BODIES, "input", "output"))
    if body.find(_BODIES) in ("choices", "candidates", "generations") and isinstance(held, list) and held:
        first = held[0][0] if isinstance(held[0], list) and held[0] else held[0]
        if isinstance(first, dict):
            text = (
                {"role": "assistant", "content": first["text"]}
                if "finish_reason" in first and "text" in first
                else None
            )
            return first.get("message") or first.get("content") or text
    return held


def dialect_of(values: object, where: str) -> str:
    """Whose spelling a list of messages is in."""
    rows = [Row(one, where) for one in values if isinstance(one, dict)] if isinstance(values, list) else []
    blocks = [one for row in rows if isinstance(row.value("content"), list) for one in row["content"]]
    kinds = {str(one.get("type")) for one in [*map(dict, rows), *blocks] if isinstance(one, dict)}
    parts = [one for row in rows if isinstance(row.value("parts"), list) for one in row["parts"]]
    signs = {
        "sharegpt": any("from" in row for row in rows),
        "langchain": kinds & {"constructor", "human", "ai"},
        "otel": any(isinstance(one, dict) and "type" in one for one in parts),
        "gemini": parts,
        "responses": kinds & {"function_call", "input_text", "output_text"},
        "anthropic": kinds & {"tool_use", "tool_result", "thinking"},
    }
    return next((name for name, sign in signs.items() if sign), "openai")


def continued(earlier: list[Message], later: list[Message]) -> list[Message]:
    """Two logged calls as one conversation. The later may repeat all of the earlier, its end, or none."""
    system = [one for one in (earlier or later)[:1] if one["role"] == "system"]
    if not earlier:
        return later
    old, new = ([one for one in side if one["role"] != "system"] for side in (earlier, later))
    # A client may leave tool calls out of the history that it sends, or spell them differently.
    spoken_old, spoken_new = (
        [(place, one["role"], one["content"].strip()) for place, one in enumerate(side) if is_spoken(one)]
        for side in (old, new)
    )
    for size in range(min(len(spoken_old), len(spoken_new)), 0, -1):
        if all(a[1:] == b[1:] for a, b in zip(spoken_old[-size:], spoken_new, strict=False)):
            old, new = old[: spoken_old[-1][0] + 1], new[spoken_new[size - 1][0] + 1 :]
            break
    return [*(system or [one for one in later[:1] if one["role"] == "system"]), *old, *new]


def is_spoken(message: Message) -> bool:
    return message["role"] in ("user", "assistant") and not message["content"].startswith("[tool call: ")
