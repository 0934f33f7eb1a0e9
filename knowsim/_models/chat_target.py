"""A LangChain chat model, called through its own client, callbacks and cache."""

from functools import partial
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from knowsim._models.dialect import NEW_LIMIT, OLD_LIMIT
from knowsim._models.limits import Limiter, limiter_for
from knowsim._models.targets import Target, in_thread
from knowsim._models.types import Message

_ABSTRACT = ("BaseChatModel", "SimpleChatModel")
_LIMIT_FIELDS = ("max_tokens", "max_output_tokens", "num_predict", "max_new_tokens")


class ChatTarget(Target):
    remote = True

    def __init__(self, name: str | None, target: Any, timeout: float, limiter: Limiter | None = None) -> None:
        served = getattr(target, "model_name", None) or getattr(target, "model", None)
        url = _address(target)
        own_name = type(target).__name__ + (f":{served}" if isinstance(served, str) else "")
        limiter = limiter or (limiter_for(url) if url else None)
        super().__init__(name or own_name + (f"@{url}" if url else ""), target, timeout, limiter)
        lineage = [base for base in type(target).__mro__ if base.__name__ not in _ABSTRACT]
        self._is_async = any("_agenerate" in vars(base) for base in lineage)
        is_openai = any(base.__name__ == "BaseChatOpenAI" for base in lineage)
        self.formats = is_openai and not getattr(target, "use_responses_api", False)
        self.secrets = tuple(v.get_secret_value() for v in vars(target).values() if isinstance(v, SecretStr))
        self.secrets = tuple(secret for secret in self.secrets if len(secret) >= 8)  # Not "none" or "x".
        if isinstance(served, str) and (url or type(target).__name__ == "ChatOpenAI"):
            self.listing = (served, url or "openai")
        fields = type(target).model_fields
        names = {"temperature": "temperature", NEW_LIMIT: next((n for n in _LIMIT_FIELDS if n in fields), "")}
        self._fields = {param: field for param, field in names.items() if field in fields}
        self._variants: dict[tuple[Any, ...], Any] = {}

    def own_settings(self) -> tuple[Any, Any]:
        fields = (self._fields.get("temperature", ""), self._fields.get(NEW_LIMIT, ""))
        given = self.target.model_fields_set
        temperature, limit = (getattr(self.target, field) if field in given else None for field in fields)
        return temperature, limit

    async def call(self, messages: list[Message], params: dict[str, Any], conversation_id: str) -> Any:
        chat, config = self._configured(params), {"configurable": {"thread_id": conversation_id}}
        options = {"stop": params.get("stop")}
        # As extra_body these reach the server untouched, and the reply comes back unparsed.
        raw = {name: params[name] for name in ("response_format", OLD_LIMIT) if name in params}
        if raw and self.formats:
            options["extra_body"] = {**(chat.extra_body or {}), **raw}
        if not self._is_async:
            return await in_thread(partial(chat.invoke, messages, config, **options))
        return await chat.ainvoke(messages, config, **options)

    def _configured(self, params: dict[str, Any]) -> Any:
        """A copy with these settings. One that the user set and `params` lacks was rejected by the server."""
        given = self.target.model_fields_set
        update = {
            field: params.get(param)
            for param, field in self._fields.items()
            if (param in params or field in given) and params.get(param) != getattr(self.target, field)
        }
        key = tuple(update.items())
        if key not in self._variants:
            self._variants[key] = self.target.model_copy(update=update) if update else self.target
        return self._variants[key]


def _address(target: Any) -> str:
    """The server that a chat model was pointed at, without any login or query."""
    url = getattr(target, "openai_api_base", None) or getattr(target, "base_url", None)
    if not isinstance(url, str):
        return ""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
