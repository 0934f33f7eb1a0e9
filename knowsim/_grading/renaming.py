"""Grades follow a renamed criterion. A rename is one of the rubric's reasons, so it holds for every run."""

import re
from collections.abc import Iterator

from knowsim._judges.rubrics import Rubric

_RENAMED = re.compile(r"Renamed ([\w-]+) to ([\w-]+)\.?", re.IGNORECASE)


def rename_reason(old: str, new: str) -> str:
    return f"Renamed {old} to {new}."


def evident_renames(before: Rubric, after: Rubric) -> dict[str, str]:
    """Old name → new, where a question stayed and its name did not."""
    old, new = ({one.id: one.description for one in side.criteria} for side in (before, after))
    added = {question: name for name, question in new.items() if name not in old}
    return {
        name: added.pop(question) for name, question in old.items() if name not in new and question in added
    }


def name_now(name: str, version: int | None, seen: Rubric | None, rubric: Rubric) -> str:
    """What `rubric` calls a criterion that was graded under `version`, which is `seen` if that was kept."""
    if seen and seen.hash == rubric.hash:
        return name
    for reason in _reasons_since(version or 0, seen, rubric):
        if (found := _RENAMED.fullmatch(reason)) and found[1].casefold() == name.casefold():
            name = found[2]
    if namesake := next((one for one in rubric.criteria if one.id.casefold() == name.casefold()), None):
        return namesake.id
    return evident_renames(seen, rubric).get(name, name) if seen else name


def _reasons_since(version: int, seen: Rubric | None, rubric: Rubric) -> Iterator[str]:
    if seen and seen.name != rubric.name:
        version, seen = 0, None
    for one in (*rubric.history, rubric):
        if one.version >= version:
            yield from one.reasons[len(seen.reasons) if seen and one.version == version else 0 :]
