"""YAML and JSON, read so that nothing a person wrote is dropped or changed."""

import json
import re
from pathlib import Path
from typing import Any

from knowsim._util.errors import InputError
from knowsim._util.files.text import MAX_DEPTH, MEGABYTE, FilePath, read_text, too_deep

MAX_YAML_CHARACTERS = 5 * MEGABYTE
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_FENCE = re.compile(r"\s*```\w* *\n")
_JSON_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[{}]')


class _RepeatedKey(Exception):
    pass


def read_document(path: FilePath) -> Any:
    """The value in a YAML or JSON file."""
    return parse_document(without_fence(read_text(path)), path)


def without_fence(text: str) -> str:
    """A file pasted from a chat may keep its Markdown fence. Its lines are blanked, so numbers still hold."""
    if (opening := _FENCE.match(text)) and text.rstrip().endswith("\n```"):
        return "\n" * opening[0].count("\n") + text.rstrip()[opening.end() : -3]
    return text


def parse_document(text: str, path: FilePath) -> Any:
    if not text.strip():
        raise InputError(f"{path}: the file is empty.")
    if Path(path).suffix.lower() == ".json":
        return parse_json(text, path)
    if text.lstrip().startswith(("{", "[")) and Path(path).suffix.lower() not in (".yaml", ".yml"):
        return parse_json(text, path)
    if len(text) > MAX_YAML_CHARACTERS:
        limit = MAX_YAML_CHARACTERS // MEGABYTE
        raise InputError(f"{path}: larger than the limit of {limit} MB for YAML. Use JSON, or split it.")
    from knowsim._util.files.yaml_reader import parse_yaml

    return parse_yaml(text, path)


def parse_json(text: str, path: FilePath) -> Any:
    values = parse_json_values(text, path)
    if not values:
        raise InputError(f"{path}: expected JSON, found nothing.")
    if len(values) > 1:
        raise InputError(f"{path}, line {values[1][0]}: a second JSON value starts here; expected only one.")
    return values[0][1]


def parse_json_values(text: str, path: FilePath, line: int = 1) -> list[tuple[int, Any]]:
    """Each JSON value in the text with its first line: one for JSON, many for JSON Lines."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    visible = re.compile(r"\S")
    values: list[tuple[int, Any]] = []
    lines_before, counted, end = line - 1, 0, 0
    while found := visible.search(text, end):
        start = found.start()
        line, counted = line + text.count("\n", counted, start), start
        where = f"{path}, line {line}"
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"{path}, line {lines_before + error.lineno}, column {error.colno}"
            raise InputError(f"{place}: not valid JSON: {_cause(error)}.") from None
        except _RepeatedKey as error:
            line += text.count("\n", start, _repeat_position(text, start))
            raise InputError(f"{path}, line {line}: the key {error.args[0]!r} is given twice.") from None
        except RecursionError:
            raise too_deep(where) from None
        except ValueError:
            raise InputError(f"{where}: holds a number that is too long.") from None
        _check_depth(value, where)
        if _SURROGATE_ESCAPE.search(text, start, end):
            _check_characters(value, where)
        values.append((line, value))
    return values


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :].strip()
    if not rest or error.msg.startswith("Unterminated"):
        return "it ends too early, so the file may be cut short"
    if rest.startswith(("//", "/*", "#")):
        return "comments are not allowed"
    if before.endswith(",") and rest[0] in "]}":
        return "remove the comma before the closing bracket"
    return error.msg.removesuffix(" at")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise _RepeatedKey(key)
        result[key] = value
    return result


def _repeat_position(text: str, start: int) -> int:
    """Where a key is repeated. The json module reports no positions to its hooks."""
    open_objects: list[set[str]] = []
    for token in _JSON_TOKEN.finditer(text, start):
        if token[0] == "{":
            open_objects.append(set())
        elif token[0] == "}":
            open_objects.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_objects[-1]:
                return token.start()
            open_objects[-1].add(key)
    return start


def _check_depth(value: Any, where: str) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [
            child for item in containers for child in (item.values() if isinstance(item, dict) else item)
        ]
    raise too_deep(where)


def _check_characters(value: Any, where: str) -> None:
    """Half an emoji parses as JSON, then breaks every later attempt to save or send it."""
    try:
        json.dumps(value, ensure_ascii=False).encode("utf-8")
    except UnicodeEncodeError as error:
        escape = f"\\u{ord(error.object[error.start]):04x}"
        raise InputError(f"{where}: {escape} is half of a character. Remove it.") from None
