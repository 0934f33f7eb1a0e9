"""Notice a server that cuts prompts without saying so, from how its token counts grow.

Tokenizers differ too much for a low count to prove anything. So a suspect prompt is sent once more with
padding, and it was cut if the count does not grow with it. Sizes are in UTF-8 bytes, which suits any script.
"""

import re

from knowsim._models.types import Message

ADVICE = (
    "Raise the server's context size: num_ctx or OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for "
    "llama.cpp, --max-model-len for vLLM, or the context length in LM Studio."
)

# One token a word in every tokenizer.
_PAD_TOKENS = 128
_PAD = " the" * _PAD_TOKENS
_USUAL_TOKENS_PER_BYTE = 0.25
_TOLERANCE = 0.93
_ONE_BYTE = 2
# No context is this small, so such a count is more likely made up than cut.
_SMALLEST_CONTEXT = 256


def size_of(messages: list[Message]) -> tuple[int, int]:
    """Characters and bytes."""
    text = "".join(message["content"] for message in messages)
    return len(text), len(text) if text.isascii() else len(text.encode("utf-8", "replace"))


def padded(messages: list[Message]) -> tuple[list[Message], int]:
    """The messages with padding where servers cut, and the least that the count should grow."""
    places = range(len(messages))
    oldest = next((place for place in places if messages[place]["role"] != "system"), 0)
    chosen = {oldest, max(places, key=lambda place: len(messages[place]["content"]))}
    longer = [
        Message(role=message["role"], content=message["content"] + _PAD * (place in chosen))
        for place, message in enumerate(messages)
    ]
    return longer, round(0.6 * _PAD_TOKENS * len(chosen))


class PromptCounts:
    """What one model's counts have been like."""

    def __init__(self) -> None:
        # Tokens a byte in whole prompts, by the width of their script.
        self._densities: dict[int, float] = {}
        # The highest count, and the size of its prompt.
        self._peak = (0, 0)
        self._varies = False
        # A count that the server is known to reach, and the smallest size that it is known to cut.
        self._room, self._cut_size = 0, float("inf")

    def suspects(self, messages: list[Message], characters: int, size: int, count: int) -> bool:
        if count < _SMALLEST_CONTEXT or not size:
            return False
        peak, peak_size = self._peak
        self._varies |= 0 < peak != count
        if count > peak:
            self._peak = count, size
        width = _width(characters, size)
        expected = size * self._densities.get(width, _USUAL_TOKENS_PER_BYTE)
        sparse = count < _TOLERANCE * expected
        if sparse and width == _ONE_BYTE and width not in self._densities:
            # Long words are cheap by the byte, but each word or mark takes a token.
            sparse = count < sum(len(re.findall(r"\w{1,12}|\S", one["content"])) for one in messages)
        # Context sizes are powers of two, less a few tokens that the server keeps for itself.
        at_a_limit = count > 500 and (1 << (count - 1).bit_length()) - count <= 8
        if count > size or ((count <= 1000 or count > size / 3) and not (self._varies or at_a_limit)):
            return False  # Some gateways report one made-up count for everything.
        stalled = abs(count - peak) <= 0.01 * peak and abs(size - peak_size) > 0.03 * size
        # Dense text may be cut and still not look sparse.
        is_round = at_a_limit or count % 500 == 0 or count % 512 == 0
        is_known = width == _ONE_BYTE or width in self._densities
        capped = is_round and count >= 2000 and not (is_known and abs(count / expected - 1) <= 0.003)
        full = count > self._room and (stalled or capped or size > self._cut_size / 2)
        if sparse or full or size >= self._cut_size:
            return True
        self._densities.setdefault(width, count / size)
        return False

    def was_whole(self, characters: int, size: int, count: int) -> None:
        width = _width(characters, size)
        self._densities[width] = min(count / size, self._densities.get(width, 1.0))
        self._room = max(self._room, count + _PAD_TOKENS)

    def was_cut(self, size: int) -> None:
        self._cut_size = min(self._cut_size, size)


def _width(characters: int, size: int) -> int:
    """Bytes a character, in halves."""
    return round(2 * size / characters)
