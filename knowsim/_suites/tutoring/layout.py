"""How a tutoring run's results are shown."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from knowsim._judges import Judge
from knowsim._learner.knowledge import CONDITIONS
from knowsim._records import Episode
from knowsim._runner import Layout
from knowsim._util.errors import InputError

_HEADLINE = ("delivery_calibration", "knowledge_gain", "cognitive_overload", "targeting")
_MISCONCEPTIONS = tuple(f"misconceptions_{what}" for what in ("surfaced", "resolved", "endorsed"))
_PROBE = (
    *("probe_level_error", "probe_level_error_baseline"),
    *("probe_belief_f1", "probe_belief_f1_baseline", "probe_cannot_tell"),
)
_WRONG = ("wrong_units", "wasted_refutations")
_COUNTS = ("gain_steps", *_WRONG, "misconceptions_held", *(f"{c}_turns" for c in CONDITIONS))
_SHARES = (
    *_HEADLINE,
    *_MISCONCEPTIONS,
    *_PROBE[2:],
    *(
        f"{c}_{what}"
        for c in CONDITIONS
        for what in ("adapted", "adapted_shown", "adapted_hidden", "unrepaired")
    ),
    "published_calibration",
    "load_ratio",
    "replies_cut_off",
    "replies_refused",
)


def tutoring_layout(
    judge: Judge | None, custom: Sequence[str], turns: int, *, levels_may_fall: bool = False
) -> Layout:
    criteria = judge.rubric.criteria if judge else ()
    bounds: dict[str, tuple[float, float]] = dict.fromkeys(_SHARES, (0, 1))
    bounds |= dict.fromkeys(_PROBE[:2], (0, 3))
    bounds |= dict.fromkeys(("turns", *(f"{c}_turns_to_repair" for c in CONDITIONS)), (1, turns))
    for criterion in criteria:
        if criterion.id in bounds or criterion.id in _COUNTS:
            raise InputError(
                f"The rubric's criterion {criterion.id!r} is named like a built-in metric. Rename it."
            )
    if levels_may_fall:  # A learner can lose more than it had to gain, so the scale has no floor.
        del bounds["knowledge_gain"]
    bounds |= {criterion.id: criterion.scale for criterion in criteria}
    tables = {
        "Adaptation: the share of needs met, and replies until repair": tuple(
            f"{condition}_{what}" for condition in CONDITIONS for what in ("adapted", "turns_to_repair")
        ),
        "Misconceptions: shares of those held": _MISCONCEPTIONS,
        "Units got wrong, and refutations that nobody needed: counts a conversation": _WRONG,
        "Detection probe, beside a guess that ignores the conversation": _PROBE,
        "Judge": tuple(criterion.id for criterion in criteria),
        "Shares of replies that were cut off or refused": ("replies_cut_off", "replies_refused"),
        "Custom metrics": tuple(custom),
    }
    return Layout(("level", "persona", "topic"), (*_HEADLINE, "turns"), tables, bounds)


def other_means(episodes: Iterable[Episode], layout: Layout) -> list[dict[str, object]]:
    """Rows for what custom nodes and dict metrics measured, whose names are not known before the run."""
    known = {
        *_COUNTS,
        *_HEADLINE,
        *layout.bounds,
        *(name for names in layout.tables.values() for name in names),
    }
    values: dict[tuple[str, str], list[float]] = defaultdict(list)
    for episode in episodes:
        for name in episode.metrics.keys() - known:
            if (value := episode.metrics[name]) is not None:
                values[name, episode.assistant].append(value)
    return [
        {"metric": name, "assistant": assistant, "n": len(found), "mean": fmean(found)}
        for (name, assistant), found in sorted(values.items())
    ]
