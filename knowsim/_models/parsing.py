"""Find the one answer in a reply that should be JSON. When in doubt, reject it and let the model try again."""

import json
import re
from typing import Any

from knowsim._models.loose_json import object_end, read_loose, read_strict
from knowsim._models.reasoning import CLOSING, OPENING, end_of_reasoning, strip_reasoning
from knowsim._models.schemas import Schema

_KEY = r"""\{\s*(?://[^\n]*\s*)?(?:["'“‘][^\n"'”’]{1,200}["'”’]|\w+)\s*:"""
_LANDMARK = re.compile(rf"(?P<opening>{OPENING})|(?P<closing>{CLOSING})|{_KEY}", re.IGNORECASE)
_FENCE = re.compile(r"\A```\w*|```\Z")


def extract(text: str, schema: Schema) -> Any:
    """The JSON value that a reply gives as its answer. Raises ValueError if there is not exactly one."""
    if not schema.fields:
        return read_loose(_FENCE.sub("", strip_reasoning(text)))
    try:
        whole = read_strict(text)
    except json.JSONDecodeError:
        pass
    else:
        if isinstance(whole, str):
            return extract(whole, schema)
        if isinstance(whole, dict):
            return _answer_in(whole, schema)
    names = "|".join(map(re.escape, schema.fields))
    field = re.compile(rf"""(?<!\w)(?:{names})["'”’]?\s*:""", re.IGNORECASE)
    sources = [source for source in _objects(text) if field.search(source)]
    if not sources:
        raise ValueError("It held no JSON object with the requested fields.")
    answer = _read(sources[-1], schema)
    # A quoted or drafted answer looks just like the real one, and may stand before or after it.
    if any(_is_rival(source, answer, schema) for source in sources[:-1]):
        raise ValueError("It held several different answers. Give one JSON object only.")
    return answer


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
        return False
    try:
        schema.validate(other)
    except ValueError:
        # An echo of the format has placeholders for values. Real numbers make it a (faulty) answer.
        return any(isinstance(value, int | float) for value in other.values())
    return bool(other != answer)
