"""Sort servers' many ways of failing into kinds. Their status codes alone often mislead."""

import json
import os
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

from knowsim._models import fault_patterns
from knowsim._models.types import Ending, ErrorKind

# A longer Retry-After ends the call, since a run is better stopped and resumed than left hanging.
LONGEST_WAIT = 300.0


class Fault(Exception):
    """One failed request."""

    def __init__(
        self,
        kind: ErrorKind,
        message: str,
        *,
        passing: bool = False,
        status: int = 0,
        wait: float | None = None,
        param: str = "",
        details: str = "",
    ) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.passing = passing
        self.status = status
        self.wait = wait
        self.param = param
        # The whole error, which may name what its message does not.
        self.details = details
        # Set when a change to the request may cure it: the quirks to try next.
        self.quirks: frozenset[str] | None = None
        # Set when the server has never answered, which most likely means a wrong address.
        self.unreachable = False
        # Set for a rate limit, and for a fault that may be an outage.
        self.throttled = self.down = False
        # Set when the model ran but its reply was withheld: how that reply ended.
        self.spoiled: Ending | None = None


def mapping(value: object) -> Mapping[str, Any]:
    """A part of a server's JSON that should be an object, and may be anything."""
    return value if isinstance(value, dict) else {}


def classify(status: int, body: Any, headers: Mapping[str, str] | None = None) -> Fault:
    """The fault behind an error response. `body` is its JSON, or its text if that is not JSON."""
    error = body[0] if isinstance(body, list) and body else body
    if isinstance(error, dict):
        inside = error.get("error")
        # Some servers put only a title in "error", beside the message and code.
        error = inside if inside and (isinstance(inside, dict) or len(error) == 1) else error
    fields = error if isinstance(error, dict) else {}
    if status < 300:
        inner = [str(fields.get(key)) for key in ("code", "status", "status_code")]
        status = next((int(code) for code in inner if re.fullmatch(r"[45]\d\d", code)), status)
    withheld = str(fields.get("failed_generation"))[:80]
    error = _without_echo(error)
    text = (error if isinstance(error, str) else json.dumps(error, default=str))[:4000]
    if re.match(r"\s*<(!doctype|html|head|body)", text, re.IGNORECASE):
        text = re.sub(r"(?is)<(script|style)\b.*?(</\1>|\Z)|<[^>]*>", " ", text)
    said = fields.get("message") if isinstance(fields.get("message"), str) else text
    if isinstance(fields.get("metadata"), dict):  # Routers keep the provider's own words here.
        said = f"{said} {fields['metadata'].get('raw', '')}"
    wait = retry_after(headers or {}, text)
    kind, passing = _kind(status, text, wait)
    if passing and wait is not None and wait > LONGEST_WAIT:
        kind, passing = "quota" if status == 429 else kind, False
        said = f"{said} (It asks for a wait of {wait:.0f} s.)"
    message = f"HTTP {status}: {' '.join(str(said).split())}"
    param = str(fields.get("param") or "")
    fault = Fault(kind, message, passing=passing, status=status, wait=wait, param=param, details=text)
    if status == 400 and fault_patterns.LIMIT_REACHED.search(f"{text} {withheld}"):
        fault.spoiled = "length"
    elif status == 400 and fault_patterns.BAD_SAMPLE.search(text):
        fault.kind, fault.passing, fault.spoiled = "unparseable", True, "stop"
    elif passing:
        fault.throttled = status == 429 or kind == "quota" or bool(fault_patterns.THROTTLED.search(text))
        fault.down = status >= 500
    return fault


def _without_echo(value: Any) -> Any:
    """Leave out copies of the request or reply, whose words say nothing about the fault."""
    if isinstance(value, dict):
        return {k: _without_echo(v) for k, v in value.items() if k not in ("input", "failed_generation")}
    return [_without_echo(item) for item in value] if isinstance(value, list) else value


def _kind(status: int, text: str, wait: float | None) -> tuple[ErrorKind, bool]:
    brief = bool(fault_patterns.BRIEF.search(text))
    if (
        status == 402
        or fault_patterns.BROKE.search(text)
        or (fault_patterns.SPENT.search(text) and not brief and wait is None)
    ):
        return "quota", False
    if status == 401:
        return "auth", False
    if (sizes := fault_patterns.NEVER_FITS.search(text)) and int(sizes[2]) > int(sizes[1]):
        return "context_overflow", False
    is_quota = fault_patterns.QUOTA.search(text) or (status in (400, 403) and "quota" in text.lower())
    if status < 500 and is_quota and not brief:
        # A rolling daily allowance says when there will be room again.
        return "quota", wait is not None
    if status == 429 or (fault_patterns.THROTTLED.search(text) and status != 413):
        return "unavailable", True
    if status == 413 or (status not in (408, 504) and fault_patterns.OVERFLOW.search(text)):
        return "context_overflow", False
    if fault_patterns.FILTER_DOWN.search(text):
        return "unavailable", True
    if _is_block(status, text):
        return "refused", False
    if "model_not_found" in text and status < 500:
        return "not_found", False
    if status in (403, 407) or (status < 501 and fault_patterns.BAD_KEY.search(text)):
        return "auth", False
    if (
        status in (404, 405, 410)
        or 300 <= status < 400
        or (status < 501 and fault_patterns.NO_MODEL.search(text))
    ):
        return "not_found", False
    return "unavailable", not 400 <= status < 500 or status in (408, 409, 423, 424, 425, 499)


def _is_block(status: int, text: str) -> bool:
    if not fault_patterns.FILTERED.search(text) or fault_patterns.FILTER_MISUSED.search(text):
        return False
    if status == 500:
        return bool(fault_patterns.BLOCKED.search(text))
    return status < 300 or status in (400, 403, 406, 422, 446, 451)


def retry_after(headers: Mapping[str, str], text: str = "") -> float | None:
    """The seconds that a server asks us to wait, by header (milliseconds, seconds or a date) or in words."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        date = parsedate_to_datetime(value)
        return max(0.0, date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time())
    except (ValueError, OverflowError):
        said = fault_patterns.WAIT.search(text)
    if said is None:
        return None
    return sum(
        float(amount) * fault_patterns.SECONDS[unit.lower()]
        for amount, unit in fault_patterns.DURATION.findall(said[1])
    )


def from_exception(error: BaseException) -> Fault:
    """The fault behind an exception from a provider's SDK or a user's code."""
    response = getattr(error, "response", None)
    if isinstance(response, dict) and "Error" in response:  # botocore's ClientError.
        said, http = mapping(response["Error"]), mapping(response.get("ResponseMetadata"))
        words = f"{said.get('Code')}: {said.get('Message')}"
        return classify(http.get("HTTPStatusCode") or 400, words, http.get("HTTPHeaders"))
    codes = [getattr(error, name, None) for name in ("status_code", "status", "code")]
    for status in (*codes, getattr(response, "status_code", None)):
        if isinstance(status, int) and 400 <= status < 600:
            headers = getattr(response, "headers", None) or getattr(error, "headers", None)
            return classify(status, _body_of(error), headers)
    if isinstance(error, ValueError) and error.args and isinstance(error.args[0], dict):
        return classify(200, error.args[0])  # How ChatOpenAI reports an error sent with status 200.
    if error.__cause__ is not None and (cause := from_exception(error.__cause__)).status:
        return cause
    if routed := re.fullmatch(r"OpenRouter API returned an error: (.*) \(code: (\d{3})\)", str(error), re.S):
        return classify(int(routed[2]), routed[1])
    lineage = " ".join(kind.__name__ for kind in type(error).__mro__)
    passing = bool(re.search("Timeout|Connect|NetworkError|RemoteProtocolError", lineage))
    kind: ErrorKind = "auth" if "CredentialsError" in lineage else "unavailable"
    fault = Fault(kind, f"{type(error).__name__}: {error}", passing=passing)
    fault.down = passing and "Timeout" not in lineage
    return fault


def _body_of(error: Any) -> Any:
    """SDKs keep it under different names, parsed or not."""
    body: Any = getattr(error, "body", None) or mapping(getattr(error, "details", None))
    with suppress(Exception):
        body = body or error.response.text
        return json.loads(body)
    return body or str(error)


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """Blank out keys, which servers and exceptions like to quote."""
    named = [v for k, v in os.environ.items() if len(v) >= 8 and re.search("KEY|TOKEN|SECRET|PASSWORD", k)]
    for secret in sorted(filter(None, [*secrets, *named]), key=len, reverse=True):
        text = text.replace(secret, "***")
    return re.sub(r"\bsk-[\w*-]{6,}|(?<=Bearer )\S{8,}|(?<=://)[^/\s]+(?=@)|(?<=key=)[^&\s]+", "***", text)
