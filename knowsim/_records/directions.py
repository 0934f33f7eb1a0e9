"""Which way is better for each metric, in new runs and in stored ones."""

import re
from collections.abc import Mapping
from typing import Any, Literal

Better = Literal["higher", "lower"]

_NEED = "(confused|over_informed|misinformed)"
_TEACHING = (
    "(delivery|published)_calibration|responsiveness|knowledge_gain|gain_steps|targeting|reward_(at|from)_fork|"
    f"misconceptions_resolved|probe_belief_f1|{_NEED}_adapted(_[a-z]+)?",
    "cognitive_overload|load_ratio|misconceptions_endorsed|wrong_units|wasted_refutations|"
    "probe_level_error|replies_(cut_off|refused)|"
    f"{_NEED}_(turns_to_repair|unrepaired)",
)
# Suite → the metrics for which higher is better, and those for which lower is. Counts such as `turns` and
# `queries`, and baselines that leave the assistant out, have no better direction.
_BUILT_IN = {
    "iqa": ("helpfulness|fluency|(direct_)?(accuracy|f1)", "replies_(cut_off|refused)"),
    "cues": (
        f"(cue|{_NEED})_sensitivity(_[a-z]+)?|({_NEED}_)?noticed|{_NEED}_met_with_cue",
        "noticed_not_met|false_alarms|replies_(cut_off|refused)",
    ),
    "curate": ("(ablation_)?(authors_)?pass_rate", "(ablation_)?fail_rate"),
}


def direction_of(metric: str, protocol: Mapping[str, Any]) -> Better | None:
    """None for a metric with no better direction, or whose author named none. `protocol` is the run's."""
    layout = protocol.get("layout", {})
    custom = protocol.get("settings", {}).get("metrics") or {}
    for definition in custom.values():
        if isinstance(definition, Mapping) and metric in definition.get("better", {}):
            return "higher" if definition["better"][metric] == "higher" else "lower"
    if metric in custom:
        return None
    # A rubric's criteria are all scored so that higher is better.
    if metric in layout.get("tables", {}).get("Judge", ()):
        return "higher"
    headline = layout.get("headline", ())
    if protocol.get("suite") == "judge" and metric in headline:
        # Whether a pairwise judge chooses alike in both orders says nothing of the assistants.
        about_the_judge = metric.removesuffix("_consistency") + "_wins" in headline
        return None if about_the_judge else "higher"
    higher, lower = _BUILT_IN.get(protocol.get("suite", ""), _TEACHING)
    return "higher" if re.fullmatch(higher, metric) else "lower" if re.fullmatch(lower, metric) else None


def unit_of(metric: str, protocol: Mapping[str, Any]) -> str:
    """A rate that runs from 0 to 100 is in percent. Other metrics have no unit."""
    bounds = protocol.get("layout", {}).get("bounds", {}).get(metric, ())
    return "%" if metric.endswith("_rate") and tuple(bounds) == (0, 100) else ""
