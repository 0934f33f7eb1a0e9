"""The engine's libraries, which some machines lack and some packages hold back to older versions."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from knowsim._util.errors import InputError

_OLDEST_ONNXRUNTIME = (1, 32)


@cache
def require_onnxruntime() -> None:
    try:
        if tuple(map(int, version("onnxruntime").split(".")[:2])) >= _OLDEST_ONNXRUNTIME:
            return
    except PackageNotFoundError:
        pass
    oldest = ".".join(map(str, _OLDEST_ONNXRUNTIME))
    raise InputError(
        f"The model `local` needs onnxruntime {oldest} or later: pip install 'onnxruntime>={oldest}' onnx. "
        "It has no build for Intel Macs or older Linux. There, name a model for each role, as in "
        "--user openai:NAME, or serve one with Ollama or llama.cpp and give it as NAME@URL."
    )


class Tokenizer:
    """One face for tokenizers before and after 1.0. Cohere's SDK allows only the older."""

    def __init__(self, path: Path, *, controls_as_text: bool = False) -> None:
        import tokenizers

        loaded: Any = tokenizers.Tokenizer.from_file(str(path))
        if hasattr(loaded, "compile"):
            self._loaded = loaded.compile()
            added = self._loaded.added_tokens
            self._options: dict[str, object] = {
                "padding": None,
                "truncation": None,
                "encode_special_tokens": controls_as_text,
            }
        else:
            loaded.no_padding()
            loaded.no_truncation()
            loaded.encode_special_tokens = controls_as_text
            self._loaded, added, self._options = loaded, loaded.get_added_tokens_decoder(), {}
        self._add_controls = not controls_as_text
        self.controls: dict[str, int] = {one.content: index for index, one in added.items() if one.special}

    def encode(self, text: str) -> list[int]:
        text = text.encode("utf-8", "replace").decode("utf-8")  # Lone surrogates are not text.
        return list(self._loaded.encode(text, add_special_tokens=self._add_controls, **self._options).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return self._loaded.decode(tokens)
