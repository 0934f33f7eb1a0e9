"""Turn a spec or a Python object into a Model."""

import json
import math
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from knowsim._models.attempts import DEFAULT_ATTEMPTS
from knowsim._models.backend import Backend
from knowsim._models.chat_target import ChatTarget
from knowsim._models.embedded import Embedded
from knowsim._models.endpoint import Endpoint, openai_url
from knowsim._models.faults import redact
from knowsim._models.graph_target import GraphTarget
from knowsim._models.model import Model
from knowsim._models.providers import PROVIDERS, provider_chat, read_key
from knowsim._models.service import Service
from knowsim._models.targets import FunctionTarget, RunnableTarget, ScriptTarget
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest
from knowsim._util.plugins import load_object

_FORMS = "NAME@http://HOST:PORT/v1, openai:NAME (or another provider), local, local:HUB_ID or file.py:name"
_NO_PARAMS = "params go only with an endpoint or a provider, such as NAME@URL or openai:NAME."
_OURS = (
    "model",
    "messages",
    "stream",
    "response_format",
    "temperature",
    "max_tokens",
    "max_completion_tokens",
)


def load_model(
    spec: Any,
    *,
    temperature: float | None = None,
    max_tokens: int | None = None,
    key_env: str | None = None,
    timeout: float = 120,
    attempts: int = DEFAULT_ATTEMPTS,
    max_concurrency: int | None = None,
    requests_per_minute: float | None = None,
    price: Sequence[float] | None = None,
    params: Mapping[str, Any] | None = None,
) -> Model:
    """A checked model from a spec, function, chat model, Runnable or compiled graph.

    `key_env` names the variable that holds the key. `price` is US dollars per million input and output
    tokens. `params` go with every request to an endpoint, or to a provider's constructor.
    """
    _check_number("temperature", temperature, zero=True)
    _check_number("timeout", timeout)
    _check_number("requests_per_minute", requests_per_minute)
    _check_number("max_tokens", max_tokens, whole=True)
    _check_number("attempts", attempts, whole=True)
    _check_number("max_concurrency", max_concurrency, whole=True)
    if timeout is None or attempts is None:
        raise InputError("timeout and attempts must be numbers above 0, not None.")
    extra = _checked_params(params)
    if isinstance(spec, str):
        backend = _from_spec(spec.strip(), key_env, timeout, extra)
    elif isinstance(spec, Mapping) and list(spec) == ["http"]:
        if extra or key_env or max_tokens or temperature is not None:
            raise InputError(
                "An `http` assistant takes keys and sampling settings in its `headers` or `body`."
            )
        backend = Service(spec["http"], timeout)
    elif extra:
        raise InputError(_NO_PARAMS)
    else:
        backend = spec if isinstance(spec, Model) else _from_object(spec, None, timeout)
    if isinstance(backend, Model):
        backend._backend.limiter.restrict(backend._backend, max_concurrency, requests_per_minute)
        changes = {"temperature": temperature, "max_tokens": max_tokens, "_price": _checked_price(price)}
        given: dict[str, Any] = {name: value for name, value in changes.items() if value is not None}
        return replace(backend, **given) if given else backend
    backend.limiter.restrict(backend, max_concurrency, requests_per_minute)
    limits = {"max_concurrency": max_concurrency, "requests_per_minute": requests_per_minute}
    backend.remake = partial(_backend_of, spec, key_env=key_env, timeout=timeout, params=extra, **limits)
    model = Model(backend, temperature, max_tokens, attempts, _checked_price(price), extra)
    own_temperature, own_limit = backend.own_settings()
    return model.with_defaults(temperature=own_temperature, max_tokens=own_limit)


def _backend_of(spec: Any, **settings: Any) -> Backend:
    return load_model(spec, **settings)._backend


def _from_spec(spec: str, key_env: str | None, timeout: float, params: Mapping[str, Any]) -> Backend | Model:
    prefix, _, rest = spec.partition(":")
    if re.match(r"@?https?://", spec, re.IGNORECASE):
        raise InputError("A URL needs the model's name before it: NAME@http://HOST:PORT/v1.")
    if found := re.fullmatch(r"(.+?)@(https?://.*)", spec, re.IGNORECASE | re.DOTALL):
        key = read_key(key_env, found[1]) if key_env else None
        return Endpoint(found[1], found[2], key=key, timeout=timeout, params=params, openai=False)
    if prefix == "control":
        raise InputError(f"{spec} is a scripted assistant: it can be tested, but cannot play another role.")
    if params and prefix != "openai" and prefix not in PROVIDERS:
        raise InputError(_NO_PARAMS)
    if spec == "local" or (prefix == "local" and rest):
        from knowsim._models.local import DEFAULT_MODEL, LocalChat

        return Embedded(f"local:{rest or DEFAULT_MODEL}", LocalChat(model=rest or DEFAULT_MODEL))
    if prefix == "openai" and rest:
        key = read_key(key_env or "OPENAI_API_KEY", spec)
        return Endpoint(rest, openai_url(), key=key, timeout=timeout, params=params, openai=True)
    if prefix in PROVIDERS and rest:
        backend = ChatTarget(spec, provider_chat(prefix, rest, key_env, params), timeout)
        backend.listing = (rest, PROVIDERS[prefix].listed_as) if PROVIDERS[prefix].listed_as else None
        backend.secrets += (read_key(key_env, spec),) if key_env else ()
        return backend
    near = get_close_matches(prefix.lower(), ["local", "openai", *PROVIDERS], n=1, cutoff=0.75)
    hint = f" Did you mean {near[0]!r}?" if near and near[0] != prefix else ""
    source, _, name = spec.rpartition(":")
    if source and name.isidentifier() and ("@" not in source or source.endswith(".py")):
        try:
            target = load_object(spec)
            return target if isinstance(target, Model) else _from_object(target, spec, timeout)
        except InputError as error:
            raise InputError(f"{error}{hint}") from error.__cause__
    shown = redact(re.sub(r"@.*", "@…", spec))
    raise InputError(f"{shown!r} is not a model spec.{hint} Use {_FORMS}.")


def _from_object(target: Any, name: str | None, timeout: float) -> Backend:
    if _is_instance(target, "knowsim._models.local", "LocalChat"):
        return Embedded(name or f"local:{target.model}", target)
    kind = type(target).__name__
    if _is_instance(target, "langchain_core.language_models.chat_models", "BaseChatModel"):
        return ChatTarget(name, target, timeout)
    if isinstance(target, list | tuple):
        if not target or not all(isinstance(reply, str) for reply in target):
            raise InputError(f"{name or 'A script'} must be a list of one or more texts.")
        return ScriptTarget(name or f"script:{digest(target, 8)}", tuple(target), timeout)
    name = name or getattr(target, "__name__", None) or _own_name(target) or kind
    if _is_instance(target, "langgraph.pregel", "Pregel"):
        return GraphTarget(name, target, timeout)
    if _is_instance(target, "langgraph.graph", "StateGraph"):
        raise InputError(f"{name}: the graph must be compiled first, with .compile().")
    if isinstance(target, type):
        raise InputError(f"{name} is a class; give an instance of it.")
    if hasattr(target, "ainvoke"):
        return RunnableTarget(name, target, timeout)
    if callable(target):
        return FunctionTarget(name, target, timeout)
    raise InputError(
        f"{name}: expected a spec, function, chat model, Runnable or compiled graph, not {kind}."
    )


def _own_name(target: Any) -> str | None:
    name = getattr(target, "name", None) or getattr(getattr(target, "func", None), "__name__", None)
    return name if isinstance(name, str) else None


def _is_instance(target: Any, module: str, name: str) -> bool:
    """isinstance without the import: a module that is not loaded has no instances."""
    return module in sys.modules and isinstance(target, getattr(sys.modules[module], name, ()))


def _check_number(name: str, value: Any, *, whole: bool = False, zero: bool = False) -> None:
    if value is None:
        return
    is_number = isinstance(value, int if whole else int | float) and not isinstance(value, bool)
    if not (is_number and math.isfinite(value) and (value > 0 or (zero and value == 0))):
        wanted = f"a {'whole ' if whole else ''}number {'of 0 or more' if zero else 'above 0'}"
        raise InputError(f"{name} must be {wanted}, not {value!r}.")


def _checked_price(price: Any) -> tuple[float, float] | None:
    if price is None:
        return None
    if not isinstance(price, list | tuple) or len(price) != 2 or None in price:
        raise InputError("price must be two numbers: US dollars per million input and output tokens.")
    for rate in price:
        _check_number("price", rate, zero=True)
    return price[0], price[1]


def _checked_params(params: Any) -> Mapping[str, Any]:
    try:
        copied: Mapping[str, Any] = json.loads(json.dumps(dict(params or {})))
    except (TypeError, ValueError):
        raise InputError("params must map names to JSON values.") from None
    if taken := [name for name in copied if name in _OURS]:
        raise InputError(f"params cannot set {taken[0]!r}: it has its own setting, or is set for each call.")
    return copied
