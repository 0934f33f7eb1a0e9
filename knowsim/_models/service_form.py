"""The `http:` mapping of a deployed assistant: what to send it, and where its answers hold the reply."""

import json
import os
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, ConfigDict, JsonValue

from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import validate
from knowsim._util.hashing import digest

_IDS = ("session", "conversation_id")
_PLACEHOLDERS = ("message", "messages", "system_prompt", *_IDS)
# One pattern for both, so that nothing that was put in is read again.
_PLACE = re.compile(r"\{\{\s*(?P<name>[^{}\s\"]+)\s*\}\}|\$\{(?P<variable>\w+)\}")
_SECRET = re.compile(
    "(key|secret|password|auth(orization)?|token|credentials?|cookie|signature)(?![a-z])", re.IGNORECASE
)


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    url: str
    headers: dict[str, str] = {}
    body: dict[str, JsonValue] | list[JsonValue]
    reply: str
    session: str | None = None
    stream: Literal["sse"] | None = None
    tool_calls: str | None = None


class Template:
    """A checked form, with the environment's variables read."""

    def __init__(self, given: object) -> None:
        if not isinstance(given, Mapping):
            raise InputError("An assistant's `http` is a mapping with `url`, `body` and `reply`.")
        self.form = form = validate(Form, dict(given), "An assistant's `http`")
        # Variables are left as they are written, and a login or query is left out.
        self.name = re.sub(r"(?<=://)[^/]*@", "", re.split("[?#]", form.url)[0])
        self.name = self.name if re.match("https?:", self.name) else f"http:{self.name}"
        self.uses: set[str] = set()
        # What is named as a key, and what else could be one.
        self.keys: list[str] = []
        self.doubtful: list[str] = []
        self._variables: dict[str, str] = {}
        _each_text({"url": form.url, "headers": form.headers, "body": form.body}, self._note)
        self._check()

    def _note(self, text: str, path: str) -> str:
        in_body, is_secret = path.startswith("body"), bool(_SECRET.search(path.rpartition(".")[2]))
        for name, variable in _PLACE.findall(text):
            if name and name not in (allowed := _PLACEHOLDERS if in_body else _IDS):
                raise InputError(f"{self.name}, {path}: {unknown_name('placeholder', name, allowed)}")
            if name:
                self.uses.add(name)
            elif value := os.environ.get(variable, "").strip():
                self._variables[variable] = value
                (self.keys if is_secret or _SECRET.search(variable) else self.doubtful).append(value)
            else:
                raise InputError(f"{self.name}, {path}: the environment variable {variable} is not set.")
        if is_secret and not _PLACE.search(text):
            self.keys += text.split()[-1:]
        if path == "url":
            self.doubtful += re.findall(r"(?<==)[^&#{]+|(?<=:)[^/:@]+(?=@)", text)
        return text

    def _check(self) -> None:
        if not self.uses & {"message", "messages"}:
            raise InputError(
                f'{self.name}: the body needs "{{{{message}}}}" or "{{{{messages}}}}", in quotes.'
            )
        if "session" in self.uses and not self.form.session:
            raise InputError(
                f"{self.name}: {{{{session}}}} needs `session`, the path to the id in the server's answer. "
                "If the caller chooses the id, use {{conversation_id}}."
            )
        if self.form.session and "session" not in self.uses:
            raise InputError(f"{self.name}: `session` is read, but no {{{{session}}}} sends it back.")
        for name, value in self.headers(dict.fromkeys(_IDS, "")).items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name) or not value.isprintable():
                raise InputError(
                    f"{self.name}: the header {name!r} has a character that HTTP does not allow."
                )

    def fingerprint(self) -> str:
        """Changes with all that can change the replies, but not when a key is renewed."""

        def told(text: str, path: str) -> str:
            if _SECRET.search(path.rpartition(".")[2]) and not _PLACE.search(text):
                return ""
            return _PLACE.sub(lambda found: self._plain_value(found, path), text)

        return digest(_each_text(self.form.model_dump(), told), 12)

    def _plain_value(self, found: re.Match[str], path: str) -> str:
        is_key = _SECRET.search(f"{found['variable']} {path.rpartition('.')[2]}")
        return found[0] if is_key else self._variables.get(found["variable"], found[0])

    def url(self, values: Mapping[str, Any]) -> str:
        return self._text(self.form.url, values, lambda text: quote(text, safe=""))

    def headers(self, values: Mapping[str, Any]) -> dict[str, str]:
        filled = {name: self._text(value, values) for name, value in self.form.headers.items()}
        return {name: value for name, value in filled.items() if value}

    def body(self, values: Mapping[str, Any]) -> JsonValue:
        def filled(text: str, path: str) -> object:
            whole = _PLACE.fullmatch(text)
            return values[whole["name"]] if whole and whole["name"] else self._text(text, values)

        body: JsonValue = _each_text(self.form.body, filled)
        return body

    def _text(self, text: str, values: Mapping[str, Any], escape: Callable[[str], str] = str) -> str:
        def put(found: re.Match[str]) -> str:
            if found["variable"]:
                return self._variables[found["variable"]]
            if (value := values[found["name"]]) is None:
                return ""
            return escape(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

        return _PLACE.sub(put, text)


def _each_text(value: Any, change: Callable[[str, str], object], path: str = "") -> Any:
    """A JSON value with each text changed. `change` is also told where the text stands."""
    if isinstance(value, dict):
        return {key: _each_text(one, change, f"{path}.{key}".lstrip(".")) for key, one in value.items()}
    if isinstance(value, list):
        return [_each_text(one, change, path) for one in value]
    return change(value, path) if isinstance(value, str) else value
