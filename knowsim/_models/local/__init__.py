"""The embedded engine: a small Llama-style chat model on onnxruntime, with 8-bit weights."""

from knowsim._models.local.chat import DEFAULT_MODEL, Choice, LocalChat

__all__ = ["DEFAULT_MODEL", "Choice", "LocalChat"]
