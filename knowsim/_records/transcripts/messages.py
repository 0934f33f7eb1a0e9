"""One message, in the spellings that chat tools export."""

import json
from typing import Any

from knowsim._models.types import Message
from knowsim._records.transcripts.transcript import nested
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, normal_name

ROLE = ("role", "from", "speaker", "sender", "author")
CONTENT = ("content", "value", "text", "message", "utterance", "parts")
_ROLES = {
    spelling: role
    for role, spellings in {
        "user": ("user", "human", "student", "learner", "customer", "prompter"),
        "assistant": (
            "assistant",
            "gpt",
            "chatgpt",
            "ai",
            "bot",
            "chatbot",
            "model",
            "agent",
            "tutor",
            "teacher",
        ),
        "system": ("system", "developer"),
        "tool": ("tool", "function", "function_call", "observation"),
    }.items()
    for spelling in spellings
}


def read_message(row: Row) -> Message:
    written = row.text(ROLE if row.find(ROLE) or "type" not in row else "type", required=True)
    if (role := _ROLES.get(normal_name(written))) is None:
        raise InputError(f"{row.where}: {unknown_name('role', written[:40], set(_ROLES.values()))}")
    calls = row.value(("tool_calls", "function_call"))
    refusal = row.text("refusal") if isinstance(row.value("refusal"), str) and not row.value(CONTENT) else ""
    if row.value(CONTENT) is None and not (calls or refusal):
        raise InputError(f"{row.where}: 'content' is missing.")
    parts = [_content(row.value(CONTENT), row.where), refusal, _tool_call(calls) if calls else ""]
    return Message(role=role, content="\n".join(filter(None, parts)))


def _content(value: Any, where: str) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, (_content(part, where) for part in value)))
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    part = nested(value, where)
    kind = part.text("type")
    if kind in ("thinking", "redacted_thinking", "reasoning") or part.value("thought") is True:
        return ""  # The user never saw it.
    if kind == "tool_use":
        return _tool_call(value)
    if (name := part.find(("text", "refusal", "content", "parts"))) is not None:
        return _content(part[name], where)
    if not kind or kind.endswith("text"):
        raise InputError(f"{where}: a part of the content has no 'text'.")
    return f"[{kind} not shown]"


def _tool_call(call: Any) -> str:
    return f"[tool call: {json.dumps(call, ensure_ascii=False)}]"
