"""A small English encoder that gives each word piece of a sentence a vector in its context."""

import json
import logging
import os
import shutil
import tempfile
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from knowsim._models.local.engine import open_session
from knowsim._models.local.runtime import Tokenizer
from knowsim._models.local.source import Source
from knowsim._models.local.store import cache_root
from knowsim._util.errors import InputError
from knowsim._util.text import content_words

_log = logging.getLogger("knowsim")

ENCODER = "Xenova/all-MiniLM-L6-v2"
_MOST_TOKENS = 256


class Encoder:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        self._session = open_session(weights, most_threads=1)
        self._tokenizer = Tokenizer(tokenizer)
        pieces = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        self._meaningful = {
            index for piece, index in pieces.items() if piece.lstrip("#").isalnum() and _counts(piece)
        }
        self.encode = lru_cache(maxsize=1024)(self._encode)

    def _encode(self, sentence: str) -> tuple[list[int], np.ndarray]:
        """The ids of the pieces that are not common words or marks, and a vector of length 1 for each."""
        ids = self._tokenizer.encode(sentence)[:_MOST_TOKENS]
        row = np.array([ids], np.int64)
        inputs = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        kept = [place for place, index in enumerate(ids) if index in self._meaningful]
        vectors = self._session.run(None, inputs)[0][0][kept]
        return [ids[place] for place in kept], vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _counts(piece: str) -> bool:
    return piece.startswith("##") or bool(content_words(piece))


def _kept_copy(name: str) -> Path:
    path = cache_root() / "encoder" / Path(name).name
    if not path.is_file():
        downloaded = Source(ENCODER).file(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            os.replace(shutil.copyfile(downloaded, Path(folder, path.name)), path)
    return path


@cache
def load_encoder() -> Encoder | None:
    """None, with one warning, on a machine that has its chat model but cannot fetch this one."""
    try:
        files = _kept_copy("onnx/model_quantized.onnx"), _kept_copy("tokenizer.json")
    except (InputError, OSError) as error:
        _log.warning("%s The embedded analyst falls back on shared words, which is less accurate.", error)
        return None
    try:
        return Encoder(*files)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise InputError(
            f"Cannot load the encoder in {files[0].parent}: {error}. Delete that folder and try again."
        ) from error
