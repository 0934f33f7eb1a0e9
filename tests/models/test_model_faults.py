"""Servers' faults, in the shapes and wordings of different providers."""

import asyncio
import time
from email.utils import formatdate

import pytest
from fake_server import CUT, DROP, FakeServer, Raw, completion, error, in_order
from pydantic import BaseModel, Field

from knowsim._models import ModelError, Reply, attempts, load_model
from knowsim._models.faults import retry_after
from knowsim._models.scope import CallScope, call_scope


class Verdict(BaseModel):
    reason: str
    score: int = Field(ge=1, le=5)


GOOD = '{"reason": "ok", "score": 4}'


def model_of(server, **settings):
    return load_model(server.spec(), temperature=0, max_tokens=200, **settings)


@pytest.fixture
def waits(monkeypatch):
    """The waits between tries, at their real lengths, without waiting."""
    seen = []

    async def sleep(seconds):
        seen.append(seconds)

    monkeypatch.setattr(attempts, "FIRST_WAIT", 0.25)
    monkeypatch.setattr(attempts, "sleep", sleep)
    return seen


DAILY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}, {"retryDelay": "30s"}]
VLLM = (
    "This model's maximum context length is {} tokens. However, you requested {} output tokens and your "
    "prompt contains {} input tokens. Please reduce the length of the input prompt."
)
OUTPUT_LIMIT = error(
    400, "Could not finish the message because max_tokens or model output limit was reached."
)
LASTING = {
    "quota": [
        error(400, "Your credit balance is too low to access the API."),
        error(429, "You exceeded your current quota, please check your plan and billing details."),
        error(429, "Rate limit exceeded: free-models-per-day"),
        error(429, "Insufficient balance", headers={"Retry-After": "1"}),
        error(429, "Slow down.", headers={"Retry-After": "86400"}),
        error(429, "Rate limit reached on tokens per day (TPD). Please try again in 7m12.5s."),
        error(429, "Quota exceeded.", details=DAILY),
        error(403, "Key limit exceeded"),
        error(403, "Account quota reached"),
        error(400, "Budget has been exceeded! Current cost: 10.2"),
        Raw(402, "<html>Pay up</html>"),
    ],
    "auth": [
        Raw(401, ""),
        Raw(403, "<html><title>Forbidden</title></html>"),
        Raw(400, [{"error": {"code": 400, "message": "API key not valid. Please pass a valid API key."}}]),
        Raw(200, {"error": {"code": "401", "message": "No."}}),
        Raw(200, {"error": "Invalid API key"}),
        Raw(200, {"error": True, "status": 401, "message": "No."}),
    ],
    "not_found": [
        Raw(404, "404 page not found"),
        Raw(404, {"error": 'model "x" not found, try pulling it first'}),
        Raw(400, {"object": "error", "message": "The model `x` does not exist."}),
        error(400, "x is not a valid model ID"),
        error(403, "The project has no access.", code="model_not_found"),
        Raw(307, "", {"Location": "/elsewhere"}),
    ],
    "context_overflow": [
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "The input token count (9000) exceeds the maximum number of tokens allowed (8000)."),
        error(400, "Maximum context length is 4096 tokens (5000 in the messages, 200 in the completion)."),
        Raw(422, {"error": "`inputs` tokens + `max_new_tokens` must be <= 4096", "error_type": "validation"}),
        Raw(400, {"error": "Bad Request", "message": "Input is too long for requested model."}),
        error(400, VLLM.format(4096, 200, 5000)),
        Raw(413, "<html>413</html>"),
        error(429, "Request too large on tokens per min (TPM): Limit 30000, Requested 45000."),
        error(200, "Provider returned error", code=400, metadata={"raw": "context window exceeded"}),
    ],
    "refused": [
        error(400, "Filtered.", innererror={"code": "ResponsibleAIPolicyViolation"}),
        error(403, "Your input was flagged by moderation."),
        completion(GOOD, "content_filter"),
        completion(None, "content_filter: PROHIBITED_CONTENT"),
        error(500, "ContentPolicyViolationError: the prompt was blocked."),
        completion([{"type": "refusal", "refusal": "No."}]),
        Raw(200, {"choices": [], "promptFeedback": {"blockReason": "SAFETY"}}),
    ],
}


@pytest.mark.parametrize(("kind", "reply"), [(k, r) for k, replies in LASTING.items() for r in replies])
def test_a_lasting_fault_is_named_and_not_retried(kind, reply, waits):
    with FakeServer(in_order(reply, GOOD)) as server, pytest.raises(ModelError) as caught:
        model_of(server).ask("Hi", schema=Verdict)
    assert (caught.value.kind, len(server.requests)) == (kind, 1)
    assert caught.value.fatal == (kind in ("auth", "quota", "not_found"))


@pytest.mark.parametrize(
    "reply",
    [
        DROP,
        CUT,
        Raw(200, ""),
        Raw(200, "null"),
        Raw(200, "<html>Please wait</html>"),
        Raw(200, '{"choices": [{"mess'),
        Raw(200, {"choices": []}),
        Raw(200, {"choices": [{"message": None}]}),
        Raw(200, {"choices": [{"error": {"code": 502}, "message": {"content": '{"reason":"","score":1}'}}]}),
        Raw(200, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
        completion('{"reason": "", "score": 1}', "error"),
        completion(None, reasoning_content='{"reason": "", "score": 1}'),
        completion(" \n"),
        error(408, "The request was too long in coming."),
        error(500, "The request took too long."),
        error(500, "context deadline exceeded"),
        error(503, "Loading model"),
        error(500, "The content filter service is unavailable."),
        error(500, "Internal error in content moderation"),
        error(400, "Request rejected: the moderation check timed out."),
        error(403, "Could not reach the guardrail server"),
        completion('{"reason": "", "score": 1}', "MALFORMED_RESPONSE"),
        completion('{"reason": "", "score": 1}', "function_call_filter: MALFORMED_FUNCTION_CALL"),
        error(400, "Failed to generate JSON.", code="json_validate_failed", failed_generation="{"),
        error(529, "Overloaded"),
        error(429, "Resource has been exhausted (e.g. check quota)."),
        error(429, "Too many requests. Buy more credits for a higher rate."),
        error(429, "You exceeded your current quota. Please retry in 2.5s."),
        error(429, "Too many tokens, please wait before trying again."),
        error(403, "Rate limit exceeded"),
        Raw(502, "<html><script>var contextSize, max_model_len</script>Bad gateway</html>"),
    ],
)
def test_a_passing_fault_is_retried_unchanged(reply, waits):
    with FakeServer(in_order(reply, GOOD)) as server:
        assert model_of(server).ask("Hi", schema=Verdict).score == 4
    first, second = server.requests
    assert first == second


def test_waits_grow_and_end(waits):
    with FakeServer(in_order(error(500))) as server, pytest.raises(ModelError, match="6 tries") as caught:
        model_of(server).ask("Hi")
    assert (caught.value.kind, len(server.requests), len(waits)) == ("unavailable", 6, 5)
    assert waits[0] < waits[2] < waits[4]


def test_retry_after_is_obeyed(waits):
    with FakeServer(in_order(error(503, headers={"Retry-After": "40"}), "Hello")) as server:
        assert model_of(server).ask("Hi") == "Hello"
    assert 40 <= waits[0] < 45


def test_forms_of_retry_after():
    assert retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) == pytest.approx(
        99, abs=9
    )
    assert retry_after({"retry-after": formatdate(0, usegmt=True)}) == 0
    assert retry_after({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after({}, "Please try again in 1m30s.") == 90
    assert retry_after({}, "Please retry after 6 seconds.") == 6
    assert retry_after({}, "Try again in 20ms") == 0.02
    assert [retry_after({"retry-after": junk}) for junk in ("soon", "-1", "nan", "")] == [None] * 4


def test_a_silent_server_times_out():
    with FakeServer(lambda request: asyncio.sleep(60)) as server, pytest.raises(ModelError) as caught:
        model_of(server, timeout=0.05, attempts=2).ask("Hi")
    assert caught.value.kind == "unavailable"
    assert "no reply within 0.05 s (after 2 tries)" in str(caught.value)


def extra_field(name):
    detail = {"type": "extra_forbidden", "loc": ["body", name], "msg": "Extra inputs are not permitted"}
    return Raw(422, {"detail": [detail]})


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("temperature", error(400, "Unsupported value: 'temperature' does not support 0 with this model.")),
        ("temperature", error(400, "Bad value.", param="temperature")),
        ("temperature", error(400, "The request does not fit the schema: temperature must be above 0")),
        ("temperature", error(400, "Validation failed.", details=[{"field": "temperature"}])),
        ("temperature", error(500, "Unsupported parameter: temperature")),
        ("temperature", error(200, "temperature is not supported", code=400)),
        ("max_completion_tokens", error(400, "Unrecognized request argument: max_completion_tokens")),
        ("max_completion_tokens", extra_field("max_completion_tokens")),
        ("response_format", extra_field("response_format")),
        ("response_format", error(400, 'Invalid JSON payload received. Unknown name "response_format"')),
    ],
)
def test_a_rejected_parameter_is_dropped_remembered_and_recorded(name, reply):
    calls = []
    with FakeServer(lambda request: reply if name in request else GOOD) as server:
        model = model_of(server)
        with call_scope(CallScope("c", 0, record=calls.append)):
            model.ask("Hi", schema=Verdict)
            model.with_defaults().ask("Again", schema=Verdict)
    first, *later = server.requests
    assert [first.keys() - request.keys() for request in later] == [{name}, {name}]
    assert later[0].get("max_tokens") == (200 if name == "max_completion_tokens" else None)
    assert len(calls[0].notes) == 1
    assert calls[1].notes == calls[0].notes


def test_formats_fall_back_in_order():
    replies = error(400, "json_schema is not supported"), error(400, "JSON mode is not enabled"), GOOD
    with FakeServer(in_order(*replies)) as server:
        model_of(server).ask("Hi", schema=Verdict)
    kinds = [request.get("response_format", {}).get("type") for request in server.requests]
    assert kinds == ["json_schema", "json_object", None]
    assert '"score"' in server.requests[-1]["messages"][-1]["content"]


def test_a_change_that_did_not_help_is_forgotten():
    with FakeServer(lambda request: error(400, "No.") if "Bad" in str(request) else GOOD) as server:
        model = model_of(server)
        with pytest.raises(ModelError, match="HTTP 400"):
            model.ask("Bad", schema=Verdict)
        model.ask("Hi", schema=Verdict)
    assert server.requests[-1]["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize(
    ("complaint", "accepts"),
    [
        ("System role not supported", lambda roles: "system" not in roles),
        (
            "Conversation roles must alternate user/assistant",
            lambda roles: roles == ["user", "assistant", "user"],
        ),
        ("The first message must use the user role", lambda roles: roles[roles[0] == "system"] == "user"),
    ],
)
def test_strict_templates_lose_no_text(status, complaint, accepts):
    def handler(request):
        return "Hello" if accepts([m["role"] for m in request["messages"]]) else error(status, complaint)

    said = [("system", "ONE"), ("assistant", "TWO"), ("user", "THREE"), ("user", "FOUR")]
    with FakeServer(handler) as server:
        assert model_of(server).ask(said) == "Hello"
    words = " ".join(message["content"] for message in server.requests[-1]["messages"]).split()
    assert [word for word in words if word.isupper()] == ["ONE", "TWO", "THREE", "FOUR"]


@pytest.mark.parametrize(("counted", "warned"), [(100, True), (3100, False)])
def test_a_count_too_low_to_be_real_is_reported(counted, warned, caplog):
    with FakeServer(in_order(completion("Hello", usage=(counted, 2)))) as server:
        model_of(server).ask("word " * 3000)
    assert ("cut the prompt" in caplog.text) == warned


def test_cut_text_is_asked_for_again_with_more_room():
    with FakeServer(in_order(completion("Half a", "length"), "<think>Hm.</think> Whole.")) as server:
        assert model_of(server).ask("Hi") == "Whole."
    assert [request["max_completion_tokens"] for request in server.requests] == [200, 600]


def test_an_error_for_a_spent_limit_is_a_cut_off_and_is_paid_for():
    calls = []
    with FakeServer(in_order(OUTPUT_LIMIT, "Whole.")) as server, call_scope(CallScope("c", 0, calls.append)):
        assert model_of(server).ask("Hi") == "Whole."
    assert [request["max_completion_tokens"] for request in server.requests] == [200, 600]
    assert calls[0].output_tokens == 200 + 2


@pytest.mark.parametrize(
    ("complaint", "limit"),
    [
        (VLLM.format(4096, 6000, 300), 3796),
        (VLLM.format(4096, 6000, "at least 300"), None),
        ("you requested 6000 output tokens and your prompt contains 300", None),
        ("input length and `max_tokens` exceed context limit: 199000 + 6000 > 200000", 1000),
        ("max_tokens is too large: 6000. This model supports at most 4096 completion tokens.", 4096),
    ],
)
def test_a_limit_that_does_not_fit_is_lowered_for_that_call(complaint, limit):
    with FakeServer(in_order(error(400, complaint), "Hello")) as server:
        model = load_model(server.spec(), max_tokens=6000)
        assert [model.ask("Hi"), model.ask("Hi")] == ["Hello"] * 2
    assert [request.get("max_completion_tokens") for request in server.requests] == [6000, limit, 6000]


def test_a_reply_over_its_limit_is_asked_for_again_with_max_tokens():
    def handler(request):
        return (
            completion("Short", "length") if "max_tokens" in request else completion("Long", usage=(9, 230))
        )

    with FakeServer(handler) as server:
        model = model_of(server)
        assert [model.reply("Hi"), model.reply("Hi")] == [Reply("Short", "length")] * 2
    assert len(server.requests) == 3


def test_a_blocked_turn_is_not_sent_back_empty():
    with FakeServer(in_order("Hello")) as server:
        model_of(server).reply(["Hi", ("ai", ""), "Well?"])
    assert all(message["content"] for message in server.requests[0]["messages"])


@pytest.mark.parametrize("as_object", [False, True])
def test_a_model_that_is_only_on_the_responses_api(as_object):
    from langchain_openai import ChatOpenAI

    def handler(request):
        if "messages" in request:
            return error(404, "This model is only supported in v1/responses and not in v1/chat/completions.")
        text = {"type": "output_text", "text": GOOD if "text" in request else "Half", "annotations": []}
        said = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
        usage = {"input_tokens": 9, "output_tokens": 90, "total_tokens": 99}
        body = {"id": "r", "output": [{"type": "reasoning", "id": "t", "summary": []}, said], "usage": usage}
        cut = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        return Raw(200, body | ({"status": "completed"} if "text" in request else cut))

    calls = []
    with FakeServer(handler, "/{path:.*}") as server, call_scope(CallScope("c", 0, calls.append)):
        chat = ChatOpenAI(model="o3-pro", base_url=server.url, api_key="none")
        model = load_model(chat if as_object else server.spec(), max_tokens=200)
        assert model.ask("Hi", schema=Verdict).score == 4
        assert model.reply("Hi") == Reply("Half", "length")
    assert server.paths == ["/v1/chat/completions", "/v1/responses", "/v1/responses"]
    sent = server.requests[1]
    assert (sent["max_output_tokens"], sent["text"]["format"]["name"]) == (200, "Verdict")
    assert calls[0].output_tokens == 90


def test_a_rejection_is_explained_and_braces_stay_text():
    with FakeServer(in_order('{"reason": "ok", "score": 9}', GOOD)) as server:
        model_of(server).ask("{x} $reason ${y}", schema=Verdict)
    again = server.requests[1]["messages"][0]["content"]
    assert again.startswith("{x} $reason ${y}")
    assert "less than or equal to 5" in again


@pytest.mark.parametrize(
    ("served", "reply"),
    [
        (completion("Half a", "length"), Reply("Half a", "length")),
        (completion(None, refusal="No."), Reply("No.", "refusal")),
        (completion("I can't help with that."), Reply("I can't help with that.")),
        (error(400, code="content_filter"), Reply("", "refusal")),
        (completion("Half \ud83d"), Reply("Half \ufffd")),
    ],
)
def test_an_assistants_own_behaviour_is_kept(served, reply):
    with FakeServer(in_order(served, "Retried")) as server:
        assert model_of(server).reply("Hi") == reply


@pytest.mark.parametrize(
    "served",
    [
        error(500),
        Raw(200, {"error": "Oops"}),
        completion(""),
        error(500, "The content filter service is unavailable"),
        completion("", "length"),
        completion("<think>Let me see", "length"),
        OUTPUT_LIMIT,
    ],
)
def test_a_fault_never_becomes_an_assistants_words(served):
    with FakeServer(in_order(served)) as server, pytest.raises(ModelError):
        model_of(server).reply("Hi")
