"""A deployed assistant behind any JSON API, which may stream its reply and keep sessions."""

import asyncio
import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from knowsim._models.backend import Attempt, Completion, Request
from knowsim._models.dialect import shape, without_blanks
from knowsim._models.faults import Fault, classify, mapping, redact
from knowsim._models.messages import text_of
from knowsim._models.posting import FIRST_CONNECT_SECONDS, Poster, Response, split_url
from knowsim._models.replies import tool_call
from knowsim._models.service_form import Template
from knowsim._models.sessions import unanswered
from knowsim._models.types import Session
from knowsim._util.errors import InputError

_DONE = "[DONE]"
_ENDS_STREAM = re.compile(rb"[\r\n]data: ?\[DONE\]\s+\Z")
# A shorter key could be an ordinary word of a reply.
_SHORTEST_ECHO = 8

_log = logging.getLogger("knowsim")


class Service(Poster):
    def __init__(self, given: object, timeout: float) -> None:
        import jmespath

        self._template = template = Template(given)
        url = template.url({"session": "", "conversation_id": ""})
        if not (parts := split_url(url)):
            raise InputError(f"{template.name}: the url should look like http://HOST:PORT/chat.")
        super().__init__(template.name, f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
        self._timeout, self._streams = timeout, template.form.stream is not None
        self.secrets = tuple(one for one in (*template.keys, *template.doubtful) if len(one) >= 4)
        self.query_hash = template.fingerprint()
        self.stateful = bool(template.uses & {"session", "conversation_id"})
        self.needs_session = "session" in template.uses and "messages" not in template.uses
        self.takes_system_prompt = bool(template.uses & {"messages", "system_prompt"})
        self._paths = {}
        for name in ("reply", "session", "tool_calls"):
            try:
                if (path := getattr(template.form, name)) is not None:
                    self._paths[name] = jmespath.compile(path)
            except jmespath.exceptions.JMESPathError:
                raise InputError(f"{self.name}: `{name}` is not a JMESPath expression: {path!r}.") from None
        # What earlier answers have shown, by which a broken one is told from a wrong setting.
        self._has_replied = self._marks_end = self._keeps_ids = False

    def takes_transcript(self, *, stateful: bool) -> bool:
        return not stateful and "messages" in self._template.uses

    async def prepare(self) -> None:
        if not self.stateful and "messages" not in self._template.uses and not self.warned:
            self.warned.add(
                "It gets only the latest message, as its body has no {{messages}} and no session."
            )
            _log.warning("%s: %s", self.name, *self.warned)
        if self._proxy:
            return
        # Only a connection, as any request might count as a message.
        parts = urlsplit(self.url)
        opening = asyncio.open_connection(
            parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
        )
        try:
            _, writer = await asyncio.wait_for(opening, FIRST_CONNECT_SECONDS)
        except OSError:
            raise InputError(f"{self.name}: cannot connect. Is the server running?") from None
        writer.close()

    async def complete(self, request: Request, attempt: Attempt) -> Completion:
        template, session = self._template, attempt.session or Session(attempt.conversation_id)
        messages = shape(without_blanks(request), frozenset(), {}, formats=False).messages
        system = [one["content"] for one in messages if one["role"] == "system"]
        spoken = [one for one in messages if one["role"] != "system"]
        if system and not self.takes_system_prompt:
            raise no_place_for_prompt(self.name)
        new = unanswered(spoken)
        unheard = not session.heard and any(one["role"] == "user" for one in spoken[: len(spoken) - len(new)])
        if unheard and attempt.session and "messages" not in template.uses:
            raise Fault("unavailable", "its body has no {{messages}} to hold the earlier turns.")
        values = {
            "message": "\n\n".join(one["content"] for one in new),
            "messages": spoken if "system_prompt" in template.uses else messages,
            "system_prompt": "\n\n".join(system),
            "session": session.issued,
            "conversation_id": session.id,
        }
        headers = {"Accept": "text/event-stream"} if self._streams else {}
        headers |= {name.title(): value for name, value in template.headers(values).items()}
        until = _ENDS_STREAM if self._streams else None
        response = await self._post(
            template.url(values), headers, template.body(values), self._timeout, until
        )
        if response.status >= 300:
            fault = classify(response.status, _parsed(response.content[:20_000]), response.headers)
            if session.heard and response.status in (404, 410):
                fault = Fault("unavailable", f"it has lost the session ({fault.message})", passing=True)
            raise fault
        return self._read(self._parts(response), session)

    def _parts(self, response: Response) -> list[Any]:
        """The answer's JSON, or that of each of its events."""
        kind = response.headers.get("Content-Type", "")
        if self._streams and "json" not in kind:
            parts = list(self._events(response.content.decode("utf-8-sig", "replace")))
        elif "event-stream" in kind:
            raise Fault("not_found", "it answers with a stream of events. Add `stream: sse`.")
        elif isinstance(body := _parsed(response.content), str) and not self._is_text(body, kind):
            raise Fault("unavailable", "the response was empty, cut short or not JSON", passing=True)
        else:
            parts = [body]
        for part in parts:
            if mapping(part).get("error") or mapping(part).get("type") == "error":
                raise classify(response.status, part, response.headers)
        if not parts:
            raise Fault("unavailable", "the stream had no events", passing=True)
        return parts

    def _is_text(self, body: str, kind: str) -> bool:
        return self._template.form.reply == "@" and bool(body) and "html" not in kind

    def _events(self, stream: str) -> Iterator[Any]:
        blocks = re.split(r"\n\n+", re.sub(r"\r\n?", "\n", stream))
        for place, block in enumerate(blocks, 1):
            lines = [line.partition(":") for line in block.split("\n")]
            fields = [(name, value.removeprefix(" ")) for name, _, value in lines]
            data = "\n".join(value for name, value in fields if name == "data")
            if ("event", "error") in fields:
                raise classify(200, _parsed(data))
            if data.strip() == _DONE:
                self._marks_end = True
                return
            event = _parsed(data)
            if data and place == len(blocks) and not isinstance(event, dict | list):
                raise Fault("unavailable", "the stream broke off inside an event", passing=True)
            if data:
                # Plain text may look like a number.
                yield event if isinstance(event, dict | list | str) else data
        if self._marks_end:
            raise Fault("unavailable", f"the stream ended without its {_DONE}", passing=True)

    def _found(self, name: str, parts: list[Any]) -> list[Any]:
        from jmespath.exceptions import JMESPathError

        found = []
        for part in parts if name in self._paths else ():
            with suppress(JMESPathError):  # A function may not fit every kind of event.
                found.append(self._paths[name].search(part))
        return [one for one in found if one is not None and one != []]

    def _read(self, parts: list[Any], session: Session) -> Completion:
        pieces = self._found("reply", parts)
        if not pieces or not all(isinstance(one, str | list) for one in pieces):
            raise self._mismatch("reply", "gives no text" if pieces else "matches nothing", parts)
        if "session" in self._paths:
            self._follow(session, parts)
        self._has_replied = True
        calls = self._found("tool_calls", parts) or [mapping(one).get("tool_calls") or [] for one in parts]
        calls = [call for found in calls for call in (found if isinstance(found, list) else [found])]
        completion = Completion(self._hidden("".join(map(text_of, pieces))))
        completion.tool_calls = [tool_call(call, self._hidden) for call in calls]
        return completion

    def _follow(self, session: Session, parts: list[Any]) -> None:
        issued = next((one for one in reversed(self._found("session", parts)) if one != ""), None)
        if issued is None and session.issued is None:
            raise self._mismatch("session", "matches nothing", parts)
        # Some servers issue a new id with every reply. One that does not has forgotten the old one.
        if self._keeps_ids and None not in (issued, session.issued) and issued != session.issued:
            raise Fault("unavailable", "it has lost the session, and begun another", passing=True)
        self._keeps_ids |= issued == session.issued
        session.issued = session.issued if issued is None else issued

    def _mismatch(self, name: str, how: str, parts: list[Any]) -> Fault:
        shown = redact(" ".join(json.dumps(one, ensure_ascii=False) for one in parts[:3]), self.secrets)
        why = f"the `{name}` path {self._paths[name].expression!r} {how} in its answer: {shown:.300}"
        return Fault("unavailable", why, passing=True) if self._has_replied else Fault("not_found", why)

    def _hidden(self, text: str) -> str:
        for secret in self._template.keys:
            text = text.replace(secret, "***") if len(secret) >= _SHORTEST_ECHO else text
        return text


def no_place_for_prompt(name: str) -> InputError:
    return InputError(
        f"{name}: its body has no place for a system prompt or a strategy. "
        "Add {{system_prompt}} or {{messages}} to it."
    )


def _parsed(content: bytes | str) -> Any:
    """JSON, or else the text."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        return content if isinstance(content, str) else content.decode("utf-8", "replace")
