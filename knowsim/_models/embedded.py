"""The local engine as a model. Its models are too small to write JSON, so code writes the punctuation."""

import json
import re
from typing import Any

from knowsim._models.backend import Attempt, Backend, Completion, Request
from knowsim._models.faults import Fault, classify
from knowsim._models.messages import with_note
from knowsim._models.replies import read_output
from knowsim._models.schemas import Node, Schema, whole_numbers
from knowsim._models.targets import in_thread
from knowsim._models.types import ModelError
from knowsim._util.errors import InputError, RunStopped
from knowsim._util.prompts import render


class Embedded(Backend):
    embedded = True
    remote = False

    def __init__(self, name: str, chat: Any) -> None:
        super().__init__(name)
        self.chat = chat

    def own_settings(self) -> tuple[Any, Any]:
        given = self.chat.model_dump(include={"temperature", "max_tokens"}, exclude_unset=True)
        return given.get("temperature"), given.get("max_tokens")

    async def prepare(self) -> None:
        await in_thread(self.chat.prepare)

    async def complete(self, request: Request, attempt: Attempt) -> Completion:
        try:
            if request.options:
                choice = await self.chat.achoose(request.messages, list(request.options), request.prefill)
                shares = [float(share) for share in choice.probabilities]
                return Completion(json.dumps(shares), "stop", choice.input_tokens, 0)
            if request.schema:
                return await self._fill(request, request.schema, attempt.seed)
            return await self._generate(request, attempt.seed)
        except (InputError, RunStopped):
            raise
        except ModelError as error:
            raise Fault(error.kind, error.message) from error
        except Exception as error:
            raise Fault(classify(400, str(error)).kind, f"{type(error).__name__}: {error}") from error

    async def _generate(self, request: Request, seed: int | None) -> Completion:
        settings = {"max_tokens": request.max_tokens, "temperature": request.temperature, "seed": seed}
        given = {name: value for name, value in settings.items() if value is not None}
        stop = list(request.stop) or None
        return read_output(
            await self.chat.ainvoke(request.messages, stop=stop, prefill=request.prefill, **given)
        )

    async def _fill(self, request: Request, schema: Schema, seed: int | None) -> Completion:
        nodes = {name: schema.resolve(node) for name, node in schema.fields.items()}
        if not nodes or not all(_choices(node) or node.get("type") in _WRITTEN for node in nodes.values()):
            messages = with_note(request.messages, schema.instruction)
            return await self._generate(Request(messages, request.temperature, request.max_tokens), seed)
        lines = [_describe(name, {**node, **schema.fields[name]}) for name, node in nodes.items()]
        messages = with_note(request.messages, render("models/fields", fields="\n".join(lines)))
        values: dict[str, Any] = {}
        result, read, written = Completion(""), 0, 0
        for name, node in nodes.items():
            lead = json.dumps({**values, name: 0}, ensure_ascii=False).removesuffix(" 0}")
            if choices := _choices(node):
                # The closing mark keeps "1" from also winning the probability of "10".
                mark = "}" if len(values) == len(nodes) - 1 else ","
                options = [f" {json.dumps(choice, ensure_ascii=False)}" for choice in choices]
                if any(a != b and a.startswith(b) for a in options for b in options):
                    options = [option + mark for option in options]
                scored = await self.chat.achoose(messages, options, lead)
                values[name] = max(zip(choices, scored.probabilities, strict=True), key=lambda p: p[1])[0]
                read += scored.input_tokens
                continue
            opening, stop = _WRITTEN[node["type"]]
            part = await self._generate(
                Request(messages, request.temperature, request.max_tokens, None, lead + opening, stop), seed
            )
            read, written = read + (part.input_tokens or 0), written + (part.output_tokens or 0)
            values[name] = part.text.removeprefix(lead + opening).strip()
            if part.ending == "length":
                sentences = re.match(r".*[.!?](?=\s|$)", values[name], re.DOTALL)
                if not sentences:
                    result.ending = "length"
                    break
                values[name] = sentences[0]
                result.notes.append("ended a text field at its last whole sentence")
        result.text, result.input_tokens, result.output_tokens = json.dumps(values), read, written
        return result


# For each type that is generated: the text that opens a value, and the texts that end it.
_WRITTEN = {
    "string": (' "', ('",', '"}', '"\n', '" }', "\n")),
    "integer": ("", (",", "}", "\n")),
    "number": ("", (",", "}", "\n")),
}


def _choices(node: Node) -> list[Any]:
    if "const" in node:
        return [node["const"]]
    return [True, False] if node.get("type") == "boolean" else node.get("enum") or whole_numbers(node)


def _describe(name: str, node: Node) -> str:
    choices = [json.dumps(choice, ensure_ascii=False) for choice in _choices(node)]
    if "enum" not in node and node.get("type") == "integer" and choices:
        kind = f"a whole number from {choices[0]} to {choices[-1]}"
    else:
        kind = " or ".join(choices) or ("text" if node["type"] == "string" else "a number")
    return f"- {name} ({kind}) {node.get('description', '')}".rstrip()
