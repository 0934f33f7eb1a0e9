"""A role's model, as a flag, a config file or Python code gives it."""

import inspect
import re
from collections.abc import Mapping
from typing import Any

from knowsim._models import Model, load_model
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.hashing import digest
from knowsim._util.plugins import source_hash

_SETTINGS = tuple(inspect.signature(load_model).parameters)[1:]
_SECRET_NAME = re.compile(r"(key|secret|password|authorization|token|credentials?)$", re.IGNORECASE)


def load_role(given: Any) -> Model:
    """From what `load_model` takes, or a mapping of `model` and any `url`, or `http`, with its settings."""
    if not isinstance(given, Mapping):
        return load_model(given)
    settings = dict(given)
    spec, url = settings.pop("model", None), settings.pop("url", None)
    if "http" in settings:
        if spec is not None or url is not None:
            raise InputError("Give `http`, with its `url` inside it, or a `model`, but not both.")
        spec = {"http": settings.pop("http")}
    for name in settings:
        if name not in _SETTINGS:
            raise unknown_name("model setting", str(name), ["model", "url", "http", *_SETTINGS])
    if spec is None:
        raise InputError("A model's settings need `model`: its spec, or its name at `url`.")
    return load_model(f"{spec}@{url}" if url else spec, **settings)


def without_secrets(params: Any) -> Any:
    if not isinstance(params, Mapping):
        return params
    return {
        name: "***" if _SECRET_NAME.search(str(name)) and isinstance(value, str) else without_secrets(value)
        for name, value in params.items()
    }


def _code_hash(target: Any) -> str | None:
    """Notices a function that was edited in a notebook. A cluster's worker may not have its source."""
    if not inspect.iscode(code := getattr(target, "__code__", target)):
        return None
    constants = [
        repr(one) if isinstance(one, str | int | float) else _code_hash(one) for one in code.co_consts
    ]
    return digest([code.co_code.hex(), code.co_names, constants])


def describe_model(model: Model) -> dict[str, Any]:
    """What a run records about a model: all that can change its answers, and no secret."""
    found = {
        "model": model.name,
        "temperature": model.temperature,
        "max_tokens": model.max_tokens,
        "params": without_secrets(model._params) or None,
        "query_hash": model._backend.query_hash or None,
        "source": source_hash(model.name) or _code_hash(getattr(model._backend, "target", None)),
    }
    return {name: value for name, value in found.items() if value is not None}
