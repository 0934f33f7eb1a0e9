"""A pydantic class as a request format and as a validator, each built once."""

import json
import re
from functools import cached_property, lru_cache
from typing import Any, Literal

from pydantic import BaseModel, ValidationError, create_model

from knowsim._util.errors import InputError
from knowsim._util.hashing import digest
from knowsim._util.prompts import render

Node = dict[str, Any]

_NUMBER = re.compile(r"\s*([-+]?\d+(?:\.\d+)?)\s*(?:(?:/|out of)\s*(\d+(?:\.\d+)?)\s*)?")
_SPELLED = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


class Schema:
    def __init__(self, model: type[BaseModel]) -> None:
        self.model = model
        self.json = model.model_json_schema()
        self.digest = digest(self.json)
        self.fields: dict[str, Node] = self.resolve(self.json).get("properties", {})

    @cached_property
    def instruction(self) -> str:
        # Sent even beside response_format, which many servers enforce but never show to the model.
        shown = _rewrite(self.json, lambda node: {k: v for k, v in node.items() if k != "title"})
        return render("models/schema", schema=json.dumps(shown, ensure_ascii=False))

    @cached_property
    def response_format(self) -> Node:
        open_ended = []

        def close(node: Node) -> Node:
            if "$ref" in node:
                return {"$ref": node["$ref"]}
            # Patterns crash some servers' grammar builders; they are checked here in any case.
            node = {key: value for key, value in node.items() if key not in ("default", "pattern")}
            if "properties" in node:
                return {**node, "required": list(node["properties"]), "additionalProperties": False}
            if node.get("type") == "object" or not node.keys() & {"type", "anyOf", "enum"}:
                open_ended.append(node)
            return node

        wire = _rewrite(self.json, close)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", self.model.__name__)[:64]
        return {
            "type": "json_schema",
            "json_schema": {"name": name, "schema": wire, "strict": not open_ended},
        }

    def resolve(self, node: Node) -> Node:
        """Look through references and `| None`."""
        if "$ref" in node:
            return self.resolve(self.json["$defs"][node["$ref"].rpartition("/")[2]])
        choices = [choice for choice in node.get("anyOf", ()) if choice.get("type") != "null"]
        return self.resolve(choices[0]) if len(choices) == 1 else node

    def validate(self, data: Any) -> BaseModel:
        """An instance, or a ValueError that a model can act on."""
        try:
            return self.model.model_validate_json(json.dumps(self._tidy(data, self.json), allow_nan=False))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, e['loc'])) or 'reply'}: {e['msg']}" for e in error.errors()[:5]]
            raise ValueError("; ".join(faults) + ".") from None

    def _tidy(self, value: Any, node: Node) -> Any:
        """Respell a value only where its meaning is beyond doubt."""
        node = self.resolve(node)
        if isinstance(value, dict):
            fields, rest = node.get("properties", {}), node.get("additionalProperties")
            tidied: Node = {}
            for key, item in value.items():
                name = key if key in fields else _same_word(key, list(fields))
                item = self._tidy(item, fields.get(name, rest if isinstance(rest, dict) else {}))
                if tidied.setdefault(name, item) != item:
                    raise ValueError(f"{name} was given twice, with different values.")
            return tidied
        if isinstance(value, list):
            return [self._tidy(item, node.get("items") or {}) for item in value]
        if node.get("type") in ("integer", "number"):
            return _as_number(value, node)
        if isinstance(value, str) and "enum" in node and value not in node["enum"]:
            return _same_word(value, node["enum"])
        return value


def _same_word(word: str, known: list[Any]) -> str:
    alike = [name for name in known if isinstance(name, str) and name.casefold() == word.strip().casefold()]
    return alike[0] if len(alike) == 1 else word


def _as_number(value: Any, node: Node) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{json.dumps(value)} was given where a number belongs.")
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?(nan|inf|infinity|[\d_]+_[\d_]+)\s*", value, re.I):
        raise ValueError(f"{value!r} was given where a number belongs.")
    if isinstance(value, str) and value.strip().lower() in _SPELLED:
        return _SPELLED.index(value.strip().lower())
    if isinstance(value, str) and (match := _NUMBER.fullmatch(value.strip("* "))):
        top = node.get("maximum", max(node.get("enum") or whole_numbers(node) or [None]))
        # "4/5" is 4 only on a scale that ends at 5.
        if match[2] is None or float(match[2]) == top:
            value = float(match[1]) if "." in match[1] else int(match[1])
    return int(value) if isinstance(value, float) and value.is_integer() else value


def whole_numbers(node: Node, most: int = 101) -> list[Any]:
    """Every value of a bounded integer field, or none if there are too many."""
    low = node.get("minimum", node.get("exclusiveMinimum", float("-inf")) + 1)
    high = node.get("maximum", node.get("exclusiveMaximum", float("inf")) - 1)
    return list(range(int(low), int(high) + 1)) if node.get("type") == "integer" and high - low < most else []


def _rewrite(node: Any, change: Any) -> Any:
    """Apply a change to each subschema, but not to fields that share a keyword's name."""
    if isinstance(node, list):
        return [_rewrite(item, change) for item in node]
    if not isinstance(node, dict):
        return node
    node = dict(node)
    for key in node.keys() & {"properties", "$defs"}:
        node[key] = {name: _rewrite(item, change) for name, item in node[key].items()}
    for key in node.keys() & {"items", "prefixItems", "anyOf", "oneOf", "allOf", "additionalProperties"}:
        node[key] = _rewrite(node[key], change)
    return change(node)


_build = lru_cache(maxsize=512)(Schema)


def schema_of(model: Any) -> Schema:
    if not (isinstance(model, type) and issubclass(model, BaseModel)):
        raise InputError(f"schema must be a pydantic model class, not {model!r}.")
    return _build(model)


@lru_cache(maxsize=512)
def choice_model(options: tuple[str, ...]) -> type[BaseModel]:
    choice: Any = Literal[options]
    return create_model("Choice", choice=(choice, ...))
