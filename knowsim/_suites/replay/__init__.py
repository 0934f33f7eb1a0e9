"""Apply the learning rule again to recorded labels, with no model call."""

import logging
import os
from collections.abc import Iterator, Mapping

from typing_extensions import TypedDict

from knowsim._learner.knowledge import (
    LEVEL_NAMES,
    LearningRule,
    Step,
    replay_steps,
    state_metrics,
    stop_point,
)
from knowsim._learner.rules import Rule, load_rule, recorded_rule, rule_from_flags
from knowsim._runner import Run
from knowsim._suites.replay.sources import Recording, read_recordings
from knowsim._util.errors import InputError

Source = str | os.PathLike[str] | Run
GivenRule = Rule | str | Mapping[str, object] | None
_log = logging.getLogger("knowsim")


class Replayed(TypedDict):
    id: str
    # Each unit's level, by name, after each turn.
    states: list[dict[str, str]]
    stop_turn: int | None
    stop_reason: str | None
    metrics: dict[str, float]
    metrics_at_stop: dict[str, float]


def replay(source: Source, rule: GivenRule = None) -> list[Replayed]:
    """Each conversation's `id`, `states`, `stop_turn`, `stop_reason`, `metrics` and `metrics_at_stop`.

    `rule` is a whole rule, its name, or the settings to change in the one that was recorded.
    A custom rule that was recorded is loaded from its file, which runs that file.
    """
    return list(replay_lazily(source, rule))


def replay_lazily(source: Source, rule: GivenRule) -> Iterator[Replayed]:
    changes = rule_from_flags([rule]) if isinstance(rule, str) else rule or {}
    is_whole = not isinstance(changes, Mapping) or "name" in changes
    whole, strayed = load_rule(rule) if is_whole else None, 0
    for recording in read_recordings(source.folder if isinstance(source, Run) else source):
        used = whole or _recorded(recording, changes)  # type: ignore[arg-type]
        steps = replay_steps(used, recording.topic, recording.start, recording.turns, recording.learner)
        strayed += not rule and recording.levels not in (None, [step["state"]["levels"] for step in steps])
        yield _result(recording, used, steps)
    if strayed:
        _log.warning(
            "%d conversations did not replay as they went: their learner was moved by chance, or by "
            "code that the run did not record. If that was a rule, give it with --rule.",
            strayed,
        )


def _recorded(recording: Recording, changes: Mapping[str, object]) -> LearningRule:
    try:
        rule = recorded_rule(recording.rule)
    except InputError as error:
        raise InputError(f"{error} Say which rule to replay with: --rule, or rule= in Python.") from None
    return recorded_rule(recording.rule, changes) if changes else rule


def _result(recording: Recording, rule: LearningRule, steps: list[Step]) -> Replayed:
    stop_turn, reason = stop_point(steps, rule)
    return {
        "id": recording.id,
        "states": [{u: LEVEL_NAMES[level] for u, level in step["state"]["levels"].items()} for step in steps],
        "stop_turn": stop_turn,
        "stop_reason": reason,
        "metrics": state_metrics(recording.start.levels, steps),
        "metrics_at_stop": state_metrics(recording.start.levels, steps[:stop_turn]),
    }
