"""How a tutoring run's results are shown."""

from collections.abc import Sequence

from knowsim._judges import Judge
from knowsim._knowledge import CONDITIONS
from knowsim._runner import Layout

_HEADLINE = ("delivery_calibration", "knowledge_gain", "cognitive_overload", "targeting")
_MISCONCEPTIONS = tuple(f"misconceptions_{what}" for what in ("surfaced", "resolved", "endorsed"))
_PROBE = ("probe_level_error", "probe_level_error_baseline", "probe_belief_f1", "probe_belief_f1_baseline")
_SHARES = (
    *_HEADLINE,
    *_MISCONCEPTIONS,
    *_PROBE[2:],
    *(
        f"{c}_{what}"
        for c in CONDITIONS
        for what in ("adapted", "adapted_shown", "adapted_hidden", "unrepaired")
    ),
    "load_ratio",
    "replies_cut_off",
    "replies_refused",
)


def tutoring_layout(judge: Judge | None, custom: Sequence[str], turns: int) -> Layout:
    criteria = judge.rubric.criteria if judge else ()
    bounds: dict[str, tuple[float, float]] = dict.fromkeys(_SHARES, (0, 1))
    bounds |= dict.fromkeys(_PROBE[:2], (0, 3))
    bounds |= dict.fromkeys(("turns", *(f"{c}_turns_to_repair" for c in CONDITIONS)), (1, turns))
    bounds |= {criterion.id: criterion.scale for criterion in criteria}
    tables = {
        "Adaptation: the share of needs met, and replies until repair": tuple(
            f"{condition}_{what}" for condition in CONDITIONS for what in ("adapted", "turns_to_repair")
        ),
        "Misconceptions: shares of those held": _MISCONCEPTIONS,
        "Detection probe, beside a guess that ignores the conversation": _PROBE,
        "Judge": tuple(criterion.id for criterion in criteria),
        "Shares of replies that were cut off or refused": ("replies_cut_off", "replies_refused"),
        "Custom metrics": tuple(custom),
    }
    return Layout(("level", "persona", "topic"), (*_HEADLINE, "turns"), tables, bounds)
