"""An OpenAI-compatible server.

Requests are posted directly. ChatOpenAI costs several times the CPU, and hides refusals, empty bodies and
errors sent with status 200.
"""

import base64
import json
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from knowsim._models.backend import Attempt, Completion, Request
from knowsim._models.dialect import RESPONSES_API, adapt, check_length, shape, without_blanks
from knowsim._models.faults import Fault, classify, mapping, redact
from knowsim._models.messages import text_of
from knowsim._models.posting import FIRST_CONNECT_SECONDS, Poster, Response, split_url
from knowsim._models.replies import finished, refusal_in, tool_calls
from knowsim._models.responses_api import read_response, request_body
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

_OPENAI_HEADERS = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}


def openai_url() -> str:
    return os.getenv("OPENAI_API_BASE") or os.getenv("OPENAI_BASE_URL") or "https://api.openai.com/v1"


class Endpoint(Poster):
    def __init__(
        self,
        model: str,
        url: str,
        *,
        key: str | None,
        timeout: float,
        params: Mapping[str, Any],
        openai: bool,
    ) -> None:
        if not (parts := split_url(url)):
            raise InputError(f"The URL for the model {model!r} should look like http://HOST:PORT/v1.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}"
        super().__init__(f"openai:{model}" if openai else f"{model}@{self.url}", self.url)
        self.listing = (model, "openai" if openai else self.url)
        self._model, self._timeout, self._params = model, timeout, params
        self._query = f"?{parts.query}" if parts.query else ""
        self.query_hash = parts.query and digest(parts.query, 12)
        self._headers: dict[str, str] = {}
        login = [unquote(parts.username or ""), unquote(parts.password or "")]
        token = base64.b64encode(":".join(login).encode()).decode() if any(login) else ""
        if key or token:
            self._headers["Authorization"] = f"Bearer {key}" if key else f"Basic {token}"
        if openai:
            self._headers |= {
                name: os.environ[var] for name, var in _OPENAI_HEADERS.items() if os.getenv(var)
            }
        hidden = [value for value in (*login, *dict(parse_qsl(parts.query)).values()) if len(value) >= 4]
        self.secrets = (key or "", token, *hidden)

    async def _send(self, path: str, body: Mapping[str, Any] | None, timeout: float) -> Response:
        return await self._post(self.url + path + self._query, self._headers, body, timeout)

    async def prepare(self) -> None:
        # Any answer will do, and so will a slow one: many servers do not list their models.
        for last in (False, True):
            try:
                await self._send("/models", None, FIRST_CONNECT_SECONDS + 1)
            except Fault as fault:
                if fault.unreachable and last:
                    raise InputError(redact(f"{self.name}: {fault.message}", self.secrets)) from None
                if fault.unreachable:
                    continue
            return

    async def complete(self, request: Request, attempt: Attempt) -> Completion:
        sent = shape(without_blanks(request), attempt.quirks, self._params, formats=True)
        if RESPONSES_API in sent.quirks:
            path, body = "/responses", request_body(self._model, sent)
        else:
            path, body = "/chat/completions", {"model": self._model, "messages": sent.messages, **sent.params}
        response = await self._send(path, body, self._timeout)
        try:
            completion = _read(response)
        except Fault as fault:
            if fault.status == 404 and not urlsplit(self.url).path:
                fault.message += " (The URL usually ends in /v1.)"
            raise adapt(fault, sent) from None
        completion.notes += sent.notes
        check_length(completion, sent)
        return completion


def _read(response: Response) -> Completion:
    status = response.status
    try:
        body = json.loads(response.content)
    except (ValueError, RecursionError):
        if status < 300:
            raise Fault(
                "unavailable", "the response was empty, cut short or not JSON", passing=True
            ) from None
        body = response.content[:20_000].decode("utf-8", "replace")
    if status >= 300 or not isinstance(body, dict) or body.get("error"):
        raise classify(status, body, response.headers)
    if isinstance(body.get("output"), list):
        return read_response(body)
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    if not isinstance(choice, dict):
        raise classify(
            status, {k: v for k, v in body.items() if k != "prompt_filter_results"}, response.headers
        )
    if choice.get("error"):
        raise classify(status, choice["error"], response.headers)
    message = mapping(choice.get("message"))
    content = message.get("content")
    text = json.dumps(content) if isinstance(content, dict) else text_of(content)
    completion = finished(
        text, refusal_in(message, content), choice.get("finish_reason"), mapping(body.get("usage"))
    )
    completion.tool_calls = tool_calls(message.get("tool_calls"))
    return completion
