"""The versioned record of one conversation, and a judge's verdict on it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from knowsim._util.display import html


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Score(_Record):
    """One criterion. A value of None is unscored, never zero, and `reason` says why."""

    value: float | None
    reason: str = ""
    turn: int | None = None
    quote: str = ""


class Verdict(_Record):
    """What one judge, panel or debate made of an episode under one version of a rubric."""

    format_version: Literal[1] = 1
    judge: str
    model: str = ""
    rubric: str = ""
    rubric_version: int = 0
    rubric_hash: str = ""
    prompt_hash: str = ""
    scores: dict[str, Score] = {}
    # Set when the judge itself failed; running the command again retries it.
    error: str | None = None
    details: dict[str, Any] = {}


class Episode(_Record):
    """One conversation. A failed one has an `error` and no metrics."""

    format_version: Literal[1] = 1
    id: str
    suite: str = "tutoring"
    status: Literal["complete", "failed"] = "complete"
    error: str | None = None
    assistant: str = ""
    # The same for every assistant, so comparisons are paired.
    case: str = ""
    # Episodes of one cluster, such as a topic, are not independent.
    cluster: str = ""
    factors: dict[str, str] = {}
    seed: int = 0
    messages: list[dict[str, str]] = []
    metrics: dict[str, float | None] = {}
    # What could not be scored → why.
    unscored: dict[str, str] = {}
    # A step after the conversation failed, and running the command again retries it.
    needs_retry: bool = False
    details: dict[str, Any] = {}
    verdicts: list[Verdict] = []

    def _repr_html_(self) -> str:
        return html("episode", self)
