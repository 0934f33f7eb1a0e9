"""Sample a reply, or weigh a fixed set of replies."""

from collections.abc import Sequence
from threading import Event

import numpy as np
from langchain_core.messages import AIMessage

from knowsim._models.local.engine import Engine
from knowsim._models.types import Message
from knowsim._util.errors import InputError

Tokens = tuple[int, ...]

_TOP_K = 40
_TOP_P = 0.9
_REPETITION_PENALTY = 1.1
_REPETITION_WINDOW = 64


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def _sample(logits: np.ndarray, said: list[int], temperature: float, random: np.random.Generator) -> int:
    recent = said[-_REPETITION_WINDOW:]
    logits[recent] *= np.where(logits[recent] > 0, 1 / _REPETITION_PENALTY, _REPETITION_PENALTY)
    if temperature == 0:
        return int(logits.argmax())
    top = np.argpartition(-logits, _TOP_K)[:_TOP_K]
    top = top[np.argsort(-logits[top])]
    chances = _softmax(logits[top] / temperature)
    chances[chances.cumsum() - chances >= _TOP_P] = 0
    return int(random.choice(top, p=chances / chances.sum()))


def generate(
    engine: Engine,
    cancelled: Event,
    messages: Sequence[Message],
    *,
    prefill: str,
    stop: Sequence[str],
    max_tokens: int,
    temperature: float,
    seed: int | None,
) -> AIMessage:
    # A space belongs to the token after it, so the model must be left to write a final one itself.
    start = prefill.removesuffix(" ")
    prompt = engine.tokenizer.encode(messages, start)
    engine.require_room(prompt)
    random = np.random.default_rng(None if seed is None else seed % 2**64)
    said: list[int] = []
    text, reason = "", "length"
    context = prompt[-1:]  # Some decoders drop the space that opens a text.
    skip = len(engine.tokenizer.decode(context))
    for _ in range(min(max_tokens, engine.context - len(prompt) + 1)):
        token = _sample(engine.logits(prompt + said, cancelled), said, temperature, random)
        if token in engine.end_tokens:
            reason = "stop"
            break
        said.append(token)
        text = engine.tokenizer.decode(context + said)[skip:]
        if cuts := [text.index(marker) for marker in stop if marker and marker in text]:
            text, reason = text[: min(cuts)], "stop"
            break
    return AIMessage(
        prefill + (text if start == prefill else text.removeprefix(" ")),
        response_metadata={"finish_reason": reason},
        usage_metadata={
            "input_tokens": len(prompt),
            "output_tokens": len(said),
            "total_tokens": len(prompt) + len(said),
        },
    )


def _stem(paths: list[Tokens]) -> Tokens:
    first, last = min(paths), max(paths)
    return next((first[:i] for i in range(len(first)) if first[i] != last[i]), first)


def weigh(
    engine: Engine, cancelled: Event, messages: Sequence[Message], options: Sequence[str], prefill: str
) -> tuple[list[float], int]:
    """Each option's chance if the reply must be one of them, and the prompt's length in tokens."""
    # Encoded whole, because a token may span the end of the prefill and the start of an option.
    paths = [tuple(engine.tokenizer.encode(messages, prefill + option)) for option in options]
    if len(set(paths)) < len(paths):
        raise InputError(f"The local model cannot tell some of these options apart: {list(options)}.")
    engine.require_room(max(paths, key=len))

    def split(group: list[Tokens]) -> dict[Tokens, float]:
        if len(group) == 1:
            return {group[0]: 1.0}
        stem = _stem(group)
        branches: dict[int | None, list[Tokens]] = {}
        for path in group:
            branches.setdefault(path[len(stem)] if len(path) > len(stem) else None, []).append(path)
        logits = engine.logits(stem, cancelled)
        # An option that ends here, like "1" beside "10", gets every token that continues no other.
        rest = np.logaddexp.reduce(np.delete(logits, [token for token in branches if token is not None]))
        shares = _softmax(np.array([rest if token is None else logits[token] for token in branches]))
        return {
            path: float(share) * chance
            for share, branch in zip(shares, branches.values(), strict=True)
            for path, chance in split(branch).items()
        }

    chances = split(paths)
    return [chances[path] for path in paths], len(_stem(paths))
