"""YAML in which `no`, `007`, `1:30` and dates stay text, and keys are always text."""

import logging
import math
import re
from typing import Any

import yaml

from knowsim._util.errors import InputError
from knowsim._util.files.rows import WrittenFloat
from knowsim._util.files.text import MAX_DEPTH, FilePath, too_deep

MAX_EXPANDED = 20_000_000
_COST_OF_A_VALUE = 20
_WORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")
_FLOAT = re.compile(r"-?(?=.*[.eE])((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_PLAIN_TAGS = (None, "!", *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "map", "seq")))
_log = logging.getLogger("knowsim")


def parse_yaml(text: str, path: FilePath) -> Any:
    try:
        return _Builder(text, path).document()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        if "nesting depth" in str(error.problem):  # The parser's own limit, which it may reach first.
            raise too_deep(f"{path}, line {line}") from None
        hint = " Put text that holds ': ' in quotes." if "mapping values" in str(error.problem) else ""
        if "\t" in "".join(text.split("\n")[line - 1 : line]):
            hint = " Indent with spaces, not tabs."
        elif ":\xa0" in "".join(text.split("\n")[max(line - 2, 0) : line]):
            hint = " Replace the no-break space after the colon with a plain one."
        raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}.{hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise InputError(f"{path}, line {line}: not valid YAML: {error.reason}.") from None


class _Builder:
    """Builds values from the parser's events, so that limits apply before anything large exists."""

    def __init__(self, text: str, path: FilePath) -> None:
        self.events = yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        self.path = path
        self.lines = re.split("[\n\x85\u2028\u2029]", text)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.size = 0
        self.deepest = 0

    def document(self) -> Any:
        result = None
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                value = self.value(next(self.events), 0)
                if value is not None and result is not None:
                    raise InputError(f"{self.where(event)}: a second document starts here; expected one.")
                result = value if result is None else result
        if result is None:
            raise InputError(f"{self.path}: the file is empty.")
        return result

    def where(self, event: Any) -> str:
        return f"{self.path}, line {event.start_mark.line + 1}"

    def grow(self, event: Any, size: int, depth: int) -> None:
        self.size += size
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise too_deep(self.where(event))
        if self.size > MAX_EXPANDED:
            raise InputError(f"{self.where(event)}: too large once its aliases are expanded.")

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise InputError(
                    f"{self.where(event)}: *{event.anchor} names no finished anchor. "
                    "Put text that starts with * in quotes."
                )
            value, size, height = self.anchors[event.anchor]
            self.grow(event, size, depth + height)
            return value
        if event.tag not in _PLAIN_TAGS:
            raise InputError(f"{self.where(event)}: the tag {event.tag} is not allowed. Put text in quotes.")
        size_before, deepest_before, self.deepest = self.size, self.deepest, depth
        self.grow(event, _COST_OF_A_VALUE + len(getattr(event, "value", "")), depth)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else _plain(event.value)
            self.warn_of_comment(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                value.append(self.value(item, depth + 1))
        else:
            value = self.mapping(depth + 1, in_braces=bool(event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = (value, self.size - size_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def after(self, event: Any) -> str:
        """The rest of the line."""
        return "".join(self.lines[event.end_mark.line : event.end_mark.line + 1])[event.end_mark.column :]

    def warn_of_comment(self, scalar: Any) -> None:
        if (
            scalar.style
            or not isinstance(_plain(scalar.value), str | None)
            or "#" not in (rest := self.after(scalar))
        ):
            return
        is_unfinished = " " in scalar.value and scalar.value[-1] not in ".?!"
        if re.match(r" +#[^\s#]", rest) or (rest.startswith(" #") and is_unfinished):
            _log.warning(
                "%s: %r is a comment, so the text ends before it. To keep it, put the text in quotes.",
                self.where(scalar),
                rest.strip()[:40],
            )

    def mapping(self, depth: int, *, in_braces: bool) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        while not isinstance(key := next(self.events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise InputError(f"{self.where(key)}: a key must be text. Put text with braces in quotes.")
            if in_braces and not self.after(key).lstrip().startswith(":"):
                raise InputError(
                    f"{self.where(key)}: {key.value[:40]!r} is cut off by a comma, which ends a value inside "
                    "braces. Put the whole text in quotes."
                )
            if key.value in own:
                raise InputError(f"{self.where(key)}: the key {key.value!r} is given twice.")
            value = self.value(next(self.events), depth)
            if key.value != "<<" or key.style:
                own[key.value] = value
                continue
            for source in value if isinstance(value, list) else [value]:
                if not isinstance(source, dict):
                    raise InputError(f"{self.where(key)}: << can only merge keys and values.")
                merged = source | merged
        return merged | own


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return float(text) if repr(float(text)) == text else WrittenFloat(text)
    return text
