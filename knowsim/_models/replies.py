"""Read what a Python object returned: text, a message, or a graph's state."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from knowsim._models.backend import Completion
from knowsim._models.faults import Fault
from knowsim._models.messages import role_and_content, text_of
from knowsim._models.types import Ending, Reply

_CUT = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_REFUSED = {"content_filter", "content_filtered", "refusal", "safety", "prohibited_content", "recitation"}
_REFUSED |= {"blocklist", "spii", "guardrail_intervened", "sensitive", "error_toxic"}
_BROKEN = {"error", "abort", "aborted", "cancelled", "network_error", "insufficient_system_resource"}


def ending_of(finish_reason: Any) -> Ending:
    reason = str(finish_reason).lower()
    if reason in _BROKEN:
        raise Fault("unavailable", f"the server gave up part-way ({reason})", passing=True)
    return "length" if reason in _CUT else "refusal" if reason in _REFUSED else "stop"


def refusal_in(fields: Mapping[str, Any], content: Any) -> str:
    """The text of a message's refusal, given as a field or as a block of its content."""
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    return "".join(text_of(part.get("refusal")) for part in (fields, *blocks)).strip()


def read_output(output: Any, *, wants_json: bool = False) -> Completion:
    if output is None or isinstance(output, str):
        return Completion(output or "")
    if isinstance(output, Reply):
        return Completion(output.text, output.ending)
    if isinstance(output, Mapping):
        if "messages" in output:
            return _read_last(output["messages"])
        if "content" in output and ("role" in output or not wants_json):
            return _read_last([{"role": "assistant", **output}])
        if wants_json:
            return Completion(json.dumps(dict(output), default=str))
    elif isinstance(output, list):
        return _read_last(output)
    elif hasattr(output, "messages"):
        return _read_last(output.messages)
    elif role_and_content(output)[0]:
        return _read_last([output])
    elif wants_json and isinstance(output, BaseModel):
        return Completion(output.model_dump_json(by_alias=True))
    expected = "text, a message, or a dict with `content` or `messages`"
    raise Fault("unparseable", f"it returned {type(output).__name__}, not {expected}")


def _read_last(messages: Any) -> Completion:
    message = (messages or [None])[-1] if isinstance(messages, list) else messages
    role, content = role_and_content(message)
    if role != "assistant":
        raise Fault("unparseable", "its last message is not an assistant's")
    metadata = getattr(message, "response_metadata", None) or {}
    usage = getattr(message, "usage_metadata", None) or {}
    extras = message if isinstance(message, Mapping) else getattr(message, "additional_kwargs", {})
    refusal = refusal_in(extras, content)
    reasons = (metadata.get(key) for key in ("finish_reason", "stop_reason", "done_reason", "stopReason"))
    reason = next(filter(None, reasons), (metadata.get("incomplete_details") or {}).get("reason"))
    return Completion(
        text_of(content) or refusal,
        "refusal" if refusal else ending_of(reason),
        usage.get("input_tokens"),
        usage.get("output_tokens"),
    )
