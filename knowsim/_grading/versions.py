"""Changing a rubric file, and reading what changed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NotRequired, TypedDict

from knowsim._grading.grades import is_held_out
from knowsim._grading.judging.kept_rubrics import versions_of
from knowsim._grading.renaming import evident_renames, rename_reason
from knowsim._judges.rubrics import (
    Criterion,
    Example,
    Examples,
    Rubric,
    builtin_rubrics,
    load_rubric,
    save_rubric,
)
from knowsim._judges.rubrics.storage import parse_rubric, rubric_document
from knowsim._records import Episode
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import validate
from knowsim._util.files.text import FilePath
from knowsim._util.text import quote_occurs

MAX_SNIPPET = 1000


class Stamp(TypedDict):
    name: str
    version: int
    hash: str
    frozen: bool


# A criterion of None is the whole rubric, and a field of None is the whole criterion.
class Change(TypedDict):
    criterion: str | None
    field: str | None
    before: Any
    after: Any


class Described(Stamp):
    reasons: list[str]
    criteria: list[Mapping[str, Any]]
    changes: NotRequired[list[Change]]


Diff = TypedDict("Diff", {"from": int, "to": int, "changes": list[Change]})


def exists(source: FilePath) -> bool:
    return os.path.exists(os.path.expanduser(source))


def editable(source: FilePath) -> Rubric:
    rubric = load_rubric(source)
    if source in builtin_rubrics() or not exists(source):
        raise InputError(
            f"{source} cannot be changed. Copy it first: knowsim rubric new FILE --from {source}"
        )
    return rubric


def load_if_there(source: FilePath) -> Rubric | None:
    """None for a YAML file that is not written yet. Any other missing source is an error."""
    unwritten = os.fspath(source).lower().endswith((".yaml", ".yml")) and not exists(source)
    return None if unwritten else load_rubric(source)


def stamp(rubric: Rubric) -> Stamp:
    return {"name": rubric.name, "version": rubric.version, "hash": rubric.hash, "frozen": rubric.frozen}


def describe(rubric: Rubric) -> Described:
    """The rubric as plain data, with every default filled in."""
    return {
        **stamp(rubric),
        "reasons": list(rubric.reasons),
        "criteria": [one.model_dump(mode="json") for one in rubric.criteria],
    }


def _refuse_existing(path: FilePath) -> None:
    if exists(path):
        raise InputError(f"{path}: already exists. Choose another name.")


def create(path: FilePath, criteria: Iterable[Criterion], reason: str) -> Rubric:
    _refuse_existing(path)
    name = os.path.splitext(os.path.basename(path))[0]
    rubric = parse_rubric(
        {"name": name, "criteria": [c.written() for c in criteria], "reasons": [reason]}, str(path)
    )
    save_rubric(rubric, path)
    return rubric


def copy_scorable(path: FilePath, source: Rubric, scorable: Sequence[Criterion]) -> Rubric:
    """A built-in rubric starts one of the user's own, at version 1. Any other keeps its name and history."""
    lacking = [one.id for one in source.criteria if one not in scorable]
    left_out = f"Left out {', '.join(lacking)}, as these conversations have no hidden state." * bool(lacking)
    if source.name in builtin_rubrics():
        return create(path, scorable, f"Copied from {source.name} version {source.version}. {left_out}")
    _refuse_existing(path)
    save_rubric(copied := source.revise(scorable, left_out) if lacking else source, path)
    return copied


def revise(
    path: FilePath,
    reason: str,
    criteria: Iterable[Criterion | Mapping[str, Any]] | None = None,
    renamed: Mapping[str, str] | None = None,
) -> Rubric:
    """Record a reason, with new criteria if given. A frozen version gains a draft after it."""
    rubric = editable(path)
    if not reason.strip():
        raise InputError("Give a reason for the change: it is kept in the rubric's history.")
    draft = rubric_document(rubric.revise(rubric.criteria, reason))
    if criteria is not None:
        draft["criteria"] = [one.written() if isinstance(one, Criterion) else one for one in criteria]
    revised = validate(Rubric, draft, str(path))
    renames = (evident_renames(rubric, revised) | dict(renamed or {})).items()
    reasons = (*revised.reasons[:-1], *(rename_reason(*pair) for pair in renames), revised.reasons[-1])
    revised = revised.model_copy(update={"reasons": reasons})
    save_rubric(revised, path)
    return revised


def with_criterion(rubric: Rubric, changed: Criterion) -> list[Criterion]:
    """The rubric's criteria with this one in place of its namesake, or added."""
    return list(({one.id: one for one in rubric.criteria} | {changed.id: changed}).values())


def with_example(criterion: Criterion, episode: Episode, kind: str, snippet: str, function: str) -> Criterion:
    """The criterion with this fragment in one example set, and no other (after Evalet; arXiv 2509.11206)."""
    if kind not in Examples.model_fields:
        raise unknown_name("kind of example", kind, Examples.model_fields)
    if is_held_out(episode):
        raise InputError(f"{episode.id!r} is held out to check the rubric, so it cannot supply an example.")
    if not function.strip():
        raise InputError("Say what the fragment does, such as 'gives an analogy'.")
    if len(snippet) > MAX_SNIPPET:
        raise InputError(f"The fragment has {len(snippet)} characters; the limit is {MAX_SNIPPET}.")
    if not any(
        quote_occurs(snippet, one["content"]) for one in episode.messages if one["role"] == "assistant"
    ):
        raise InputError(f"{snippet[:80]!r} is in no reply of {episode.id!r}. Copy the fragment exactly.")
    example = Example(function=function, snippet=snippet)
    sets = {name: tuple(one for one in some if one != example) for name, some in criterion.examples}
    if example in getattr(criterion.examples, kind):
        return criterion
    sets[kind] += (example,)
    return criterion.model_copy(update={"examples": Examples(**sets)})


def freeze(path: FilePath, reason: str = "") -> Rubric:
    rubric = editable(path)
    if not rubric.frozen:
        if reason.strip():
            rubric = rubric.revise(rubric.criteria, reason)
        save_rubric(rubric := rubric.freeze(), path)
    return rubric


def history(rubric: Rubric) -> list[Described]:
    """Every version, oldest first, with what it changed."""
    versions = versions_of(rubric)
    return [
        describe(one) | {"changes": changes(versions[index - 1], one) if index else []}
        for index, one in enumerate(versions)
    ]


def diff(rubric: Rubric, old: int | None = None, new: int | None = None) -> Diff:
    """By default, the newest version against the one before it."""
    after = rubric if new is None else rubric.at(new)
    if old is None and not after.history:
        raise InputError(f"The rubric {rubric.name!r} has no version before {after.version} to compare with.")
    before = rubric.at(after.history[-1].version if old is None else old)
    return {"from": before.version, "to": after.version, "changes": changes(before, after)}


def changes(before: Rubric, after: Rubric) -> list[Change]:
    """One entry for each changed field. A whole criterion that is added or removed has the field None."""
    old, new = ({one.id: one for one in rubric.criteria} for rubric in (before, after))
    found = [entry for name in old | new for entry in criterion_changes(old.get(name), new.get(name))]
    orders = [[name for name in side if name in old and name in new] for side in (old, new)]
    if orders[0] != orders[1]:
        found.append({"criterion": None, "field": "order", "before": orders[0], "after": orders[1]})
    return found


def criterion_changes(before: Criterion | None, after: Criterion | None) -> list[Change]:
    name = next(one.id for one in (after, before) if one)
    if not (before and after):
        was, now = (one.written() if one else None for one in (before, after))
        return [{"criterion": name, "field": None, "before": was, "after": now}]
    old, new = _fields(before), _fields(after)
    return [
        {"criterion": name, "field": field, "before": old[field], "after": new[field]}
        for field in old
        if old[field] != new[field]
    ]


def _fields(criterion: Criterion) -> dict[str, object]:
    fields = criterion.model_dump(mode="json")
    fields["pass_mark"] = criterion.lowest_pass
    examples = fields.pop("examples")
    return fields | {f"{kind} examples": some for kind, some in examples.items()}
