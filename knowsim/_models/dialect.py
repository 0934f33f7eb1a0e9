"""Fit a request to what a server accepts.

A quirk is one thing that a server has rejected: a parameter's name, or one of the constants below.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from knowsim._models.backend import Completion, Request
from knowsim._models.faults import Fault
from knowsim._models.messages import alternate, with_note
from knowsim._models.types import Message

NEW_LIMIT, OLD_LIMIT = "max_completion_tokens", "max_tokens"
JSON_SCHEMA, JSON_MODE = "format:json_schema", "format:json_object"
SYSTEM_ROLE, ROLE_ORDER = "roles:system", "roles:order"
RESPONSES_API = "api:responses"
# These are about one request, and are not remembered: its limit is too large, it has room for the number of
# tokens that follows, or the server's check of the format keeps rejecting the model's replies.
LIMIT_SIZE, _ROOM, NO_FORMAT = "once:no-limit", "once:room:", "once:no-format"

# Stands for a blocked turn in the history, since several providers reject an empty message.
_NO_TEXT = "(no reply)"
_LIMIT_SLACK = 8

_FORMAT = re.compile(
    r"(response|output|text)[_. ]?(format|config|schema)|json[_ ]?(schema|object|mode)"
    r"|structured output|grammar",
    re.I,
)
_RESPONSES_ONLY = re.compile(r"v1/responses|responses (api|endpoint)", re.I)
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
    r"support|deprecated|unknown|unrecogni|unexpected|invalid|not (allowed|permitted|enabled)|must"
    r"|fail(ed)? to (parse|conv)",
    re.I,
)
_TOO_LARGE = re.compile(r"too (large|big|high)|at most|less than|exceed|greater than|<=|>|range", re.I)
# Ways of saying how large the context is, and how much of it the prompt takes.
_SPLITS = [
    re.compile(pattern, re.I | re.S)
    for pattern in (
        r"context length is (?P<context>\d+).*?\((?P<prompt>\d+) in (the|your) \w+[,;] \d+ (in|for) the comp",
        r"context length is (?P<context>\d+).*?(prompt contains|request has) (at least )?(?P<prompt>\d+)",
        r"requested \d+ output tokens and your prompt contains (at least )?(?P<prompt>\d+)(?P<context>)",
        r"context limit: (?P<prompt>\d+) \+ \d+ > (?P<context>\d+)",
    )
]
_LARGEST = re.compile(r"(?:at most|less than or equal to|\d >|model limit of) `?(\d+)", re.I)


@dataclass(frozen=True)
class Shaped:
    messages: list[Message]
    params: Mapping[str, Any]
    notes: list[str]
    quirks: frozenset[str]


def shape(request: Request, quirks: frozenset[str], extra: Mapping[str, Any], *, formats: bool) -> Shaped:
    """What to send, with a note for each way in which it departs from what was asked."""
    wanted = {"temperature": request.temperature, NEW_LIMIT: request.max_tokens, "stop": list(request.stop)}
    params = {**extra, **{name: value for name, value in wanted.items() if value not in (None, [])}}
    messages, notes = request.messages, []
    if NEW_LIMIT in params and LIMIT_SIZE in quirks:
        notes.append(f"dropped a token limit of {params.pop(NEW_LIMIT)} as too large")
    rooms = [int(quirk.removeprefix(_ROOM)) for quirk in quirks if quirk.startswith(_ROOM)]
    if rooms and params.get(NEW_LIMIT, 0) > min(rooms):
        notes.append(f"lowered a token limit of {params[NEW_LIMIT]} to what fits")
        params[NEW_LIMIT] = min(rooms)
    if NO_FORMAT in quirks:
        quirks |= {JSON_SCHEMA, JSON_MODE}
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
    return Shaped(messages, params, notes, quirks)


def without_blanks(request: Request) -> Request:
    """The request as a server takes it."""
    if all(message["content"].strip() for message in request.messages):
        return request
    filled = [
        Message(role="assistant", content=_NO_TEXT)
        if message["role"] == "assistant" and not message["content"].strip()
        else message
        for message in request.messages
    ]
    return replace(request, messages=filled)


def lasting(quirks: frozenset[str]) -> frozenset[str]:
    """Those of a request's quirks that hold for later ones."""
    kept = frozenset(quirk for quirk in quirks if not quirk.startswith("once:"))
    return kept - {JSON_SCHEMA, JSON_MODE} if NO_FORMAT in quirks else kept


def check_length(completion: Completion, sent: Shaped) -> None:
    """Have a reply that is over its limit asked for again, under the limit's older name."""
    limit = sent.params.get(NEW_LIMIT) or sent.params.get(OLD_LIMIT)
    if not limit:
        return
    # Some servers rightly leave reasoning out of the limit. Every word takes at least a token.
    counted = completion.output_tokens
    written = counted - completion.reasoning_tokens if counted else len(completion.text.split())
    if written <= max(limit, 16) + _LIMIT_SLACK:
        return
    if NEW_LIMIT in sent.params and RESPONSES_API not in sent.quirks:
        completion.fault = Fault("unavailable", f"the server ignored {NEW_LIMIT}")
        completion.fault.quirks = sent.quirks | {NEW_LIMIT}
    else:
        completion.notes.append("the server ignored the token limit")


def adapt(fault: Fault, sent: Shaped) -> Fault:
    """Mark a fault with the quirks that may cure it, if it is a complaint about the request's form."""
    if not fault.spoiled and (found := _find_quirks(fault, sent) - sent.quirks):
        fault.quirks = sent.quirks | found
    return fault


def _find_quirks(fault: Fault, sent: Shaped) -> set[str]:
    text = f"{fault.param} {fault.message}"
    if smaller := _smaller_limit(fault, text, sent):
        return smaller
    if fault.status in (400, 404) and RESPONSES_API not in sent.quirks and _RESPONSES_ONLY.search(text):
        return {RESPONSES_API}
    plain_rejection = fault.status in (400, 422) and not fault.passing
    if fault.kind not in ("unavailable", "not_found") or fault.throttled or fault.status == 429:
        return set()
    if not fault.status and fault.passing:  # Otherwise a provider's class may have rejected it, unsent.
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


def _smaller_limit(fault: Fault, text: str, sent: Shaped) -> set[str]:
    """The quirk that asks for fewer tokens, if it is the reply and not the prompt that does not fit."""
    limit = sent.params.get(NEW_LIMIT) or sent.params.get(OLD_LIMIT)
    if not limit or fault.status not in (400, 422):
        return set()
    if split := next(filter(None, (pattern.search(text) for pattern in _SPLITS)), None):
        if not split["context"]:
            return {LIMIT_SIZE}
        if (room := int(split["context"]) - int(split["prompt"])) <= 0:
            return set()
        if "at least" in split[0]:  # The server stopped counting, so only it knows what fits.
            return {LIMIT_SIZE}
    elif _NO_SUCH_FIELD.search(text):
        return set()
    else:
        if fault.kind == "context_overflow":
            too_large = re.search(r"max_(completion_)?tokens\W* (is too large|must be less)", text)
        else:
            too_large = re.search(r"max(_\w*|imum )tokens", text) and _TOO_LARGE.search(text)
        if not too_large or fault.kind not in ("context_overflow", "unavailable"):
            return set()
        room = int(largest[1]) if (largest := _LARGEST.search(text)) else 0
    return {f"{_ROOM}{room}" if 0 < room < limit else LIMIT_SIZE}
