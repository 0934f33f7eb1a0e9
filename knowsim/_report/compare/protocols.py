"""Whether two runs measured the same thing."""

from collections.abc import Iterator, Mapping
from typing import Any

from knowsim._runner.folder import differences

# These add metrics of their own, and change no other.
_EXTRAS = ("probe", "baselines")
# What is being compared, as opposed to what it is measured with.
_UNDER_TEST = ("assistants", "players", "transcripts")


def protocol_differences(first: Mapping[str, Any], second: Mapping[str, Any]) -> Iterator[str]:
    """Each difference in simulator, rule, judge, rubric, limits or shared material, in words."""
    if first.get("suite") != second.get("suite"):
        yield from differences(first.get("suite"), second.get("suite"), "suite")
        return
    old, new = (
        {name: value for name, value in one.get("settings", {}).items() if name not in _EXTRAS}
        for one in (first, second)
    )
    # The first release recorded no version.
    if (was := old.pop("learner", 1)) != (now := new.pop("learner", 1)):
        yield f"the simulated learner was version {was} and is now version {now}, which scores differently"
    yield from _in_both(old.pop("metrics", {}), new.pop("metrics", {}), "metrics")
    yield from differences(old, new)
    for kind, members in first.get("parts", {}).items():
        if kind not in _UNDER_TEST:
            yield from _in_both(members, second.get("parts", {}).get(kind, {}), kind)


def _in_both(old: Mapping[str, Any], new: Mapping[str, Any], kind: str) -> Iterator[str]:
    """What only one run has is never paired, so it cannot mislead."""
    for name in old:
        if name in new:
            yield from differences(old[name], new[name], f"{kind}.{name}")
