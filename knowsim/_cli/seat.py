"""The person's side of `knowsim play`: show what is new, and read a message."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from knowsim._cli.output import printable
from knowsim._suites.play import END, Prompt


class Terminal:
    def __init__(self, seat: str, stream: TextIO) -> None:
        self._seat, self._stream = seat, stream
        self._shown: list[Mapping[str, str]] = []
        self._part: Any = None
        self._greeted = False

    def ask(self, prompt: Prompt) -> str:
        if not self._greeted:
            self._greeted = True
            self._say(
                f"You are the {self._seat}. End a line with \\ to go on typing. Type {END} to finish and be "
                "scored.\nCtrl-C or Ctrl-D saves the conversation for later."
            )
        self.show(prompt["messages"])
        if (part := prompt.get("part")) != self._part:
            self._part = part
            self._show_part(prompt["part"])
        replied = any(message["role"] == "assistant" for message in prompt["messages"])
        while not (text := self._read()) or (text == END and not replied):
            if text:
                self._say("There is no reply to score yet.")
        if text != END:
            self._shown.append({"role": self._seat, "content": text})
        return text

    def show(self, messages: Sequence[Mapping[str, str]]) -> None:
        if len(messages) < len(self._shown) or any(
            old["role"] != self._seat and old["content"] != new["content"]
            for old, new in zip(self._shown, messages, strict=False)
        ):
            self._say("\nThe assistant lost its session and started again. Only what follows counts.")
            self._shown = []
        for message in messages[len(self._shown) :]:
            self._say(f"\n{message['role'].title()}: {message['content']}")
        self._shown = list(messages)

    def _show_part(self, part: dict[str, Any]) -> None:
        lines = [f"\nYour part. You want to know: {part['question']}"]
        lines += [f"  {concept}: {level.replace('_', ' ')}" for concept, level in part["knows"].items()]
        lines += [f"  You believe: {belief}" for belief in part["beliefs"]]
        self._say("\n".join(lines))

    def _read(self) -> str:
        lines: list[str] = []
        self._say("\nYou: ", end="")
        while line := sys.stdin.readline():
            line = line.rstrip("\r\n").lstrip("\ufeff")
            if not sys.stdin.isatty():
                self._say(line)
            lines.append(line.removesuffix("\\"))
            if not line.endswith("\\"):
                break
        if not lines:
            raise EOFError
        return "\n".join(lines).strip()

    def _say(self, text: str, end: str = "\n") -> None:
        print(printable(text), end=end, file=self._stream, flush=True)
