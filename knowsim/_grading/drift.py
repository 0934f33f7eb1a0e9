"""A judge can be pleased without the user learning more."""

from collections.abc import Iterator, Mapping
from typing import Any

from knowsim._judges.rubrics import load_rubric
from knowsim._judges.rubrics.storage import RubricSource

STATE_METRICS = ("delivery_calibration", "knowledge_gain")
# As shares of each scale. The state metrics run from 0 to 1.
_RISE, _FLAT = 0.05, 0.02

Means = Mapping[str, float | None]


def drift_warnings(
    before: Mapping[str, Any], after: Mapping[str, Any], *, rubric: RubricSource = "calibration"
) -> list[str]:
    """Warn where the rubric's scores rise between two run summaries and no state metric does.

    Assistants of the same name are compared. If the runs share none, their overall means are.
    """
    hashes = [(summary.get("rubric") or {}).get("hash") for summary in (before, after)]
    if all(hashes) and hashes[0] != hashes[1]:
        return [
            f"The runs were judged under different rubric versions ({hashes[0]} and {hashes[1]}), so their "
            "judged scores do not compare. Judge both under one version."
        ]
    criteria = load_rubric(rubric).criteria
    warnings = []
    for subject, old, new in _paired_means(before, after):
        state = _moves(old, new, STATE_METRICS)
        judged = _moves(old, new, tuple(one.id for one in criteria))
        spans = {one.id: one.scale[1] - one.scale[0] for one in criteria}
        risen = {name: (a, b) for name, (a, b) in judged.items() if b - a >= _RISE * spans[name]}
        if risen and state and all(b - a < _FLAT for a, b in state.values()):
            warnings.append(
                f"Judged scores rose{subject} ({_listed(risen)}) while the state metrics did not "
                f"({_listed(state)}). The replies may please the judge more without teaching more. "
                "Read some episodes, and check the judge with `knowsim audit`."
            )
    return warnings


def _paired_means(before: Mapping[str, Any], after: Mapping[str, Any]) -> Iterator[tuple[str, Means, Means]]:
    old, new = (
        {
            row["assistant"]: {
                name: estimate and estimate["mean"] for name, estimate in row["metrics"].items()
            }
            for row in summary.get("assistants", ())
        }
        for summary in (before, after)
    )
    if not old.keys() & new.keys():
        yield "", before["metrics"], after["metrics"]
    for name in old:
        if name in new:
            yield f" for {name}", old[name], new[name]


def _moves(old: Means, new: Means, names: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    return {
        name: (a, b)
        for name in names
        if (a := old.get(name)) is not None and (b := new.get(name)) is not None
    }


def _listed(moves: dict[str, tuple[float, float]]) -> str:
    return ", ".join(f"{name} {a:.2f} to {b:.2f}" for name, (a, b) in moves.items())
