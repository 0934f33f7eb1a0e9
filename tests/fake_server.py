"""A scripted OpenAI-compatible server on loopback.

    with FakeServer(lambda request: "Hello") as server:
        load_model(server.spec("tiny")).ask("Hi")

The handler gets the request's JSON and may be async (a sync one runs on the server's loop, so it should
not block). It returns text, a dict or list (sent as JSON text), a `Raw` response, `DROP` or `CUT`.
"""

import asyncio
import inspect
import json
import threading
from dataclasses import dataclass, field

from aiohttp import web

DROP = object()  # Close the connection without answering.
CUT = object()  # Close it halfway through the body.


@dataclass
class Raw:
    """A whole HTTP response. A str body is sent as it is, anything else as JSON."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


def completion(content, finish_reason="stop", *, usage=(20, 10), **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    body = {"id": "fake", "object": "chat.completion", "created": 1, "model": "fake"}
    body["choices"] = [{**choice, "finish_reason": finish_reason}]
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return Raw(200, body)


def error(status, message="Scripted fault.", *, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def in_order(*replies):
    """A handler that serves the replies in turn and repeats the last."""
    queue = list(replies)
    return lambda request: queue.pop(0) if len(queue) > 1 else queue[0]


class FakeServer:
    """`requests`, `headers`, `queries` and `paths` list what each request had; `peak` is the most at once."""

    def __init__(self, handler, route="/v1/chat/completions"):
        self.handler, self._route = handler, route
        self.requests, self.headers, self.queries, self.paths = [], [], [], []
        self.peak = self._active = 0

    def spec(self, name="fake"):
        return f"{name}@{self.url}"

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *exception):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=64 * 2**20)
        app.router.add_post(self._route, self._chat)
        app.router.add_get("/v1/models", self._models)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _stop(self):
        await self._runner.cleanup()

    async def _models(self, request):
        return web.json_response({"object": "list", "data": [{"id": "fake", "object": "model"}]})

    async def _chat(self, request):
        body = await request.json()
        self.requests.append(body)
        self.headers.append({name.lower(): value for name, value in request.headers.items()})
        self.queries.append(dict(request.query))
        self.paths.append(request.path)
        self._active += 1
        self.peak = max(self.peak, self._active)
        try:
            reply = self.handler(body)
            if inspect.isawaitable(reply):
                reply = await reply
        finally:
            self._active -= 1
        if reply is DROP or reply is CUT:
            if reply is CUT:
                request.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"choices": [{"mess')
            request.transport.close()
            return web.Response()
        if not isinstance(reply, Raw):
            text = reply if reply is None or isinstance(reply, str) else json.dumps(reply)
            sent = sum(len(message["content"]) for message in body["messages"])
            reply = completion(text, usage=(sent // 4 + 1, len(text or "") // 4 + 1))
        text = reply.body if isinstance(reply.body, str) else json.dumps(reply.body)
        headers = {"content-type": "application/json", **{k.lower(): v for k, v in reply.headers.items()}}
        return web.Response(status=reply.status, body=text.encode(), headers=headers)
