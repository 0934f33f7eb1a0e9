"""Turn messages into tokens, so that only the chat template can produce a control token."""

import re
import uuid
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from knowsim._models.local.runtime import Tokenizer
from knowsim._models.types import Message
from knowsim._util.errors import InputError

# Marks the text that training learns from, and is not part of Jinja.
_TRAINING_TAG = re.compile(r"(\{%-?)\s*(end)?generation\s*(-?%\})")
# Fixed, so that a seed gives the same reply tomorrow.
_TODAY = date(2025, 7, 1)


def _always(tag: re.Match[str]) -> str:
    return f"{tag[1]} {'endif' if tag[2] else 'if true'} {tag[3]}"


def _raise(message: str) -> NoReturn:
    raise TemplateError(message)


class ChatTokenizer:
    def __init__(self, path: Path, chat: dict[str, Any]) -> None:
        self._tokenizer = Tokenizer(path, controls_as_text=True)
        self.controls = self._tokenizer.controls
        names = "|".join(map(re.escape, sorted(self.controls, key=len, reverse=True))) or "(?!)"
        self._control = re.compile(f"({names})")
        self._control_start = re.compile(f"(?={names}).", re.DOTALL)
        # Breaks up control strings in users' text while the template runs; it never reaches the model.
        self._wedge = uuid.uuid4().hex
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        settings = {"raise_exception": _raise, "strftime_now": _TODAY.strftime, "enable_thinking": False}
        self._template = environment.from_string(
            _TRAINING_TAG.sub(_always, chat["template"]), chat | settings
        )

    def encode(self, messages: Sequence[Message], reply_start: str = "") -> list[int]:
        guarded = [{"role": self._guard(m["role"]), "content": self._guard(m["content"])} for m in messages]
        try:
            text = self._template.render(messages=guarded, add_generation_prompt=True)
        except TemplateError as error:
            raise InputError(f"The local model's chat template rejects these messages: {error}") from error
        tokens = []
        for place, piece in enumerate(self._control.split(text + self._guard(reply_start))):
            if place % 2:
                tokens.append(self.controls[piece])
            elif piece:
                tokens.extend(self._tokenizer.encode(piece.replace(self._wedge, "")))
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        return self._tokenizer.decode(tokens)

    def _guard(self, text: str) -> str:
        return self._control_start.sub(rf"\g<0>{self._wedge}", text)
