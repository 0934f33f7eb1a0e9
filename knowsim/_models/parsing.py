"""Find the one answer in a reply that should be JSON. When in doubt, let the model try again."""

import json
import re
from typing import Any

from knowsim._models.attempts import Declined
from knowsim._models.loose_json import object_end, read_loose, read_strict
from knowsim._models.reasoning import CLOSING, OPENING, end_of_reasoning, strip_reasoning
from knowsim._models.schemas import Schema

_KEY = r"""\{\s*(?://[^\n]*\s*)?(?:["'“‘][^\n"'”’]{1,200}["'”’]|\w+)\s*:"""
_LANDMARK = re.compile(rf"(?P<opening>{OPENING})|(?P<closing>{CLOSING})|{_KEY}", re.IGNORECASE)
_FENCE = re.compile(r"\A```\w*|```\Z")
_DECLINES = re.compile(
    r".{0,60}\bI(?: (?:can ?not|can['’]t|won['’]t|will not)|(?: am|['’]m) (?:unable|not able) to)"
    r" (?:help|assist|comply|fulfil)|.{0,60}\bI (?:must )?(?:decline|refuse)",
    re.IGNORECASE,
)
_REAL_VALUE = re.compile(r"-?\d[\d.]*( ?/ ?\d+)?|None|True|False|N/?A", re.IGNORECASE)
_LONGEST = 200_000


def is_whole_object(text: str) -> bool:
    """Whether a reply is one closed object and nothing more, so that a token limit cut nothing off it."""
    try:
        return isinstance(read_strict(text), dict)
    except ValueError:
        return False


def extract(text: str, schema: Schema) -> Any:
    """The JSON value that a reply gives as its answer. Raises ValueError if there is not exactly one.

    A schema with a `plain_field` also takes a reply that has none of its fields, as that field's text.
    """
    if len(text) > _LONGEST:
        raise ValueError(f"It was over {_LONGEST:,} characters long.")
    if not schema.fields:
        return read_loose(_FENCE.sub("", strip_reasoning(text)))
    plain_field = getattr(schema.model, "plain_field", None)
    if isinstance(plain_field, str) and not _field(schema).search(" ".join(_objects(text))):
        return {plain_field: strip_reasoning(text)}
    try:
        whole = read_strict(text)
    except json.JSONDecodeError:
        pass
    else:
        if isinstance(whole, str):
            return extract(whole, schema)
        if isinstance(whole, dict):
            return _answer_in(whole, schema)
    sources = list(filter(_field(schema).search, _objects(text)))
    if not sources and _DECLINES.match(strip_reasoning(text)):
        raise Declined(f"It was a refusal: {strip_reasoning(text)[:200]}")
    if not sources:
        raise ValueError("It held no JSON object with the requested fields.")
    answer = _read(sources[-1], schema)
    # A quoted or drafted answer looks just like the real one, and may stand before or after it.
    if any(_is_rival(source, answer, schema) for source in sources[:-1]):
        raise ValueError("It held several different answers. Give one JSON object only.")
    prose = strip_reasoning(text)
    for source in sources:
        prose = prose.replace(source, " ")
    if _contradicts(prose, answer):
        raise ValueError("Its JSON and its other text gave different answers. Give one JSON object only.")
    return answer


def _contradicts(prose: str, answer: dict[str, Any]) -> bool:
    """Whether the last "score: 2" or "my score is 2" outside the object differs from the object's."""
    for name, value in answer.items():
        if given := re.match(r"-?\d+(\.\d+)?", str(value)):
            label = rf"\b{re.escape(name)}[* ]*[:=]|\bmy (?:\w+ )?{re.escape(name)} (?:is|would be)"
            number = r"(-?\d+(?:\.\d+)?)\b(?! ?(?:-|–|to) ?\d)"  # Not a range, which only names the scale.
            found = re.findall(rf"(?:{label})[* ]*{number}", prose, re.IGNORECASE)
            if found and float(found[-1]) != float(given[0]):
                return True
    return False


def _field(schema: Schema) -> re.Pattern[str]:
    names = "|".join(map(re.escape, schema.fields))
    return re.compile(rf"""(?<!\w)(?:{names})["'”’]?\s*:""", re.IGNORECASE)


def _objects(text: str) -> list[str]:
    """The source of each outermost object that stands outside reasoning."""
    found: list[str] = []
    position = 0
    while landmark := _LANDMARK.search(text, position):
        if landmark["opening"]:
            position = end_of_reasoning(text, landmark.end())
        elif landmark["closing"]:
            found.clear()
            position = landmark.end()
        elif end := object_end(text, landmark.start()):
            found.append(text[landmark.start() : end])
            position = end
        elif (position := end_of_reasoning(text, landmark.start())) < len(text):
            found.clear()
        else:
            raise ValueError("The JSON object was never closed.")
    return found


def _read(source: str, schema: Schema) -> Any:
    return _answer_in(read_loose(source), schema)


def _answer_in(value: Any, schema: Schema) -> Any:
    """Look inside a lone wrapper, such as {"verdict": {...}}."""
    names = {name.casefold() for name in schema.fields}
    while isinstance(value, dict):
        if not value or any(key.strip().casefold() in names for key in value):
            return value
        value = next(iter(value.values())) if len(value) == 1 else None
        if not value:
            break
    raise ValueError("The JSON object had none of the requested fields.")


def _is_rival(source: str, answer: Any, schema: Schema) -> bool:
    try:
        other = _read(source, schema)
    except ValueError:
        return bool(re.search(rf"""{_field(schema).pattern}\s*["']?\d[\d.]*["']?\s*[,}}]""", source))
    try:
        schema.validate(other)
    except ValueError:
        # An echo of the format has placeholders for values. Real ones make it a (faulty) answer.
        return any(_REAL_VALUE.fullmatch(str(value)) for value in other.values())
    return bool(other != answer)
