"""Specs, keys, limits, prices and the life of connections."""

import asyncio
import itertools
import os
import socket
import subprocess
import sys
import traceback
from types import SimpleNamespace

import pytest
from fake_server import FakeServer, completion, error, in_order

from knowsim._models import ModelError, limits, load_model, price_of
from knowsim._models.clients import proxy_for
from knowsim._models.scope import CallScope, call_scope
from knowsim._util.errors import InputError, RunStopped

SECRET = "made-up-0123456789"


@pytest.fixture
def server():
    with FakeServer(in_order("Hello")) as running:
        yield running


def test_a_custom_endpoint_gets_only_the_key_named_for_it(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, SECRET)
    monkeypatch.setenv("MINE", "my-own")
    load_model(server.spec()).ask("Hi")
    load_model(server.spec(), key_env="MINE").ask("Hi")
    assert [headers.get("authorization") for headers in server.headers] == [None, "Bearer my-own"]
    assert SECRET not in str(server.headers)


def test_openai_gets_its_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    monkeypatch.setenv("OPENAI_API_BASE", server.url)
    load_model("openai:gpt-4o").ask("Hi")
    assert (server.headers[0]["authorization"], server.requests[0]["model"]) == (f"Bearer {SECRET}", "gpt-4o")


def test_a_provider_gets_its_own_key_and_no_retries_of_its_own(monkeypatch):
    from langchain_core.language_models import SimpleChatModel

    class ChatGroq(SimpleChatModel):
        model: str
        api_key: str
        max_retries: int = 2
        _llm_type = property(lambda self: "scripted")

        def _call(self, *args, **kwargs):
            return f"{self.model} {self.api_key} {self.max_retries}"

    monkeypatch.setitem(sys.modules, "langchain_groq", SimpleNamespace(ChatGroq=ChatGroq))
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    monkeypatch.setenv("GROQ_API_KEY", "groqs-own")
    assert load_model("groq:llama").ask("Hi") == "llama groqs-own 0"


@pytest.mark.parametrize("place", ["variable", "login", "query", "object"])
def test_no_secret_is_shown_or_recorded(place, monkeypatch):
    from langchain_openai import ChatOpenAI

    calls = []
    with FakeServer(in_order(error(401, f"{SECRET} is wrong"))) as server:
        monkeypatch.setenv("MINE", SECRET)
        model = {
            "variable": lambda: load_model(server.spec(), key_env="MINE"),
            "login": lambda: load_model(server.spec().replace("://", f"://me:{SECRET}@")),
            "query": lambda: load_model(f"{server.spec()}?code={SECRET}"),
            "object": lambda: load_model(ChatOpenAI(model="m", base_url=server.url, api_key=SECRET)),
        }[place]()
        with call_scope(CallScope("c", 0, record=calls.append)), pytest.raises(ModelError) as caught:
            model.ask("Hi")
    assert caught.value.kind == "auth"
    assert "authorization" in server.headers[0] or server.queries[0] == {"code": SECRET}
    assert SECRET not in f"{model!r} {calls} {traceback.format_exception(caught.value)}"


def test_a_proxy_is_used_for_other_machines_only(server, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with FakeServer(in_order("From the proxy")) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "inside.example")
        assert load_model(server.spec()).ask("Hi") == "Hello"
    assert proxy_for("http://outside.example/v1") == os.environ["http_proxy"]
    assert proxy_for("http://inside.example/v1") is None


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("gpt-4o", {}, "not a model spec"),
        ("http://127.0.0.1:1/v1", {}, "model's name before it"),
        ("m@http://127.0.0.1:port/v1", {}, "should look like"),
        ("opnai:gpt", {}, "Did you mean 'openai'"),
        ("openai:gpt-4o", {}, "OPENAI_API_KEY is not set"),
        ("anthropic:claude", {}, "pip install langchain-anthropic"),
        ("missing.py:bot", {}, "no such file"),
        ("local", {"temperature": -1}, "temperature"),
        ("local", {"max_tokens": 1.5}, "max_tokens"),
        ("local", {"attempts": None}, "attempts"),
        ("local", {"params": {"top_p": 1}}, "only with an endpoint"),
        (["Hi"], {"price": [1]}, "two numbers"),
        ([], {}, "one or more texts"),
        (7, {}, "not int"),
    ],
)
def test_bad_input_is_named(spec, settings, message, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setitem(sys.modules, "langchain_anthropic", None)
    with pytest.raises(InputError, match=message):
        load_model(spec, **settings)


def test_settings_apply_to_a_loaded_model(server):
    model = load_model(server.spec(), temperature=1, params={"top_p": 0.5})
    assert load_model(model) is model
    load_model(model, temperature=0).with_defaults(temperature=2, max_tokens=9).ask("Hi")
    assert server.requests[0].items() >= {"temperature": 0, "max_completion_tokens": 9, "top_p": 0.5}.items()


def test_an_unreachable_endpoint_gives_one_clear_message(server):
    load_model(server.spec()).prepare()
    assert server.requests == []
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        model = load_model(f"m@http://127.0.0.1:{unused.getsockname()[1]}/v1")
        with pytest.raises(InputError, match=r"m@http://127.*cannot connect.*Is the server running"):
            model.prepare()
        with pytest.raises(ModelError, match="after 3 tries"):
            model.ask("Hi")


def ask_together(models):
    async def everything():
        return await asyncio.gather(*(model.aask("Hi") for model in models))

    return asyncio.run(everything())


def test_concurrency_is_limited_per_endpoint():
    with FakeServer(lambda request: asyncio.sleep(0.01, "Hello")) as server:
        ask_together([load_model(server.spec("a"), max_concurrency=3), load_model(server.spec("b"))] * 10)
    assert len(server.requests) == 20
    assert server.peak <= 3


def test_no_pool_holds_back_256_calls():
    everyone = asyncio.Barrier(256)

    async def handler(request):
        await everyone.wait()
        return "Hello"

    with FakeServer(handler) as server:
        assert ask_together([load_model(server.spec(), timeout=20, attempts=1)] * 256) == ["Hello"] * 256


def test_requests_are_spaced_per_endpoint(server, monkeypatch):
    waits = []

    async def sleep(seconds):
        waits.append(seconds)

    monkeypatch.setattr(limits, "sleep", sleep)
    monkeypatch.setattr(limits, "monotonic", lambda: 100.0)
    ask_together([load_model(server.spec("a"), requests_per_minute=30), load_model(server.spec("b"))] * 2)
    assert waits == [0, 2, 4, 6]


def test_cancelled_calls_free_their_slots():
    async def slow_or_not(messages):
        return await asyncio.sleep(60 if messages[0]["content"] == "slow" else 0, "Hello")

    async def scenario():
        model = load_model(slow_or_not, max_concurrency=1)
        tasks = [asyncio.create_task(model.aask("slow")) for _ in range(3)]
        await asyncio.sleep(0)
        for task in tasks:
            task.cancel()
        return await asyncio.wait_for(model.aask("quick"), 20)

    assert asyncio.run(scenario()) == "Hello"


def test_prices(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    assert price_of(load_model("openai:gpt-4o-mini"), 2000, 1000) == pytest.approx(0.0009)
    assert price_of(load_model("openai:no-such-model"), 1, 1) is None
    assert price_of(load_model("gpt-4o-mini@http://127.0.0.1:1/v1"), 1, 1) is None
    assert price_of(load_model(["Hi"], price=(2, 10)), 1000, 100) == pytest.approx(0.003)


@pytest.mark.parametrize(
    ("usage", "written", "cached"),
    [
        ({"total_tokens": 2387}, 387, 0),
        ({"total_tokens": 2387, "completion_tokens_details": {"reasoning_tokens": 386}}, 387, 0),
        ({"completion_tokens_details": {"reasoning_tokens": 386}}, 387, 0),
        ({"completion_tokens": 387, "completion_tokens_details": {"reasoning_tokens": 386}}, 387, 0),
        ({"prompt_tokens_details": {"cached_tokens": 1500}}, 1, 1500),
        ({"prompt_cache_hit_tokens": 1500}, 1, 1500),
    ],
)
def test_reasoning_and_cached_tokens_are_priced(usage, written, cached, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    monkeypatch.setenv("OPENAI_API_BASE", server.url)
    reply, calls = completion("Yes", usage=(2000, 1)), []
    reply.body["usage"] |= usage
    server.handler = in_order(reply)
    with call_scope(CallScope("c", 0, calls.append)):
        load_model("openai:gpt-4o-mini").ask("Hi")
    assert calls[0].output_tokens == written
    assert calls[0].cost == pytest.approx((0.15 * (2000 - cached / 2) + 0.6 * written) / 1e6)


def test_calls_are_journalled_and_repeats_stay_apart():
    calls, numbers = [], itertools.count()
    with FakeServer(lambda request: str(next(numbers) or "")) as server:
        model = load_model(server.spec(), price=(1e6, 0))
        with call_scope(CallScope("c", 0, record=calls.append)):
            first = [model.ask("Hi", role=role) for role in ("user", "user", "judge")]
        journal = {call.key: call.result for call in calls}
        with call_scope(CallScope("c", 0, record=calls.append, recall=journal.get)):
            again = [model.ask("Hi", role=role) for role in ("judge", "user", "user", "user")]
    assert (first, again) == (["1", "2", "3"], ["3", "1", "2", "4"])
    assert [(call.requests, call.cost) for call in calls] == [(2, 2), (1, 1), (1, 1), (1, 1)]


def test_a_stopped_run_sends_nothing(server):
    def admit():
        raise RunStopped("The budget is spent.")

    with call_scope(CallScope("c", 0, admit=admit)), pytest.raises(RunStopped):
        load_model(server.spec()).ask("Hi")
    assert server.requests == []


PROGRAM = """
import asyncio, sys
from knowsim._models import load_model

model = load_model(sys.argv[1], attempts=1)

async def cell():
    print(model.ask("Hi"), await model.aask("Hi"))

asyncio.run(cell())
asyncio.run(cell())
asyncio.new_event_loop().run_until_complete(cell())
print(model.ask("Hi"), "langsmith" in sys.modules)
"""


def test_many_event_loops_make_no_noise_and_load_no_tracer(server):
    command = [sys.executable, "-c", PROGRAM, server.spec()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=100)
    assert (done.stdout.split(), done.stderr) == (["Hello"] * 7 + ["False"], "")
