"""Suggested changes to a rubric. They wait in the run's store until a person accepts or dismisses one."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypedDict

from knowsim._grading.checking import (
    Graded,
    better_pass_mark,
    count_compared,
    find_disagreements,
    for_tuning,
    why_no_disagreement,
)
from knowsim._grading.proposing import MOST_EXAMPLES, new_criteria, reworded
from knowsim._grading.selection import shuffled
from knowsim._grading.versions import Change, Described, create, criterion_changes, describe, load_if_there
from knowsim._judges.judge import Expected
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._models import Model, ModelError
from knowsim._models.scope import call_scope
from knowsim._records import Store
from knowsim._runner import Job, Settings
from knowsim._runner.estimate import Estimate, check_prices, estimate_of
from knowsim._runner.ledger import Ledger
from knowsim._runner.progress import watcher
from knowsim._util.errors import InputError
from knowsim._util.files import check_version
from knowsim._util.files.text import FilePath
from knowsim._util.hashing import digest

FORMAT_VERSION = 1
_MOST_PROPOSED = 20
_JOURNAL = "(rubric)"


class Suggestion(TypedDict):
    format_version: int
    id: str
    rubric: str
    criterion: str
    changes: list[Change]
    why: str
    episodes: list[str]


class Proposal(TypedDict):
    created: bool
    rubric: Described
    suggestions: list[Suggestion]


class Revisions(TypedDict):
    disagreements: int
    suggestions: list[Suggestion]
    # A criterion → why the model gave nothing for it.
    failed: dict[str, str]


@contextmanager
def journalled(store: Store, limits: Settings) -> Iterator[None]:
    """Calls in here are counted in the run's usage, and are not paid for twice. The limits cover them all."""
    ledger = Ledger(store, _JOURNAL, limits, None, _JOURNAL)
    if watching := watcher.get():
        watching.follow(ledger)
    with call_scope(ledger.scope(Job("", "", "", {}, 0, id=_JOURNAL))):
        yield


def estimate(model: Model, requests: int, count: int) -> Estimate:
    """At most this many requests for up to `count` criteria. The embedded model tries each one twice."""
    calls, read, written = (2 * count, 200, 32) if model.embedded else (requests, 600 * MOST_EXAMPLES, 400)
    rows = [Expected("writer", model, calls, calls * read, calls * written)]
    return estimate_of("rubric", {"complete": 0, "failed": 0, "pending": 0}, rows)


def with_messages(store: Store, graded: Sequence[Graded]) -> list[Graded]:
    return [
        replace(one, episode=store.episode(one.episode.id) or one.episode) for one in graded[:MOST_EXAMPLES]
    ]


def keep(
    store: Store, rubric: Rubric, before: Criterion | None, after: Criterion, why: str, episodes: list[str]
) -> Suggestion:
    changes = criterion_changes(before, after)
    suggestion: Suggestion = {
        "format_version": FORMAT_VERSION,
        "id": "s" + digest([rubric.name, changes], 6),
        "rubric": rubric.name,
        "criterion": after.id,
        "changes": changes,
        "why": why,
        "episodes": episodes,
    }
    store.put("suggestion", suggestion["id"], suggestion)
    return suggestion


def dismiss(store: Store, suggestion: str) -> None:
    store.put("dismissal", suggestion, {"format_version": FORMAT_VERSION, "suggestion": suggestion})


def sifted(store: Store, found: Iterable[Suggestion], *, dismissed: bool = False) -> list[Suggestion]:
    """Those that were not dismissed, or those that were. The same change always has the same id."""
    dismissals = store.documents("dismissal")
    for one in dismissals.values():
        check_version(one, FORMAT_VERSION, f"{store.path}, a dismissed suggestion")
    return [one for one in found if (one["id"] in dismissals) == dismissed]


def applied(suggestion: Suggestion, rubric: Rubric) -> Criterion | None:
    """The criterion as the suggestion would leave it, or None if what it changes has changed since."""
    check_version(suggestion, FORMAT_VERSION, "A stored suggestion")
    if suggestion["rubric"] != rubric.name:
        return None
    now = next((one for one in rubric.criteria if one.id == suggestion["criterion"]), None)
    (change,) = suggestion["changes"]
    if change["field"] is None:
        return None if now else Criterion.model_validate(change["after"])
    if now is None:
        return None
    try:
        after = Criterion.model_validate(now.written() | {change["field"]: change["after"]})
    except ValueError:  # The pass mark is off a scale that has shrunk.
        return None
    return after if criterion_changes(now, after) == [change] else None


async def propose(
    store: Store,
    model: Model,
    path: FilePath,
    graded: Sequence[Graded],
    count: int,
    goal: str,
    limits: Settings,
) -> Proposal:
    """Show the model graded episodes first, and then a random few. None of them is held out."""
    if not 1 <= count <= _MOST_PROPOSED:
        raise InputError(f"count must be from 1 to {_MOST_PROPOSED}, not {count}.")
    rubric = load_if_there(path)
    tuning = {one.episode.id: one for one in for_tuning(graded)}
    if not tuning:
        raise InputError(f"{store.folder} has no complete episodes other than those held out for checking.")
    order = sorted(shuffled(tuning), key=lambda name: not tuning[name].grades)
    examples = with_messages(store, [tuning[name] for name in order])
    check_prices([model], limits)
    await model.aprepare()
    with journalled(store, limits):
        found = await new_criteria(model, examples, rubric.criteria if rubric else (), count, goal)
    why, ids = f"Proposed by {model.name} from real replies.", [one.episode.id for one in examples]
    if rubric:
        kept = [keep(store, rubric, None, one, why, ids) for one in found]
        return {"created": False, "rubric": describe(rubric), "suggestions": sifted(store, kept)}
    if not found:
        raise ModelError("unparseable", f"{model.name} proposed no usable criterion. Try a stronger model.")
    return {"created": True, "rubric": describe(create(path, found, why)), "suggestions": []}


async def suggest_changes(
    store: Store, model: Model, rubric: Rubric, graded: Sequence[Graded], limits: Settings
) -> Revisions:
    """From the disagreements on tuning grades: a pass mark, new wording, or a criterion that is missing."""
    disagreements = find_disagreements(graded, rubric)
    if not disagreements:
        raise InputError(f"{why_no_disagreement(count_compared(graded, rubric))} There is nothing to revise.")
    check_prices([model], limits)
    await model.aprepare()
    by_id = {one.episode.id: one for one in graded}
    found, failed = [], {}
    for criterion in (*rubric.criteria, None):
        name = criterion.id if criterion else None
        cases = [one for one in disagreements if one["criterion"] == name]
        cases.sort(key=lambda one: not one["note"])
        examples = with_messages(store, [by_id[one["episode"]] for one in cases])
        ids = [one.episode.id for one in examples]
        if criterion and (mark := better_pass_mark(graded, criterion)):
            found.append(
                keep(
                    store, rubric, criterion, criterion.model_copy(update={"pass_mark": mark[0]}), mark[1], []
                )
            )
        if not cases:
            continue
        try:
            if criterion is None:
                why = f"You graded {len(cases)} episodes bad that pass every criterion."
                with journalled(store, limits):
                    added = await new_criteria(model, examples, rubric.criteria, 2)
                found += [keep(store, rubric, None, one, why, ids) for one in added]
                continue
            with journalled(store, limits):
                revised = await reworded(model, criterion, list(zip(examples, cases, strict=False)))
            if revised:
                found.append(keep(store, rubric, criterion, *revised, ids))
        except ModelError as error:
            if error.fatal:
                raise
            failed[name or "a new criterion"] = f"{error.kind}: {error}"
    return {"disagreements": len(disagreements), "suggestions": sifted(store, found), "failed": failed}
