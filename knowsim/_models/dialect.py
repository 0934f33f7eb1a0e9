"""Fit a request to what a server accepts.

A quirk is one thing that a server has rejected: a parameter's name, or one of the constants below.
"""

import re
from dataclasses import dataclass
from typing import Any

from knowsim._models.backend import Request
from knowsim._models.faults import Fault
from knowsim._models.messages import alternate, with_note
from knowsim._models.types import Message

NEW_LIMIT, OLD_LIMIT = "max_completion_tokens", "max_tokens"
JSON_SCHEMA, JSON_MODE = "format:json_schema", "format:json_object"
SYSTEM_ROLE, ROLE_ORDER = "roles:system", "roles:order"
# The limit is too large for this request. Unlike the others, this is not remembered.
LIMIT_SIZE = "limit:size"

_FORMAT = re.compile(r"response[_ ]?format|json[_ ]?(schema|object|mode)|structured output|grammar", re.I)
_NO_SUCH_FIELD = re.compile(
    r"extra[ _](forbidden|inputs|fields)|any form|(unknown|unrecogni[sz]ed|unexpected)[ _](request )?"
    r"(field|param|arg|key|name|prop)",
    re.I,
)
_SYSTEM = re.compile(r"(system|developer)\W{1,3}(role|message|prompt|instruction)|role.{0,80}system", re.I)
_ORDER = re.compile(
    r"alternat|consecutive|successive|same role|in a row|(first|last) (non-system )?(message|turn)"
    r"|(start|begin) with|at the beginning|(one|single|multiple) system",
    re.I,
)
_REJECTION = re.compile(
    r"support|unknown|unrecogni|unexpected|invalid|not (allowed|permitted|enabled)|must"
    r"|fail(ed)? to (parse|conv)",
    re.I,
)
_TOO_LARGE = re.compile(r"too (large|big|high)|at most|less than|exceed|greater than|<=|>|range", re.I)
_SPLIT = re.compile(
    r"context length is (\d+).*?\((\d+) in (?:the|your) \w+[,;] (\d+) (?:in|for) the completion"
)


@dataclass(frozen=True)
class Shaped:
    messages: list[Message]
    params: dict[str, Any]
    notes: list[str]


def shape(request: Request, quirks: frozenset[str], extra: dict[str, Any], *, formats: bool) -> Shaped:
    """What to send, with a note for each way in which it departs from what was asked."""
    wanted = {"temperature": request.temperature, NEW_LIMIT: request.max_tokens, "stop": list(request.stop)}
    params = {**extra, **{name: value for name, value in wanted.items() if value not in (None, [])}}
    messages, notes = request.messages, []
    if NEW_LIMIT in params and LIMIT_SIZE in quirks:
        notes.append(f"dropped a token limit of {params.pop(NEW_LIMIT)} as too large")
    if NEW_LIMIT in params and NEW_LIMIT in quirks:
        params[OLD_LIMIT] = params.pop(NEW_LIMIT)
        if OLD_LIMIT not in quirks:
            notes.append(f"renamed {NEW_LIMIT} to {OLD_LIMIT}")
    for name in sorted(quirks & params.keys()):
        del params[name]
        notes.append(f"dropped {name}")
    if request.schema:
        messages = with_note(messages, request.schema.instruction)
        if formats and JSON_SCHEMA not in quirks:
            params["response_format"] = request.schema.response_format
        elif formats and JSON_MODE not in quirks:
            params["response_format"] = {"type": "json_object"}
            notes.append("fell back from json_schema to JSON mode")
        elif formats:
            notes.append("fell back from json_schema to the prompt alone")
    if quirks & {SYSTEM_ROLE, ROLE_ORDER}:
        reshaped = alternate(messages, keep_system=SYSTEM_ROLE not in quirks)
        if SYSTEM_ROLE in quirks and any(message["role"] == "system" for message in messages):
            notes.append("folded the system role into a user message")
        elif reshaped != messages:
            notes.append("merged messages so that roles alternate")
        messages = reshaped
    return Shaped(messages, params, notes)


def adapt(fault: Fault, sent: Shaped, quirks: frozenset[str]) -> Fault:
    """Mark a fault with the quirks that may cure it, if it is a complaint about the request's form."""
    if found := _find_quirks(fault, sent) - quirks:
        fault.quirks = quirks | found
    return fault


def _find_quirks(fault: Fault, sent: Shaped) -> set[str]:
    text = f"{fault.param} {fault.message}"
    if _limit_too_large(fault, text, sent):
        return {LIMIT_SIZE}
    plain_rejection = fault.status in (400, 422) and not fault.passing
    if fault.kind not in ("unavailable", "not_found") or fault.status in (0, 429):
        return set()
    if not (plain_rejection or _REJECTION.search(text) or _ORDER.search(text)):
        return set()
    settings = sent.params.keys() - {"response_format"}
    if fault.param in settings:
        return {fault.param}
    form = _next_format(sent, fault)
    if form and _FORMAT.search(text):
        return form
    if named := _first_named(settings, text):
        return named
    misordered = alternate(sent.messages, keep_system=True) != sent.messages
    has_system = any(message["role"] == "system" for message in sent.messages)
    if misordered and _ORDER.search(text):
        return {ROLE_ORDER}
    if has_system and (_SYSTEM.search(text) or _ORDER.search(text)):
        return {SYSTEM_ROLE}
    if plain_rejection and fault.kind == "unavailable":
        if named := _first_named(settings, fault.details):
            return named
        # The server does not say what it dislikes, so try the changes that lose nothing.
        if form:
            return form
        if misordered or has_system:
            return {ROLE_ORDER if misordered else SYSTEM_ROLE}
    return set()


def _first_named(names: set[str], text: str) -> set[str]:
    """The parameter that a complaint names first. Later ones are usually advice."""
    found = {re.search(rf"(?<!\w){re.escape(n).replace('_', '[_ ]?')}(?!\w)", text, re.I): n for n in names}
    places = sorted((match.start(), name) for match, name in found.items() if match)
    return {name for _, name in places[:1]}


def _next_format(sent: Shaped, fault: Fault) -> set[str]:
    if "response_format" not in sent.params:
        return set()
    # "response_format is not supported" rules out JSON mode too; a complaint about the schema does not.
    text = f"{fault.param} {fault.message}"
    whole = re.search(r"response[_ ]?format(?![.\[]\w)", text, re.I) and (
        _NO_SUCH_FIELD.search(text) or not re.search("schema|type|json", text, re.I)
    )
    if whole or sent.params["response_format"].get("type") == "json_object":
        return {JSON_SCHEMA, JSON_MODE}
    return {JSON_SCHEMA}


def _limit_too_large(fault: Fault, text: str, sent: Shaped) -> bool:
    if not sent.params.keys() & {NEW_LIMIT, OLD_LIMIT} or fault.status not in (400, 422):
        return False
    if split := _SPLIT.search(text):
        return int(split[2]) < int(split[1])
    if _NO_SUCH_FIELD.search(text):
        return False
    if fault.kind == "context_overflow":
        return bool(re.search(r"max_(completion_)?tokens\W* (is too large|must be less)", text))
    return fault.kind == "unavailable" and bool(re.search(r"max_\w*tokens", text) and _TOO_LARGE.search(text))
