"""How a run was made, in the order that a reader would check it."""

from collections.abc import Mapping
from typing import Any

from knowsim._report.snapshot import Scores

_MODELS = ("user", "analyst", "judge")


def describe_protocol(protocol: Mapping[str, Any], scores: Scores) -> dict[str, object]:
    """Every stored setting appears. The run's salt does not, as it keeps conversation ids opaque."""
    settings, parts = dict(protocol.get("settings", {})), dict(protocol.get("parts", {}))
    shown: dict[str, object] = {name: protocol.get(name) for name in ("suite", "knowsim", "started")}
    if "assistants" in parts:
        shown["assistants"] = parts.pop("assistants")
    shown |= {name: settings.pop(name) or "none" for name in _MODELS if name in settings}
    if rubrics := [f"{found.rubric} ({key}), scored by {judge}" for (judge, key), found in scores.items()]:
        shown["rubric versions"] = rubrics
    if "early_stop" in settings and "rule" in settings:
        shown["stop rules"] = _stop_rules(settings)
    return shown | {name: value for name, value in (settings | parts).items() if value not in (None, {})}


def _stop_rules(settings: Mapping[str, Any]) -> list[str]:
    rule, cap = settings["rule"], f"Turn cap: {settings['turns']} turns."
    if not settings["early_stop"]:
        return [cap, "Early stopping was off."]
    return [
        "Mastery: every unit is known well.",
        f"Overload: at least {rule['overload_turns']} of the last {rule['overload_window']} turns were "
        f"overloaded, and levels rose at most {rule['overload_max_rises']} time(s) in them.",
        cap,
    ]
