"""Each provider's real LangChain class and SDK, against a loopback server that speaks its format."""

import json
import os
from contextlib import contextmanager
from importlib.util import find_spec

import pytest
from fake_server import FakeServer, Raw, completion, error, in_order
from pydantic import BaseModel, Field

from knowsim._models import ModelError, Reply, load_model
from knowsim._models.providers import PROVIDERS
from knowsim._models.scope import CallScope, call_scope


class Verdict(BaseModel):
    reason: str
    score: int = Field(ge=1, le=5)


GOOD = '{"reason": "ok", "score": 4}'


def openai_like(text, reason="stop", **usage):
    reply = completion(text, reason)
    reply.body["system_fingerprint"] = "fake"
    reply.body["usage"] |= usage
    return reply


def anthropic(text, reason="end_turn", **usage):
    head = {"id": "m", "type": "message", "role": "assistant", "model": "m", "stop_reason": reason}
    usage = {"input_tokens": 20, "output_tokens": 10, **usage}
    return Raw(200, head | {"content": [{"type": "text", "text": text}], "usage": usage})


def google(text, reason="STOP"):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": reason}
    usage = {"promptTokenCount": 20, "candidatesTokenCount": 10, "totalTokenCount": 30}
    return Raw(200, {"candidates": [candidate], "usageMetadata": usage})


def bedrock(text, reason="end_turn"):
    output = {"message": {"role": "assistant", "content": [{"text": text}]}}
    usage = {"inputTokens": 20, "outputTokens": 10, "totalTokens": 30}
    return Raw(200, {"output": output, "stopReason": reason, "usage": usage, "metrics": {"latencyMs": 1}})


def bedrock_error(status, code, message):
    return Raw(status, {"message": message}, {"x-amzn-ErrorType": code})


def ollama(text, reason="stop"):
    head = {"model": "m", "done": True, "done_reason": reason, "prompt_eval_count": 20, "eval_count": 10}
    return Raw(200, json.dumps(head | {"message": {"role": "assistant", "content": text}}) + "\n")


def cohere(text, reason="COMPLETE"):
    message = {"role": "assistant", "content": [{"type": "text", "text": text}]}
    usage = {"tokens": {"input_tokens": 20, "output_tokens": 10}}
    return Raw(200, {"id": "m", "finish_reason": reason, "message": message, "usage": usage})


# A model, its replies, its word for a cut-off, and where its requests carry a schema.
VENDORS = {
    "anthropic": ("claude-sonnet-4-6", anthropic, "max_tokens", "output_config"),
    "bedrock": ("anthropic.claude-sonnet-4-6", bedrock, "max_tokens", "outputConfig"),
    "cohere": ("command-a-03-2025", cohere, "MAX_TOKENS", "response_format"),
    "deepseek": ("deepseek-chat", openai_like, "length", "response_format"),
    "google_genai": ("gemini-3.1-pro-preview", google, "MAX_TOKENS", "generationConfig"),
    "groq": ("openai/gpt-oss-20b", openai_like, "length", "response_format"),
    "mistralai": ("mistral-small-latest", openai_like, "length", "response_format"),
    "ollama": ("llama3", ollama, "length", "format"),
    "openrouter": ("openai/gpt-5.4-mini", openai_like, "length", "response_format"),
    "xai": ("grok-4", openai_like, "length", "response_format"),
}
AWS_LOGIN = {"region_name": "us-east-1", "aws_access_key_id": "made-up", "aws_secret_access_key": "made-up"}


@pytest.fixture(autouse=True)
def no_account_but_ours(monkeypatch):
    prefixes = ("AWS_", "GOOGLE_", "GEMINI_", "LANGSMITH_", "LANGCHAIN_", "ANTHROPIC_", "OPENAI_", "OLLAMA_")
    for name in list(os.environ):
        if name.startswith(prefixes) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, os.devnull)
    for provider in PROVIDERS.values():
        if provider.key_env:
            monkeypatch.setenv(provider.key_env, "made-up-for-this-test")


@contextmanager
def serving(vendor, *replies, name=None, **settings):
    """The vendor's model, pointed at a server with these replies. `server.calls` has what was recorded."""
    if not find_spec(module := PROVIDERS[vendor].module):
        pytest.skip(f"{module} is not installed: make test-providers")
    with FakeServer(in_order(*replies), route="/{path:.*}") as server:
        url = server.url.removesuffix("/v1")
        logins = {"bedrock": AWS_LOGIN, "google_genai": {"vertexai": False}}
        params = {"base_url": url, **logins.get(vendor, {})}
        server.calls = []
        model = load_model(f"{vendor}:{name or VENDORS[vendor][0]}", params=params, timeout=20, **settings)
        with call_scope(CallScope("c", 0, record=server.calls.append)):
            yield model, server


@pytest.mark.parametrize("vendor", VENDORS)
def test_settings_and_the_schema_arrive_and_endings_come_back(vendor):
    _, reply, cut, place = VENDORS[vendor]
    replies = reply(GOOD), reply("Half a", cut), reply("", cut)
    with serving(vendor, *replies, temperature=0.25, max_tokens=321) as (model, server):
        assert model.ask([("system", "Be fair."), ("user", "Grade.")], schema=Verdict).score == 4
        assert model.reply(["Hi", ("ai", ""), "Well?"]) == Reply("Half a", "length")
        with pytest.raises(ModelError, match="spent its limit of 321 tokens"):
            model.reply("Hi")
    first, second, _ = server.requests
    assert "score" in json.dumps(first[place]) and "score" not in json.dumps(second)
    assert "0.25" in json.dumps(first) and "321" in json.dumps(first)
    assert "(no reply)" in json.dumps(second)
    assert (server.calls[0].input_tokens, server.calls[0].output_tokens, server.calls[0].notes) == (
        20,
        10,
        (),
    )


@pytest.mark.parametrize("vendor", VENDORS)
def test_faults_are_sorted_and_the_sdk_retries_nothing_itself(vendor):
    def fault(status, message):
        if vendor == "ollama":
            return Raw(status, {"error": message})
        return Raw(status, {"message": message, "error": {"code": status, "message": message}})

    replies = fault(503, "Busy."), fault(429, "Slow down."), VENDORS[vendor][1]("Hello")
    lasting = fault(400, "The prompt is too long."), fault(401, "Who are you?")
    with serving(vendor, *replies, *lasting, attempts=1) as (model, server):
        with pytest.raises(ModelError, match="HTTP 503"):
            model.ask("Hi")
        assert model.ask("Hi") == "Hello"
        for kind in ("context_overflow", "auth"):
            with pytest.raises(ModelError) as caught:
                model.ask("Hi")
            assert caught.value.kind == kind
    assert [call.requests for call in server.calls] == [1, 2, 1, 1] and len(server.requests) == 5


def test_every_claude_model_answers_and_the_temperature_really_used_is_recorded():
    profiles = pytest.importorskip("langchain_anthropic.data._profiles")._PROFILES
    rejection = error(400, "`temperature` is deprecated for this model.")
    for name, profile in profiles.items():
        with serving("anthropic", name=name, temperature=0) as (model, server):
            strict = profile.get("temperature") is False
            server.handler = lambda body, strict=strict: (
                rejection if strict and "temperature" in body else anthropic(GOOD)
            )
            assert model.ask("Grade.", schema=Verdict).score == 4
        assert ("temperature" in server.requests[-1]) != ("dropped temperature" in server.calls[0].notes), (
            name
        )


@pytest.mark.parametrize(
    ("vendor", "name"), [("bedrock", "anthropic.claude-opus-4-7"), ("google_genai", "gemini-3.5-flash-lite")]
)
def test_a_temperature_that_a_class_leaves_out_is_recorded(vendor, name):
    with serving(vendor, VENDORS[vendor][1]("Hello"), name=name, temperature=0.25) as (model, server):
        model.ask("Hi")
    assert ("0.25" in json.dumps(server.requests[0])) != ("dropped temperature" in server.calls[0].notes)


def test_anthropic_caches_the_stable_prefix_and_it_is_priced():
    reply = anthropic("Hello", cache_read_input_tokens=10_000, cache_creation_input_tokens=1000)
    with serving("anthropic", reply) as (model, server):
        model.ask([("system", "Be fair."), ("user", "Grade.")])
        model.reply(["Hi", ("ai", "Hello"), "More"])
    once, talk = server.requests
    assert "cache_control" in once["system"][0] and "cache_control" not in str(once["messages"])
    assert ["cache_control" in str(message) for message in talk["messages"]] == [False, False, True]
    assert server.calls[0].cost == pytest.approx((20 * 3 + 10 * 15 + 10_000 * 0.3 + 1000 * 3.75) / 1e6)


def test_a_schema_that_anthropic_rejects_goes_in_the_prompt():
    rejection = error(400, "This model does not support output_config.format.")
    with serving("anthropic", rejection, anthropic(GOOD)) as (model, server):
        assert model.ask("Grade.", schema=Verdict).score == 4
    assert server.calls[0].notes == ("fell back from json_schema to the prompt alone",)


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (bedrock_error(429, "ThrottlingException", "Too many tokens, please wait before trying."), None),
        (bedrock_error(400, "ThrottlingException", "Rate exceeded"), None),
        (bedrock_error(424, "ModelErrorException", "Try again."), None),
        (bedrock_error(403, "AccessDeniedException", "You don't have access to the model."), "auth"),
        (bedrock_error(403, "AccessDeniedException", "Not authorized to perform: ApplyGuardrail"), "auth"),
        (bedrock_error(400, "ValidationException", "Input is too long for the model."), "context_overflow"),
        (bedrock_error(400, "ValidationException", "The provided model identifier is invalid."), "not_found"),
        (bedrock_error(400, "ValidationException", "The guardrail identifier is invalid."), "unavailable"),
        (bedrock("Blocked.", "guardrail_intervened"), "refused"),
    ],
)
def test_bedrocks_errors(fault, kind):
    with serving("bedrock", fault, bedrock("Hello")) as (model, _):
        try:
            assert (model.ask("Hi"), kind) == ("Hello", None)
        except ModelError as failure:
            assert failure.kind == kind


@pytest.mark.parametrize(
    ("served", "reply"),
    [
        (Raw(200, {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}), Reply("", "refusal")),
        (Raw(200, {"promptFeedback": {"blockReason": "OTHER"}}), Reply("", "refusal")),
        (google("", "MODEL_ARMOR"), Reply("", "refusal")),
        (google("", "SAFETY"), Reply("", "refusal")),
        (google("Half", "MALFORMED_RESPONSE"), Reply("Retried")),
        (google("Half", "OTHER"), Reply("Retried")),
    ],
)
def test_geminis_blocks_and_breaks(served, reply):
    with serving("google_genai", served, google("Retried")) as (model, _):
        assert model.reply("Hi") == reply


def test_geminis_other_key_variable(monkeypatch):
    monkeypatch.delenv("GOOGLE_API_KEY")
    monkeypatch.setenv("GEMINI_API_KEY", "made-up-gemini")
    with serving("google_genai", google("Hello")) as (model, server):
        model.ask("Hi")
    assert server.headers[0]["x-goog-api-key"] == "made-up-gemini"


def test_one_bad_sample_from_groq_keeps_the_schema():
    bad = error(400, "Failed to generate JSON.", code="json_validate_failed", failed_generation="{")
    with serving("groq", bad, openai_like(GOOD), bad, bad, bad, openai_like(GOOD)) as (model, server):
        assert [model.ask("Grade.", schema=Verdict).score for _ in range(3)] == [4, 4, 4]
    kinds = [request.get("response_format", {}).get("type") for request in server.requests]
    assert kinds == ["json_schema"] * 5 + [None, "json_schema"]


def test_ollama_is_given_a_context_that_holds_the_prompt():
    with serving("ollama", ollama("Hello")) as (model, server):
        for prompt in ("Hi", "潮汐" * 10_000, "Hi"):
            model.ask(prompt)
    assert [request["options"]["num_ctx"] for request in server.requests] == [8192, 32768, 32768]


def test_xais_reasoning_is_counted_once():
    usage = {
        "completion_tokens": 1,
        "total_tokens": 407,
        "completion_tokens_details": {"reasoning_tokens": 386},
    }
    with serving("xai", openai_like("Yes", **usage), max_tokens=50) as (model, server):
        model.ask("Hi")
    assert (server.calls[0].output_tokens, server.calls[0].requests) == (387, 1)


def test_deepseek_is_asked_again_with_the_limit_that_it_obeys():
    long = openai_like("Long", completion_tokens=900, total_tokens=920)
    with serving("deepseek", long, openai_like("Short", "length"), max_tokens=50) as (model, server):
        assert model.reply("Hi") == Reply("Short", "length")
    assert server.requests[1]["max_tokens"] == 50 and server.calls[0].output_tokens == 910
