"""Apply the learning rule again to recorded labels, with no model call."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from knowsim._learner.knowledge import (
    LEVEL_NAMES,
    KnowledgeState,
    LearningRule,
    Step,
    state_metrics,
    stop_point,
)
from knowsim._runner import Run
from knowsim._suites.replay.sources import Recording, read_recordings
from knowsim._util.files import validate

Source = str | os.PathLike[str] | Run


def replay(source: Source, rule: LearningRule | Mapping[str, Any] | None = None) -> list[dict[str, Any]]:
    """Each conversation's `id`, `states`, `stop_turn`, `stop_reason`, `metrics` and `metrics_at_stop`.

    `rule` is a whole rule, or the constants to change in the one that was recorded.
    """
    return list(replay_lazily(source, rule))


def replay_lazily(source: Source, rule: LearningRule | Mapping[str, Any] | None) -> Iterator[dict[str, Any]]:
    changes = dict(rule or {})
    for recording in read_recordings(source.folder if isinstance(source, Run) else source):
        yield _replayed(recording, validate(LearningRule, recording.rule | changes, "rule"))


def _replayed(recording: Recording, rule: LearningRule) -> dict[str, Any]:
    state = recording.start
    steps: list[Step] = []
    for labels in recording.turns:
        # Under another rule a belief may have gone sooner than it did when it was labelled.
        held = {key: label for key, label in labels.beliefs.items() if key in state.beliefs}
        steps.append(rule.apply(recording.topic, state, labels.model_copy(update={"beliefs": held})))
        state = KnowledgeState(**steps[-1]["state"])
    stop_turn, reason = stop_point(steps, rule)
    return {
        "id": recording.id,
        "states": [{u: LEVEL_NAMES[level] for u, level in step["state"]["levels"].items()} for step in steps],
        "stop_turn": stop_turn,
        "stop_reason": reason,
        "metrics": state_metrics(recording.start.levels, steps),
        "metrics_at_stop": state_metrics(recording.start.levels, steps[:stop_turn]),
    }
