"""Labelled conversations: from a run or its export, a file of signals, or the published KnowSim records."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from knowsim._learner.knowledge import LEARNER_VERSION, KnowledgeState, Labels, Topic, starting_state
from knowsim._learner.knowledge.state import Attempt, Teaching
from knowsim._learner.topics import published_topic
from knowsim._learner.topics.edges import prerequisites
from knowsim._records import Episode
from knowsim._records.store import FILE_NAME
from knowsim._runner import Run
from knowsim._util.errors import InputError
from knowsim._util.files import Row, check_version, read_records, validate

_log = logging.getLogger("knowsim")


@dataclass(frozen=True)
class Recording:
    id: str
    topic: Topic
    start: KnowledgeState
    turns: list[Labels]
    # The record of the rule that it was made with, which is empty for the published one.
    rule: dict[str, JsonValue] = field(default_factory=dict)
    messages: list[dict[str, str]] = field(default_factory=list)
    learner: int = LEARNER_VERSION
    # An episode's levels after each turn, which its own rule should give again.
    levels: list[dict[str, int]] | None = None


class _Open(BaseModel):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


class _Signal(BaseModel):
    model_config = ConfigDict(extra="forbid")

    teaching: Teaching = "not_mentioned"
    attempt: Attempt = "none"


class _Turn(_Open):
    signals: dict[str, _Signal]


class _Signals(_Open):
    id: str
    units: list[str]
    edges: list[tuple[str, str]]
    initial: dict[str, int | str]
    turns: list[_Turn] = Field(min_length=1)


class _PublishedLabel(_Open):
    id: str
    teaching_quality: Teaching
    user_attempt_type: Attempt = "none"


class _PublishedLevel(_Open):
    state: str


class _Published(_Open):
    problem_id: str
    conversation: list[tuple[str, str]] = []
    knowledge_state_history: list[dict[str, _PublishedLevel]] = Field(min_length=1)
    iu_analysis_history: list[list[_PublishedLabel]] = Field(min_length=1)


class _State(_Open):
    levels: dict[str, int]
    beliefs: dict[str, float] = {}
    carry: dict[str, float] = {}
    voiced: list[str] = []
    doubted: list[str] = []
    memory: dict[str, JsonValue] = {}


class _Step(_Open):
    labels: Labels
    state: _State | None = None


class _Details(_Open):
    topic: Topic
    start: _State
    steps: list[_Step]
    rule: dict[str, JsonValue] = {}
    learner: int = 1


def read_recordings(source: str | os.PathLike[str]) -> Iterator[Recording]:
    """A file is checked whole before any of it is given."""
    path = Path(source).expanduser()
    if path.name == FILE_NAME or (path.is_dir() and not _record_files(path)):
        return _of_episodes(Run(path).episodes(), path)
    rows = [
        (one, row) for one in (_record_files(path) if path.is_dir() else [path]) for row in read_records(one)
    ]
    if all(row.find("status") and not row.find("units") for _, row in rows):
        for _, row in rows:
            check_version(row, 1, row.where)
        return iter(list(_of_episodes((validate(Episode, row, row.where) for _, row in rows), path)))
    return iter([_published(row, one) if row.find("problem_id") else _signals(row) for one, row in rows])


def _record_files(folder: Path) -> list[Path]:
    return [] if (folder / FILE_NAME).exists() else sorted(folder.glob("*.json"))


def _of_episodes(episodes: Iterable[Episode], path: Path) -> Iterator[Recording]:
    given = skipped = 0
    for episode in episodes:
        if episode.status != "complete" or not episode.details.get("steps"):
            skipped += 1
            continue
        given += 1
        where = f"{path}, episode {episode.id}"
        details = validate(_Details, episode.details, where)
        if details.learner > LEARNER_VERSION:
            raise InputError(f"{where}: was made by a newer learner than this knowsim has. Upgrade knowsim.")
        turns = [step.labels for step in details.steps]
        _checked(details.topic, details.start.levels, turns, where)
        yield Recording(
            episode.id,
            details.topic,
            KnowledgeState(**dict(details.start)),
            turns,
            details.rule,
            episode.messages,
            details.learner,
            [step.state.levels for step in details.steps if step.state] or None,
        )
    if not given:
        raise InputError(f"{path}: holds no complete conversation with a learner's state to replay.")
    if skipped:
        _log.warning("%s: left out %d episodes that failed or have no learner's state.", path, skipped)


def _signals(row: Row) -> Recording:
    given = validate(_Signals, row, row.where)
    if unknown := [unit for edge in given.edges for unit in edge if unit not in given.units]:
        raise InputError(f"{row.where}: an edge names the unknown unit {unknown[0]!r}.")
    required = prerequisites(given.id, dict.fromkeys(given.units, 0), given.edges)
    units = [{"id": unit, "concept": unit, "requires": required[unit]} for unit in given.units]
    topic = validate(Topic, {"id": given.id, "question": given.id, "units": units}, row.where)
    turns = [
        Labels(
            teaching={unit: signal.teaching for unit, signal in turn.signals.items()},
            attempts={unit: signal.attempt for unit, signal in turn.signals.items()},
        )
        for turn in given.turns
    ]
    return Recording(given.id, topic, _checked(topic, given.initial, turns, row.where), turns)


def _published(row: Row, path: Path) -> Recording:
    given = validate(_Published, row, row.where)
    topic = published_topic(path, given.problem_id)
    # Units are keyed "<id>: <concept>".
    levels = {
        key.partition(":")[0].strip(): one.state for key, one in given.knowledge_state_history[0].items()
    }
    turns = [
        Labels(
            teaching={label.id: label.teaching_quality for label in labels},
            attempts={label.id: label.user_attempt_type for label in labels},
        )
        for labels in given.iu_analysis_history
    ]
    messages = [{"role": role, "content": text} for role, text in given.conversation]
    return Recording(given.problem_id, topic, _checked(topic, levels, turns, row.where), turns, {}, messages)


def _checked(
    topic: Topic, levels: Mapping[str, int | str], turns: list[Labels], where: str
) -> KnowledgeState:
    """The starting state, once it and every label are seen to fit the topic."""
    for number, labels in enumerate(turns, 1):
        if unknown := (labels.teaching.keys() | labels.attempts.keys()) - set(topic.order):
            raise InputError(f"{where}, turn {number}: names the unknown unit {min(unknown)!r}.")
        if unknown := {*labels.beliefs, *labels.voiced} - {wrong.id for wrong in topic.misconceptions}:
            raise InputError(f"{where}, turn {number}: names the unknown misconception {min(unknown)!r}.")
    try:
        return starting_state(topic, "", 0, levels=levels, beliefs=())
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
