"""An OpenAI-compatible server.

ChatOpenAI configures the client, once. Requests are then posted raw through it, since its own call path
costs several times the CPU and hides refusals, empty bodies and errors sent with status 200.
"""

import asyncio
import base64
import json
import os
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from knowsim._errors import InputError
from knowsim._models.backend import Attempt, Backend, Completion, Request
from knowsim._models.clients import current_pool
from knowsim._models.dialect import NEW_LIMIT, adapt, shape
from knowsim._models.faults import Fault, classify, redact
from knowsim._models.limits import limiter_for
from knowsim._models.messages import text_of
from knowsim._models.replies import ending_of

_CONNECT_SECONDS = 4.0
_HARMLESS_HEADERS = ("accept", "content-type", "user-agent")


def openai_url() -> str:
    return os.getenv("OPENAI_API_BASE") or os.getenv("OPENAI_BASE_URL") or "https://api.openai.com/v1"


class Endpoint(Backend):
    def __init__(
        self, model: str, url: str, *, key: str | None, timeout: float, params: dict[str, Any], openai: bool
    ) -> None:
        try:
            parts = urlsplit(url)
            valid = bool(parts.hostname) and parts.port != 0 and parts.scheme in ("http", "https")
        except ValueError:
            valid = False
        if not valid or any(character.isspace() for character in url):
            raise InputError(f"The URL for the model {model!r} should look like http://HOST:PORT/v1.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        super().__init__(f"openai:{model}" if openai else f"{model}@{self.url}", limiter_for(self.url))
        self.listing = (model, "openai" if openai else self.url)
        self._model, self._key, self._timeout, self._params, self._openai = (
            model,
            key,
            timeout,
            params,
            openai,
        )
        self._query = dict(parse_qsl(parts.query))
        self._authorization = f"Bearer {key}" if key else None
        login = [unquote(parts.username or ""), unquote(parts.password or "")]
        token = base64.b64encode(":".join(login).encode()).decode() if any(login) else ""
        if token and not key:
            self._authorization = f"Basic {token}"
        hidden = [value for value in (*login, *self._query.values()) if len(value) >= 4]
        self.secrets = (key or "", token, *hidden)
        self._has_answered = False

    def _configure(self, http: Any) -> tuple[Any, dict[str, Any]]:
        import openai
        from langchain_openai import ChatOpenAI
        from pydantic import SecretStr

        async def key() -> str:
            return self._key or "none"

        client = ChatOpenAI(
            model=self._model,
            base_url=self.url,
            api_key=SecretStr(self._key or "none"),
            default_query=self._query or None,
            timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
            max_retries=0,
            use_responses_api=False,
            openai_proxy=None,
            http_async_client=http,
        ).root_async_client
        if self._openai:
            return client, {}
        # The SDK fills headers from OPENAI_* variables, and those are for OpenAI alone.
        unwanted = [name for name in client.default_headers if name.lower() not in _HARMLESS_HEADERS]
        headers: dict[str, Any] = {
            name: openai.Omit() for name in unwanted if name.lower() != "authorization"
        }
        return client, {"headers": {**headers, "Authorization": self._authorization or openai.Omit()}}

    async def _send(self, path: str, body: dict[str, Any] | None, timeout: float) -> Any:
        import httpx2
        import openai

        pool = await current_pool()
        if (configured := pool.clients.get(self)) is None:
            configured = pool.clients[self] = self._configure(pool.http)
        client, options = configured
        try:
            async with asyncio.timeout(timeout):
                if body is None:
                    response = await client.get(path, cast_to=httpx2.Response, options=options)
                else:
                    content = json.dumps(body).encode()
                    response = await client.post(
                        path, cast_to=httpx2.Response, content=content, options=options
                    )
        except openai.APIStatusError as error:
            response = error.response
        except TimeoutError:
            raise Fault("unavailable", f"no reply within {timeout:g} s", passing=True) from None
        except Exception as error:
            raise self._connection_fault(error) from None
        self._has_answered = True
        return response

    def _connection_fault(self, error: BaseException) -> Fault:
        import aiohttp

        causes = [error]
        while causes[-1].__cause__ is not None:
            causes.append(causes[-1].__cause__)
        never_connected = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
        failed = next((cause for cause in causes if isinstance(cause, never_connected)), None)
        if failed is None:
            return Fault("unavailable", f"the connection broke ({type(causes[-1]).__name__})", passing=True)
        why = str(causes[-1]) or "timed out"
        fault = Fault("unavailable", f"cannot connect ({why}). Is the server running?", passing=True)
        fault.unreachable = not self._has_answered
        return fault

    async def prepare(self) -> None:
        # Any answer will do, and so will a slow one: many servers do not list their models.
        for last in (False, True):
            try:
                await self._send("/models", None, _CONNECT_SECONDS + 1)
            except Fault as fault:
                if fault.unreachable and last:
                    raise InputError(redact(f"{self.name}: {fault.message}", self.secrets)) from None
                if fault.unreachable:
                    continue
            return

    async def complete(self, request: Request, attempt: Attempt) -> Completion:
        sent = shape(request, attempt.quirks, self._params, formats=True)
        body = {"model": self._model, "messages": sent.messages, **sent.params}
        response = await self._send("/chat/completions", body, self._timeout)
        try:
            completion = _read(response)
        except Fault as fault:
            if fault.status == 404 and not urlsplit(self.url).path:
                fault.message += " (The URL usually ends in /v1.)"
            raise adapt(fault, sent, attempt.quirks) from None
        completion.notes += sent.notes
        if NEW_LIMIT in body and (completion.output_tokens or 0) > body[NEW_LIMIT] + 64:
            self.quirks |= {NEW_LIMIT}
            completion.notes.append(f"the server ignored {NEW_LIMIT}")
        return completion


def _read(response: Any) -> Completion:
    status = response.status_code
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        if status < 300:
            raise Fault(
                "unavailable", "the response was empty, cut short or not JSON", passing=True
            ) from None
        body = response.text
    if status >= 300 or not isinstance(body, dict) or body.get("error"):
        raise classify(status, body, response.headers)
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    if not isinstance(choice, dict):
        raise classify(
            status, {k: v for k, v in body.items() if k != "prompt_filter_results"}, response.headers
        )
    if choice.get("error"):
        raise classify(status, choice["error"], response.headers)
    message, usage = _mapping(choice.get("message")), _mapping(body.get("usage"))
    refusal = text_of(message.get("refusal"))
    return Completion(
        text_of(message.get("content")) or refusal,
        "refusal" if refusal else ending_of(choice.get("finish_reason")),
        _count(usage.get("prompt_tokens")),
        _count(usage.get("completion_tokens")),
    )


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _count(value: Any) -> int | None:
    # A server that does not count tokens may report zero.
    return value if isinstance(value, int) and value > 0 else None
