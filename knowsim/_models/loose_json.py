"""Read JSON as models write it. Only punctuation is ever repaired: every word and number must survive."""

import json
import re
from typing import Any

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
# LaTeX commands whose first letter also makes a legal JSON escape.
_LATEX = re.compile(
    r"[bf][a-z]{2}|(?:times|theta|tfrac|tilde|tau|tan|rho|right|rightarrow|neq|nabla|notin)(?![a-zA-Z])"
    r"|text[a-z]*\{|(?:triangle|therefore|tanh|rangle|rfloor|rceil)(?![a-zA-Z])"
)
_LATEX_N = re.compile(r"n(?:e|u|i|ot|eg|leq|geq|mid|ewline)(?![a-zA-Z])")
_STRING = r""""(?:[^"\\]|\\.)*"|(?<=[{\[,:])\s*'(?:[^'\\]|\\.|'(?=\w))*\'"""
_COMMENT = re.compile(rf'({_STRING}|\\")|(?<!:)//[^\n]*|(?<=[\d,]) +# [^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_BRACE = re.compile(rf'{_STRING}|\\"|[{{}}]', re.DOTALL)
_WORD = re.compile(r"""\\[nrt]|([^\s"'“”‘’{}\[\]:,\\]+)""")


def object_end(text: str, start: int) -> int | None:
    """Where the object that opens at `start` closes, if it does."""
    depth = 0
    for token in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return None


def read_strict(text: str) -> Any:
    """Valid JSON, allowing for raw line breaks and literal backslashes in its strings."""
    try:
        return _DECODER.decode(_escape_backslashes(text))
    except RecursionError:
        raise ValueError("The JSON is nested too deeply.") from None


def read_loose(text: str) -> Any:
    try:
        return read_strict(text)
    except json.JSONDecodeError:
        pass
    from json_repair import repair_json

    source = _COMMENT.sub(lambda found: found[1] or "", _escape_backslashes(text))
    try:
        value = repair_json(source, return_objects=True, skip_json_loads=True) if len(source) < 50_000 else ""
    except RecursionError:
        value = ""
    if _words(source) != _words(json.dumps(value, ensure_ascii=False)):
        raise ValueError("The JSON is malformed.")
    return value


def _without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and any(found[key] != value for key, value in pairs):
        raise ValueError("A key was given twice, with different values.")
    return found


_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_conflicts)


def _escape_backslashes(text: str) -> str:
    """If the writer did not escape its backslashes, keep them: `\\frac` is no form feed."""
    if "\\" not in text:
        return text

    def is_literal(escape: re.Match[str]) -> bool:
        illegal = len(escape[1]) == 1 and escape[1] not in "\"'\\/bfnrt"
        return illegal or bool(_LATEX.match(text, escape.start(1)))

    unescaped = any(map(is_literal, _ESCAPE.finditer(text)))
    has_path = bool(re.search(r"\b[A-Z]:\\\w", text))

    def respell(escape: re.Match[str]) -> str:
        if escape[1] == "'":
            return "\\u0027"
        starts_word = unescaped and escape[1] in "bfnrt" and text[escape.end() : escape.end() + 1].islower()
        if starts_word and escape[1] == "n":
            starts_word = has_path or bool(_LATEX_N.match(text, escape.start(1)))
        return "\\" + escape[0] if starts_word or is_literal(escape) else escape[0]

    return _ESCAPE.sub(respell, text)


def _words(text: str) -> list[str | float]:
    text = _ESCAPE.sub(lambda found: chr(int(found[1][1:], 16)) if len(found[1]) > 1 else found[0], text)
    return [_meaning(word) for word in _WORD.findall(text) if word]


def _meaning(word: str) -> str | float:
    if re.fullmatch(r"-?\d+(\.\d+)?", word):
        return float(word)
    return {"True": "true", "False": "false", "None": "null"}.get(word, word)
