"""Messages as plain role and text, and the reshaping that strict chat templates need."""

from collections.abc import Iterable, Mapping
from typing import Any

from knowsim._models.types import Message
from knowsim._util.errors import InputError
from knowsim._util.prompts import render

_ROLES = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "aimessagechunk": "assistant",
}


def as_messages(prompt: Any) -> list[Message]:
    """Fresh role/content dicts from text, dicts, (role, text) pairs or LangChain messages."""
    if hasattr(prompt, "to_messages"):
        prompt = prompt.to_messages()
    if isinstance(prompt, str | Mapping) or hasattr(prompt, "content") or not isinstance(prompt, Iterable):
        prompt = [prompt]
    return [_as_message(item, number) for number, item in enumerate(prompt, 1)]


def _as_message(item: Any, number: int) -> Message:
    role, content = role_and_content(item)
    if role is None or not isinstance(content, str | list):
        raise InputError(f"Message {number} needs a role (system, user or assistant) and text content.")
    return {"role": role, "content": text_of(content)}


def role_and_content(item: Any) -> tuple[str | None, Any]:
    """Read any form of message. The role is None unless it is system, user or assistant."""
    if isinstance(item, str):
        return "user", item
    if isinstance(item, dict | Mapping):
        role, content = item.get("role") or item.get("type"), item.get("content")
    elif isinstance(item, tuple | list) and len(item) == 2:
        role, content = item
    else:
        role = getattr(item, "role", None) or getattr(item, "type", None)
        content = getattr(item, "content", None)
    return _ROLES.get(str(role).lower()), content


def text_of(content: Any) -> str:
    """The visible text of a message's content, without reasoning or tool blocks."""
    if isinstance(content, str):
        return content
    if not isinstance(content, list):
        return ""
    return "".join(_block_text(block) for block in content)


def _block_text(block: Any) -> str:
    if isinstance(block, dict) and block.get("type", "text") in ("text", "output_text", "input_text"):
        return text_of(block.get("text"))
    return block if isinstance(block, str) else ""


def with_note(messages: list[Message], note: str) -> list[Message]:
    """Add to the closing user message, so that the order of roles stays as it was."""
    if messages[-1]["role"] != "user":
        return [*messages, {"role": "user", "content": note}]
    return [*messages[:-1], {"role": "user", "content": f"{messages[-1]['content']}\n\n{note}"}]


def alternate(messages: list[Message], *, keep_system: bool) -> list[Message]:
    """At most one opening system message, then user and assistant by turns. No text is lost."""
    merged: list[Message] = []
    for message in messages:
        role = message["role"]
        if role == "system" and not (keep_system and all(seen["role"] == "system" for seen in merged)):
            role = "user"
        if role == "assistant" and (not merged or merged[-1]["role"] == "system"):
            merged.append({"role": "user", "content": render("models/opening")})
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += f"\n\n{message['content']}"
        else:
            merged.append({"role": role, "content": message["content"]})
    return merged
