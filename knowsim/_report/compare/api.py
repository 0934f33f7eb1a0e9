"""`knowsim compare`, from Python."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from knowsim._grading.versions import stamp
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Episode
from knowsim._report.compare.cautions import cautions
from knowsim._report.compare.pairs import Entrant, Pair, compare_pairs
from knowsim._report.compare.protocols import protocol_differences
from knowsim._report.compare.sides import Side, side_of
from knowsim._runner import Run
from knowsim._util.errors import InputError, unknown_name

_MOST_LISTED = 8

Names = str | Sequence[str] | None


def compare(
    *runs: Run | str | os.PathLike[str],
    assistants: Names = None,
    against: str | None = None,
    metrics: Names = None,
    rubric: RubricSource | None = None,
    judged_by: str | None = None,
    allow_differences: bool = False,
) -> dict[str, Any]:
    """Paired differences between assistants, within one run or across runs, earliest first.

    The scores are those that the runs were made with, unless `rubric` or `judged_by` chooses a judging.
    Returns what `knowsim compare --json` prints: `comparisons`, `differences` and `warnings`.
    """
    opened = [one if isinstance(one, Run) else Run(Path(one)) for one in runs]
    if not opened:
        raise InputError("compare needs at least one run.")
    if len({run.folder.resolve() for run in opened}) < len(opened):
        raise InputError("The same run is given twice. Give it once to compare its assistants.")
    sides = [side_of(run, rubric, judged_by) for run in opened]
    differences = check_protocols(sides, allow_differences)
    entrants = entrants_of(sides)
    if chosen := _listed(assistants):
        named = {one for name in (*chosen, *_listed(against)) for one in called(name, entrants)}
        entrants = [one for one in entrants if one in named]
    pairs = _pairs(entrants, against)
    if not any(a.cases.keys() & b.cases.keys() for a, b in pairs):
        raise InputError(f"{pairs[0][0].label} and {pairs[0][1].label} share no case, so nothing pairs up.")
    rows = compare_pairs(pairs, _metrics(_listed(metrics), sides[0], entrants))
    return {
        "format_version": 1,
        "runs": [str(run.folder) for run in opened],
        "judgings": [{"judge": one.judge, "rubric": stamp(one.rubric)} for one in sides if one.judge],
        "comparisons": rows,
        "differences": differences,
        "warnings": [
            *(f"More than the assistant differs: {one}." for one in differences),
            *cautions(sides, pairs, rows),
        ],
    }


def check_protocols(runs: Sequence[Side], allowed: bool) -> list[str]:
    """How the runs were measured differently. Unless that is `allowed`, any difference is refused."""
    found = []
    for (first, old), (second, new) in combinations([(run.folder, run.protocol) for run in runs], 2):
        changes = list(protocol_differences(old, new))
        if changes and not allowed:
            more = f"; and {len(changes) - _MOST_LISTED} more" * (len(changes) > _MOST_LISTED)
            raise InputError(
                f"{first} and {second} were not measured alike: {'; '.join(changes[:_MOST_LISTED])}{more}. "
                "Run them with the same settings, or accept that with --allow-differences."
            )
        found += [f"from {first} to {second}, {change}" for change in changes]
    return found


def entrants_of(runs: Sequence[Side]) -> list[Entrant]:
    names = [run.folder.resolve().name for run in runs]
    if len(set(names)) < len(names):
        names = [str(run.folder) for run in runs]
    entrants = []
    for number, run in enumerate(runs):
        cases: dict[str, dict[str, Episode]] = defaultdict(dict)
        for episode in run.episodes:
            cases[episode.assistant][episode.case or episode.id] = episode
        if not cases:
            raise InputError(f"{run.folder}: the run has no episodes yet.")
        prefix = f"{names[number]}/" * (len(runs) > 1)
        entrants += [Entrant(prefix + name, cases[name], name, number) for name in sorted(cases)]
    return entrants


def called(name: str, entrants: Sequence[Entrant]) -> list[Entrant]:
    if found := [one for one in entrants if name in (one.label, one.assistant)]:
        return found
    raise unknown_name("assistant", name, [one.label for one in entrants])


def _listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names or ())


def _pairs(entrants: Sequence[Entrant], against: str | None) -> list[Pair]:
    if len(entrants) < 2:
        raise InputError(f"There is only one assistant, {entrants[0].label}. Add another, or a second run.")
    if against is not None:
        reference, *others = called(against, entrants)
        if others:
            raise InputError(f"Several runs have {against!r}. Say which, as in {reference.label!r}.")
        return [(one, reference) for one in entrants if one is not reference]
    line_ups: dict[int, set[str]] = defaultdict(set)
    for one in entrants:
        line_ups[one.run].add(one.assistant)
    if len(line_ups) == 1:
        return list(combinations(entrants, 2))
    like_with_like = len({frozenset(names) for names in line_ups.values()}) == 1
    return [
        (later, earlier)
        for earlier, later in combinations(entrants, 2)
        if earlier.run != later.run and (earlier.assistant == later.assistant or not like_with_like)
    ]


def _metrics(asked: Sequence[str], first: Side, entrants: Sequence[Entrant]) -> list[str]:
    known = dict.fromkeys(
        name for one in entrants for episode in one.cases.values() for name in episode.metrics
    )
    if not known:
        raise InputError(
            "No episode has a score, so there is nothing to compare. "
            "After `knowsim judge`, choose its verdicts with --rubric or --judged-by."
        )
    names = list(dict.fromkeys(part.strip() for name in asked for part in name.split(",")))
    for name in names:
        if name not in known:
            raise unknown_name("metric", name, known)
    criteria = [one.id for one in first.rubric.criteria]
    headline = criteria if first.judge else first.protocol.get("layout", {}).get("headline", ())
    return names or [name for name in headline if name in known] or list(known)
