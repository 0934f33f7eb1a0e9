"""OpenAI's Responses API, for models that are not served through chat completions."""

from collections.abc import Mapping
from typing import Any

from knowsim._models.backend import Completion
from knowsim._models.dialect import NEW_LIMIT, OLD_LIMIT, Shaped
from knowsim._models.faults import mapping
from knowsim._models.messages import text_of
from knowsim._models.replies import finished, refusal_in, tool_calls

_SMALLEST_LIMIT = 16


def text_format(response_format: Mapping[str, Any]) -> Mapping[str, Any]:
    return {"format": {"type": response_format["type"], **response_format.get("json_schema", {})}}


def request_body(model: str, sent: Shaped) -> Mapping[str, Any]:
    params = {"store": False, **sent.params}
    params.pop("stop", None)  # The reply is cut at a stop sequence when it is read.
    if limit := params.pop(NEW_LIMIT, None) or params.pop(OLD_LIMIT, None):
        params["max_output_tokens"] = max(limit, _SMALLEST_LIMIT)
    if form := params.pop("response_format", None):
        params["text"] = {**mapping(params.get("text")), **text_format(form)}
    if effort := params.pop("reasoning_effort", None):
        params["reasoning"] = {"effort": effort}
    return {"model": model, "input": sent.messages, **params}


def read_response(body: Mapping[str, Any]) -> Completion:
    said = [item for item in map(mapping, body["output"]) if item.get("type") == "message"]
    answers = [item for item in said if item.get("phase") != "commentary"]
    content: list[Any] = [block for item in answers for block in item.get("content") or ()]
    reason = mapping(body.get("incomplete_details")).get("reason") or body.get("status")
    completion = finished(text_of(content), refusal_in({}, content), reason, mapping(body.get("usage")))
    calls = [item for item in body["output"] if str(mapping(item).get("type")).endswith("_call")]
    completion.tool_calls = tool_calls(calls)
    return completion
