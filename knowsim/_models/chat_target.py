"""A LangChain chat model, called through its own client, callbacks and cache."""

import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode, urlsplit

from pydantic import SecretStr

from knowsim._models.backend import Attempt
from knowsim._models.dialect import JSON_MODE, NEW_LIMIT, OLD_LIMIT, RESPONSES_API, Shaped
from knowsim._models.endpoint import openai_url
from knowsim._models.faults import mapping
from knowsim._models.limits import Limiter, limiter_for
from knowsim._models.providers import PROVIDERS
from knowsim._models.responses_api import text_format
from knowsim._models.targets import Target, in_thread
from knowsim._models.truncation import size_of
from knowsim._models.types import Message
from knowsim._util.hashing import digest

_ABSTRACT = ("BaseChatModel", "SimpleChatModel")
_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")
_PLACE = re.compile(r"(api_base|api_url|endpoint|endpoint_url|region_name)$")
_TRIAL_SCHEMA = {
    "title": "Trial",
    "type": "object",
    "properties": {"text": {"type": "string"}},
    "required": ["text"],
}
_SMALLEST_OLLAMA_CONTEXT = 8192


class ChatTarget(Target):
    remote = True

    def __init__(self, name: str | None, target: Any, timeout: float) -> None:
        served = getattr(target, "model_name", None) or getattr(target, "model", None)
        url, query = _address(target)
        own_name = type(target).__name__ + (f":{served}" if isinstance(served, str) else "")
        super().__init__(
            name or own_name + (f"@{url}" if url else ""), target, timeout, _limiter(target, url)
        )
        self.query_hash = query and digest(query, 12)
        lineage = [base for base in type(target).__mro__ if base.__name__ not in _ABSTRACT]
        self._kinds = {base.__name__ for base in lineage}
        self._is_async = any("_agenerate" in vars(base) for base in lineage)
        self.speaks_openai = "BaseChatOpenAI" in self._kinds
        self.secrets = tuple(v.get_secret_value() for v in vars(target).values() if isinstance(v, SecretStr))
        self.secrets = tuple(secret for secret in self.secrets if len(secret) >= 8)  # Not "none" or "x".
        if isinstance(served, str) and (url or type(target).__name__ == "ChatOpenAI"):
            self.listing = (served, url or "openai")
        self.longest_reply = mapping(getattr(target, "profile", None)).get("max_output_tokens")
        fields = type(target).model_fields
        names = {"temperature": "temperature", NEW_LIMIT: next((n for n in _LIMIT_FIELDS if n in fields), "")}
        self._fields = {param: field for param, field in names.items() if field in fields}
        self._variants: dict[tuple[Any, ...], Any] = {}
        self._formats: dict[str, Mapping[str, Any]] = {}
        self._context = _SMALLEST_OLLAMA_CONTEXT
        self._find_formats()
        if self._drops_temperature():
            self.quirks |= {"temperature"}

    def own_settings(self) -> tuple[Any, Any]:
        fields = (self._fields.get("temperature", ""), self._fields.get(NEW_LIMIT, ""))
        given = self.target.model_fields_set
        temperature, limit = (getattr(self.target, field) if field in given else None for field in fields)
        return temperature, limit

    async def call(self, messages: list[Message], sent: Shaped, attempt: Attempt) -> Any:
        chat, config = self._configured(sent), {"configurable": {"thread_id": attempt.conversation_id}}
        options = {"stop": sent.params.get("stop"), **self._options(chat, sent.params)}
        prompt = _with_cache_marks(messages) if "ChatAnthropic" in self._kinds else messages
        if not self._is_async:
            return await in_thread(partial(chat.invoke, prompt, config, **options))
        return await chat.ainvoke(prompt, config, **options)

    def _options(self, chat: Any, params: Mapping[str, Any]) -> Mapping[str, Any]:
        form = params.get("response_format")
        if self.speaks_openai:
            # As extra_body these reach the server untouched, and the reply comes back unparsed.
            raw = {name: params[name] for name in ("response_format", OLD_LIMIT) if name in params}
            if chat._use_responses_api({}):
                raw = {"text": text_format(form)} if form else {}
            return {"extra_body": {**(chat.extra_body or {}), **raw}} if raw else {}
        options = dict(self._native(form)) if form else {}
        # These two SDKs retry on their own unless each request says not to.
        if "ChatOpenRouter" in self._kinds and not chat.max_retries:
            options["retries"] = None
        if "ChatCohere" in self._kinds:
            options |= {"request_options": {"max_retries": 0}, "max_tokens": params.get(NEW_LIMIT)}
        return options

    def _configured(self, sent: Shaped) -> Any:
        """A copy with these settings. One that the user set and `params` lacks was rejected by the server."""
        given, params = self.target.model_fields_set, dict(sent.params)
        if OLD_LIMIT in params and not self.speaks_openai:
            params[NEW_LIMIT] = params[OLD_LIMIT]
        update = {
            field: params.get(param)
            for param, field in self._fields.items()
            if (param in params or field in given) and params.get(param) != getattr(self.target, field)
        }
        if RESPONSES_API in sent.quirks and self.speaks_openai:
            update["use_responses_api"] = True
        if "ChatOllama" in self._kinds and self.target.num_ctx is None:
            # It only grows, and by doubling, because Ollama loads the model again at each change.
            while self._context < size_of(sent.messages)[1] / 3 + max(params.get(NEW_LIMIT, 0), 2048):
                self._context *= 2
            update["num_ctx"] = self._context
        key = tuple(update.items())
        if key not in self._variants:
            self._variants[key] = self.target.model_copy(update=update) if update else self.target
        return self._variants[key]

    def _find_formats(self) -> None:
        if self.speaks_openai:
            self.formats = True
            return
        by_schema, by_mode = (self._bound(_TRIAL_SCHEMA, method) for method in ("json_schema", "json_mode"))
        self.formats = bool(by_schema)
        if not by_mode or by_mode == by_schema:
            self.quirks |= {JSON_MODE}

    def _native(self, form: Mapping[str, Any]) -> Mapping[str, Any]:
        """OpenAI's response_format, as the arguments that this class takes for the same thing."""
        if (key := digest(form)) not in self._formats:
            if wanted := form.get("json_schema"):
                self._formats[key] = self._bound({**wanted["schema"], "title": wanted["name"]}, "json_schema")
            else:
                self._formats[key] = self._bound(_TRIAL_SCHEMA, "json_mode")
        return self._formats[key]

    def _bound(self, schema: Mapping[str, Any], method: str) -> Mapping[str, Any]:
        """What the class's own with_structured_output would send. Its parser is left out."""
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            bound = self.target.with_structured_output(schema, method=method).first.kwargs
            if "tools" not in bound:
                return {name: value for name, value in bound.items() if not name.startswith("ls_")}
        return {}

    def _drops_temperature(self) -> bool:
        """Some classes leave it out for some models without a word, and a run must record what was sent."""
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            chat = self.target.model_copy(update={"temperature": 0.5})
            if "ChatBedrockConverse" in self._kinds:
                return "temperature" not in chat._converse_params()["inferenceConfig"]
            if "ChatGoogleGenerativeAI" in self._kinds:
                request = chat._prepare_request(chat._convert_input("Hello").to_messages())
                return request["config"].temperature is None
            payload = chat._get_request_payload("Hello")
            return "temperature" not in {**payload, **mapping(payload.get("extra_body"))}
        return False


def _with_cache_marks(messages: list[Message]) -> list[Any]:
    """Anthropic caches only up to a mark, and charges extra to do so. So mark only what will come again."""
    opening = next((place for place, one in enumerate(messages) if one["role"] != "system"), 0)
    marked = {opening - 1}
    if any(one["role"] == "assistant" for one in messages):
        marked.add(len(messages) - 1)
    mark = {"type": "text", "cache_control": {"type": "ephemeral"}}
    return [
        {**one, "content": [{**mark, "text": one["content"]}]} if place in marked and one["content"] else one
        for place, one in enumerate(messages)
    ]


def _limiter(target: Any, url: str) -> Limiter | None:
    """Shared by every model at one address, whether it came as a spec or as an object."""
    kind = type(target).__name__
    if url or kind == "ChatOpenAI":
        return limiter_for(url or openai_url())
    if not any(provider.chat_class == kind for provider in PROVIDERS.values()):
        return None
    places = [value for name, value in vars(target).items() if _PLACE.search(name) and isinstance(value, str)]
    return limiter_for(" ".join([kind, *places]))


def _address(target: Any) -> tuple[str, str]:
    """The server that a chat model was pointed at, without any login, and its query."""
    url = getattr(target, "openai_api_base", None) or getattr(target, "base_url", None)
    query = urlencode(mapping(getattr(target, "default_query", None)))
    if not isinstance(url, str):
        return "", query
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}", parts.query + query
