"""A deployed assistant on loopback, with sessions, streaming and a key.

    with ChatService() as service:
        knowsim.run(assistants=[{"name": "live", "http": service.http(stream="sse")}], ...)

It takes {"text", "session", "system"} at /chat, and streams if the request accepts events.
"""

import asyncio
import json
import threading
import uuid

from aiohttp import web
from fake_server import FakeServer

KEY = "open-sesame-1234"


def counting(heard, system):
    return f"That was message {len(heard)}."


class ChatService(FakeServer):
    """`answer(heard, system)` gives the reply to the last of a session's messages, which `sessions` holds.

    `fault(heard)` runs once a message is stored, and may return a status to fail with, or "cut".
    After `hold_after` requests, the rest are stored but never answered, and `holding` is set.
    """

    def __init__(self, answer=counting, key=KEY):
        super().__init__(None, route="/chat")
        self.answer, self.key, self.sessions = answer, key, {}
        self.fault, self.hold_after, self.holding = lambda heard: None, None, threading.Event()

    def http(self, **changes):
        """Its `http:` mapping, which reads the key from $BOT_KEY."""
        return {
            "url": self.url.removesuffix("/v1") + "/chat",
            "headers": {"Authorization": "Bearer ${BOT_KEY}"},
            "body": {"text": "{{message}}", "session": "{{session}}"},
            "reply": "answer.text",
            "session": "session_id",
        } | changes

    async def _chat(self, request):
        if (given := request.headers.get("Authorization")) != f"Bearer {self.key}":
            return web.json_response({"error": f"{given} is not a key".replace("Bearer", "")}, status=401)
        self.requests.append(body := await request.json())
        if (session := body["session"]) is None:
            self.sessions[session := uuid.uuid4().hex] = []
        if (heard := self.sessions.get(session)) is None:
            return web.json_response({"error": "No such session."}, status=404)
        heard.append(body["text"])
        if self.hold_after is not None and len(self.requests) > self.hold_after:
            self.holding.set()
            await asyncio.Event().wait()
        if isinstance(fault := self.fault(heard), int):
            return web.json_response({"error": "Scripted fault."}, status=fault)
        text = self.answer(heard, body.get("system"))
        about = {"session_id": session, "tool_calls": [{"name": "search", "arguments": {"turn": len(heard)}}]}
        if "event-stream" not in request.headers.get("Accept", ""):
            return web.json_response({**about, "answer": {"text": text}})
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        pieces = [{"answer": {"text": text[start : start + 5]}} for start in range(0, len(text), 5)]
        for event in [about, *pieces]:
            await response.write(f": ping\r\n\r\ndata: {json.dumps(event)}\r\n\r\n".encode())
        if fault == "cut":
            request.transport.close()
        else:
            await response.write(b"data: [DONE]\r\n\r\n")
        return response


def untimed(episode):
    """An episode's record without its latencies, which are all that differs between equal runs."""
    record = episode.model_dump()
    for reply in record["details"].get("replies", ()):
        reply["latency_seconds"] = None
    return record
