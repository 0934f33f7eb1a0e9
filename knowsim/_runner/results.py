"""What a suite hands the runner and what the runner stores, as types. All but verdicts are JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from knowsim._records import Verdict

# What decides a suite's results, by name, with no secret.
Definition = Mapping[str, object]
# Kind (such as "assistants") → name → its definition.
Parts = Mapping[str, Definition]
Rows = Sequence[Mapping[str, object]]


class Identity(TypedDict):
    suite: str
    settings: Definition
    parts: dict[str, dict[str, object]]


class RunProtocol(Identity):
    """The record of how a run, or a pass over one, was made."""

    format_version: int
    knowsim: str
    started: str
    # Makes conversation ids opaque, and different from those of any other run.
    salt: str
    layout: Mapping[str, Any]
    indicative: bool


class Status(TypedDict):
    planned: int
    # The folder's episodes that the latest command did not ask for, by state.
    others: Mapping[str, int]
    stopped: str | None


class Outcome(TypedDict, total=False):
    """What playing a job adds to its episode."""

    messages: Sequence[Mapping[str, Any]]
    metrics: dict[str, float | None]
    details: Mapping[str, object]
    verdicts: Sequence[Verdict]
    unscored: Mapping[str, str]
    needs_retry: bool


class Table(TypedDict):
    title: str
    rows: Rows


class Findings(TypedDict, total=False):
    """Results beyond means by group. They join the summary, with the keys that a subclass adds."""

    metrics: Mapping[str, float | None]
    tables: list[Table]
    warnings: list[str]


def tables_of(titled: Mapping[str, Rows]) -> list[Table]:
    """Those that have rows."""
    return [Table(title=title, rows=rows) for title, rows in titled.items() if rows]
