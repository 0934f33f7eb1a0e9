"""Run a converted model: tokens in, scores for the next token out."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np

from knowsim._models.local.prefix_cache import KV_TYPE, PrefixCache, Slot
from knowsim._models.local.text import ChatTokenizer
from knowsim._models.types import ModelError
from knowsim._util.errors import InputError

_CACHE_BYTES = 1536 * 2**20
_CHUNK_TOKENS = 256


def open_session(path: Path, most_threads: int = 8) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when onnxruntime starts.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Errors arrive as exceptions.
    options.enable_mem_pattern = False
    # Setting a count also stops onnxruntime from pinning threads to cores that may be busy or not ours.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    options.intra_op_num_threads = min(cores or 1, most_threads)
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _activation_bits(folder: Path) -> int:
    """x86 without VNNI adds pairs of 8-bit products in 16 bits, which overflows unless one side has 7."""
    probe = open_session(folder / "probe.onnx")
    totals = [probe.run(None, {"x": np.full((rows, 128), 255, np.uint8)})[0] for rows in (1, 32)]
    return 8 if all((total == 128 * 255 * 127).all() for total in totals) else 7


class Engine:
    """Not thread-safe: `LocalChat` calls it from one thread."""

    def __init__(self, folder: Path, activation_bits: int | None = None) -> None:
        try:
            settings = json.loads((folder / "model.json").read_text(encoding="utf-8"))
            self.tokenizer = ChatTokenizer(folder / "tokenizer.json", settings["chat"])
            zero = 2 ** ((activation_bits or _activation_bits(folder)) - 1)
            self._session = open_session(folder / "model.onnx")
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise InputError(
                f"Cannot load the converted model in {folder}: {error}. Delete that folder and try again."
            ) from error
        self._precision = {"levels": np.array(zero - 1, np.float32), "zero": np.array(zero, np.uint8)}
        self._logits_name = self._session.get_outputs()[0].name
        config = settings["config"]
        shape = config["num_hidden_layers"], config["num_key_value_heads"], config["head_dim"]
        self.cache = PrefixCache(*shape, max_bytes=_CACHE_BYTES)
        self.context: int = min(config["max_position_embeddings"], self.cache.max_tokens)
        ends = config.get("eos_token_id")
        self.end_tokens = {*self.tokenizer.controls.values(), *(ends if isinstance(ends, list) else [ends])}
        self.tokens_computed = 0

    def require_room(self, tokens: Sequence[int]) -> None:
        if len(tokens) > self.context:
            message = f"The prompt has {len(tokens):,} tokens, and the local model holds {self.context:,}."
            raise ModelError("context_overflow", message)

    def logits(self, tokens: Sequence[int], cancelled: Event) -> np.ndarray:
        self.require_room(tokens)
        wanted = np.array(tokens, np.int64)
        slot = self.cache.slot_for(wanted)
        while len(slot.tokens) < len(wanted):
            if cancelled.is_set():
                raise CancelledError
            logits = self._extend(slot, wanted[: len(slot.tokens) + _CHUNK_TOKENS])
        if not np.isfinite(logits).all():
            raise ModelError("unavailable", "The local model produced scores that are not numbers.")
        return logits

    def _extend(self, slot: Slot, tokens: np.ndarray) -> np.ndarray:
        new = tokens[None, len(slot.tokens) :]
        binding = self._session.io_binding()
        inputs = {"tokens": new, "length": np.array([len(tokens)], np.int32), **self._precision}
        for name, value in inputs.items():
            binding.bind_cpu_input(name, value)
        binding.bind_output(self._logits_name)
        for index, buffer in enumerate(slot.buffers):  # One buffer for both, so attention appends in place.
            place = "cpu", 0, KV_TYPE.type, buffer.shape, buffer.ctypes.data
            binding.bind_input(f"past_{index}", *place)
            binding.bind_output(f"present_{index}", *place)
        self._session.run_with_iobinding(binding)
        slot.tokens = tokens
        self.tokens_computed += new.size
        return binding.get_outputs()[0].numpy().ravel().astype(np.float64)
