"""The loopback server that every client is measured against. It prints its port, and ends with its input.

The path picks the manner: /fast, /brief (replies take 10 to 40 ms), /slow (1 to 3 s), /faulty (one reply in
ten is a fault) or /limited (as /brief, but 20 requests a second). Outside /slow, the same request always gets
the same answer.
"""

import asyncio
import json
import random
import re
import sys
import time
import zlib

from aiohttp import web

from knowsim._util.prompts import render

ENDING = "That is the main point here."
_FILLER = "Light that falls steeply puts more energy on each square metre of ground. "
_RETRY_NOTE = "\n\n" + render("models/again", reason="\0").partition("\0")[0]
_SCHEMA_NOTE = "\n\n" + render("models/schema", schema="\0").partition("\0")[0]
_FAULTS = ("429", "500", "dropped", "empty", "cut", "malformed")

LIMIT = 20

_random = random.Random(0)
_counts = {"requests": 0, "faults": 0}
# When each request to /limited came, and whether it was accepted.
_arrivals = []
_bucket = {"tokens": LIMIT, "filled": 0.0}


def _within_limit():
    """A token bucket that holds one second's requests."""
    now = time.monotonic()
    tokens = min(LIMIT, _bucket["tokens"] + LIMIT * (now - _bucket["filled"]))
    _bucket.update(tokens=tokens - (tokens >= 1), filled=now)
    _arrivals.append((now, tokens >= 1))
    return tokens >= 1


def _instance(node, schema, pick):
    if "$ref" in node:
        return _instance(schema["$defs"][node["$ref"].rpartition("/")[2]], schema, pick)
    if "anyOf" in node:
        return _instance(node["anyOf"][0], schema, pick)
    if "const" in node:
        return node["const"]
    if "enum" in node:
        return pick.choice([one for one in node["enum"] if one != "refuted"])
    if node["type"] == "object":
        return {name: _instance(part, schema, pick) for name, part in node["properties"].items()}
    if node["type"] == "array":
        return [_instance(node["items"], schema, pick) for _ in range(3)]
    return ENDING


def _answer(body, slow):
    """The reply's text and its delay. A slow transcript lists its delays, which give the ideal time."""
    # What a client adds on a second try, or about the format, must not change the answer.
    last = body["messages"][-1]["content"]
    for addition in (_RETRY_NOTE, _SCHEMA_NOTE, "</latest_reply>"):
        last = last.partition(addition)[0]
    mark = zlib.crc32(last.encode())
    form, is_user = body.get("response_format"), body["model"] == "user"
    if form and not is_user:
        schema = form["json_schema"]["schema"]
        delay = int(re.findall(r"\((\d+) ms\)", last)[-1]) if slow else 0
        return json.dumps(_instance(schema, schema, random.Random(mark))), delay
    # The assistant also announces how long the analysis of its reply will take.
    delays = [_random.randint(1000, 3000) for _ in range(slow * (1 if is_user else 2))]
    words = f"Why is case {mark} so?" if is_user else f"Take case {mark}. {_FILLER * 8}"
    text = " ".join([words, *(f"({one} ms)" for one in delays), ENDING])
    return json.dumps({"thought": "I wonder.", "message": text}) if form else text, delays[0] if slow else 0


def _completion(body, text, size, finish="stop"):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text}}
    read, written = size // 4, len(text) // 4 + 1
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    head = {"id": "bench", "object": "chat.completion", "created": 1, "model": body["model"]}
    return web.json_response(head | {"choices": [choice], "usage": usage})


def _fault(request, body, text, size):
    kind = _random.choice(_FAULTS)
    if kind in ("429", "500"):
        return web.json_response({"error": {"message": "Try again."}}, status=int(kind))
    if kind == "empty":
        return _completion(body, "", size)
    # An assistant's own cut-off reply is its behaviour, so its connection is cut instead.
    if kind == "cut" and body["model"] != "assistant":
        return _completion(body, text[: len(text) // 2], size, "length")
    if kind == "malformed" and "response_format" in body:
        return _completion(body, text[: len(text) // 2], size)
    if kind == "malformed":
        return web.Response(text='{"choices": [{"mess', content_type="application/json")
    if kind == "cut":
        request.transport.write(b'HTTP/1.1 200 OK\r\nContent-Length: 500\r\n\r\n{"choices": [{"mess')
    request.transport.close()
    return web.Response()


async def _chat(request):
    raw, manner = await request.read(), request.match_info["manner"]
    body = json.loads(raw)
    _counts["requests"] += 1
    if manner == "limited" and not _within_limit():
        return web.json_response({"error": {"message": "Rate limit reached."}}, status=429)
    text, delay = _answer(body, manner == "slow")
    if manner == "faulty" and _random.random() < 0.1:
        _counts["faults"] += 1
        return _fault(request, body, text, len(raw))
    if delay := _random.randint(10, 40) if manner in ("brief", "limited") else delay:
        await asyncio.sleep(delay / 1000)
    return _completion(body, text, len(raw))


async def _report(request):
    return web.json_response(_counts)


async def _take_arrivals(request):
    response = web.json_response(_arrivals)
    _arrivals.clear()
    return response


async def _serve():
    app = web.Application(client_max_size=2**26)
    app.add_routes([web.post("/{manner}/v1/chat/completions", _chat), web.get("/counts", _report)])
    app.router.add_get("/arrivals", _take_arrivals)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    asyncio.run(_serve())
