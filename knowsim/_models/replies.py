"""Read what a Python object returned: text, a message, or a graph's state."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from knowsim._models.backend import Completion
from knowsim._models.faults import Fault, mapping
from knowsim._models.messages import role_and_content, text_of
from knowsim._models.types import Reply, ToolCall

INTERRUPTED = "its graph stopped at an interrupt. Give the graph itself, with an `on_interrupt` answer."
_CUT = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
_CUT |= {"continuation", "incomplete"}
_REFUSED = {"content_filter", "content_filtered", "refusal", "safety", "prohibited_content", "recitation"}
_REFUSED |= {"blocklist", "spii", "guardrail_intervened", "sensitive", "error_toxic", "model_armor"}
_REFUSED |= {"jailbreak", "language", "escalation", "image_safety", "image_prohibited_content"}
_BROKEN = {"error", "abort", "aborted", "cancelled", "network_error", "insufficient_system_resource"}
_BROKEN |= {"failed", "timeout", "other", "unexpected_tool_call", "too_many_tool_calls"}
_BROKEN |= {"missing_thought_signature", "pup_limited_disabled"}


def finished(text: str, refusal: str, finish_reason: object, usage: Mapping[str, Any]) -> Completion:
    """A completion, from any provider's reason for stopping and its count of tokens."""
    completion = Completion(text or refusal)
    # Gemini joins two, as in "content_filter: PROHIBITED_CONTENT".
    reasons = set(re.findall(r"\w+", str(finish_reason).lower()))
    completion.awaits_tool = not reasons.isdisjoint({"tool_calls", "tool_use", "function_call"})
    if refusal or reasons & _REFUSED:
        completion.ending = "refusal"
    elif reasons & _CUT:
        completion.ending = "length"
    elif reasons & _BROKEN or any(reason.startswith("malformed") for reason in reasons):
        why = f"the server gave up part-way ({str(finish_reason).lower()})"
        completion.fault = Fault("unavailable", why, passing=True)
    if usage:
        _read_usage(usage, completion)
    return completion


def _read_usage(usage: Mapping[str, Any], completion: Completion) -> None:
    """In the names of chat completions, the Responses API or LangChain."""
    read = _count(usage, "prompt_tokens", "input_tokens")
    written = _count(usage, "completion_tokens", "output_tokens")
    inputs = _details(usage, "prompt_tokens_details", "input_tokens_details", "input_token_details")
    outputs = _details(usage, "completion_tokens_details", "output_tokens_details", "output_token_details")
    reasoning = _count(outputs, "reasoning_tokens", "reasoning")
    # xAI and Gemini bill for reasoning, but leave it out of the completion's count.
    if read and (apart := _count(usage, "total_tokens") - read - written) > 0:
        written, reasoning = written + apart, max(reasoning, apart)
    elif reasoning > written:
        written += reasoning
    # A server that does not count tokens may report zero.
    completion.input_tokens, completion.output_tokens = read or None, written or None
    completion.reasoning_tokens = reasoning
    completion.cache_read = _count(inputs, "cached_tokens", "cache_read") or _count(
        usage, "prompt_cache_hit_tokens"
    )
    completion.cache_write = _count(
        inputs, "cache_write_tokens", "cache_creation", "ephemeral_5m_input_tokens"
    )


def _details(usage: Mapping[str, Any], *names: str) -> Mapping[str, Any]:
    return next((usage[name] for name in names if isinstance(usage.get(name), dict)), {})


def _count(fields: Mapping[str, Any], *names: str) -> int:
    for name in names:
        if isinstance(value := fields.get(name), int) and value > 0:
            return value
    return 0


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
        if output.get("__interrupt__"):
            raise Fault("unavailable", INTERRUPTED)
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
    blocked = mapping(metadata.get("prompt_feedback")).get("block_reason")
    if blocked and "UNSPECIFIED" not in str(blocked):
        reason = "refusal"
    completion = finished(text_of(content), refusal, reason, usage)
    # An agent's state also holds the calls of earlier turns.
    for one in reversed(messages if isinstance(messages, list) else [message]):
        if role_and_content(one)[0] == "user":
            break
        calls = one.get("tool_calls") if isinstance(one, Mapping) else getattr(one, "tool_calls", None)
        completion.tool_calls[:0] = tool_calls(calls)
    return completion


def tool_calls(calls: object) -> list[ToolCall]:
    return list(map(tool_call, calls)) if isinstance(calls, list) else []


def tool_call(call: object, clean: Callable[[str], str] = str) -> ToolCall:
    """From a bare name, or the forms of OpenAI, Anthropic or LangChain. `clean` is applied to its JSON."""
    fields = mapping(mapping(call).get("function")) or mapping(call) or {"name": call}
    arguments = next((fields[key] for key in ("arguments", "args", "input") if key in fields), None)
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    stored = clean(json.dumps(arguments, default=repr, skipkeys=True))
    name = fields.get("name") or fields.get("tool") or fields.get("type")
    return ToolCall(name=str(name), arguments=json.loads(stored, parse_constant=lambda _: None))
