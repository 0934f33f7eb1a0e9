"""`knowsim compare`, from Python."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, combinations, groupby
from pathlib import Path
from typing import TypedDict

from knowsim._grading.versions import stamp
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Episode
from knowsim._records.directions import unit_of
from knowsim._report.compare.cautions import cautions, reversal_warnings
from knowsim._report.compare.gate import gate_failure, scales_of
from knowsim._report.compare.protocols import protocol_differences
from knowsim._report.compare.sides import Side, side_of
from knowsim._runner import Run
from knowsim._runner.pairs import (
    Cell,
    Entrant,
    Pair,
    Row,
    Scale,
    compare_cells,
    compare_pairs,
    in_order,
    split,
)
from knowsim._runner.standing import Reversal, reversal
from knowsim._util.errors import InputError, unknown_name

_MOST_LISTED = 8

Names = str | Sequence[str] | None


class Judging(TypedDict):
    judge: str
    rubric: Mapping[str, object]


class Gate(TypedDict):
    passed: bool
    failures: list[str]


class Comparison(TypedDict):
    format_version: int
    runs: list[str]
    judgings: list[Judging]
    by: str | None
    # With `by`, a row for each of its values; `pooled` always has the rows over all cases.
    comparisons: list[Row]
    pooled: list[Row]
    # Metric → "%", for the rates that run from 0 to 100.
    units: dict[str, str]
    leader_depends: list[Reversal]
    gate: Gate | None
    differences: list[str]
    warnings: list[str]


def compare(
    *runs: Run | str | os.PathLike[str],
    assistants: Names = None,
    against: str | None = None,
    metrics: Names = None,
    rubric: RubricSource | None = None,
    judged_by: str | None = None,
    allow_differences: bool = False,
    by: str | None = None,
    fail_if_worse: bool = False,
) -> Comparison:
    """Paired differences between assistants, within one run or across runs, earliest first.

    The scores are those that the runs were made with, unless `rubric` or `judged_by` chooses a judging.
    `by` gives a row for each level, persona, topic, scenario or value of another factor. `fail_if_worse` adds
    `gate`, which has `passed` only if no metric is settled worse than the baseline's and all could be tested.
    Returns what `knowsim compare --json` prints: `comparisons`, `differences`, `warnings` and more.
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
    pairs = _with_baseline(entrants) if fail_if_worse and against is None else _pairs(entrants, against)
    if not any(a.cases.keys() & b.cases.keys() for a, b in pairs):
        raise InputError(f"{pairs[0][0].label} and {pairs[0][1].label} share no case, so nothing pairs up.")
    scales = _scales(_listed(metrics), sides[-1], entrants, gated=fail_if_worse)
    rows = pooled = compare_pairs(pairs, list(scales), scales)
    factors = _factors(by, sides[-1], entrants)
    tables = {factor: _rows_by(factor, pairs, scales, sides[-1], gated=fail_if_worse) for factor in factors}
    if by is not None:
        by, rows = factors[0], tables[factors[0]]
        if not rows:
            raise InputError(f"The assistants share no case that has a {by}.")
    # Among many topics, one will go the other way by chance.
    topics = {case.cluster for one in entrants for case in one.cases.values()}
    reversals = [
        one
        for table in tables.values()
        for one in _reversals(table)
        if one["settled"] or by or table[0]["value"] not in topics
    ]
    return {
        "format_version": 1,
        "runs": [str(run.folder) for run in opened],
        "judgings": [{"judge": one.judge, "rubric": stamp(one.rubric)} for one in sides if one.judge],
        "by": by,
        "comparisons": rows,
        "pooled": pooled,
        "units": {name: unit for name in scales if (unit := unit_of(name, sides[-1].protocol))},
        "leader_depends": reversals,
        "gate": _gate(sides, [*pooled, *rows] if by else rows) if fail_if_worse else None,
        "differences": differences,
        "warnings": [
            *(f"More than the assistant differs: {one}." for one in differences),
            *reversal_warnings(reversals, pooled=by is None),
            *cautions(sides, pairs, pooled),
        ],
    }


def _factors(by: str | None, side: Side, entrants: Sequence[Entrant]) -> list[str]:
    """The one that was asked for, or else those that the run shows its results by."""
    if by is None:
        return list(side.protocol.get("layout", {}).get("group_by", ()))
    known = sorted({name for one in entrants for case in one.cases.values() for name in case.factors})
    if not known:
        raise InputError(f"These episodes have no factors, so they cannot be split by {by!r}.")
    for name in (by, *(name for name in known if by.strip().lower() in (name.lower(), f"{name.lower()}s"))):
        if name in known:
            return [name]
    raise unknown_name("factor", by, known)


def _rows_by(
    factor: str, pairs: Sequence[Pair], scales: Mapping[str, Scale], side: Side, *, gated: bool
) -> list[Row]:
    """Each metric's rows are a family, as in a run's summary. A gate fails on any row, so all are one."""
    parts = {one: split(one, factor) for one in {one for pair in pairs for one in pair}}
    families = [
        [
            Cell(parts[a][value], parts[b][value], metric, scale, (factor, value))
            for a, b in pairs
            for value in in_order(parts[a].keys() & parts[b].keys(), factor, side.protocol)
        ]
        for metric, scale in scales.items()
    ]
    return [
        row for cells in ([list(chain(*families))] if gated else families) for row in compare_cells(cells)
    ]


def _reversals(rows: Sequence[Row]) -> list[Reversal]:
    alike = groupby(rows, key=lambda row: (row["a"], row["b"], row["metric"]))
    return [found for _, some in alike if (found := reversal(list(some)))]


def _gate(sides: Sequence[Side], rows: Sequence[Row]) -> Gate:
    failures = [f"{side.folder} is not finished. {side.stopped}" for side in sides if side.stopped]
    failures += filter(None, map(gate_failure, rows))
    return {"passed": not failures, "failures": failures}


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


def _with_baseline(entrants: Sequence[Entrant]) -> list[Pair]:
    earliest = [one for one in entrants if one.run == 0]
    if not earliest or len(earliest) == len(entrants):
        raise InputError(
            "--fail-if-worse needs a baseline: give an earlier run first, or name one with --against."
        )
    return [(one, counterpart(one.assistant, earliest)) for one in entrants if one.run]


def counterpart(name: str, baseline: Sequence[Entrant]) -> Entrant:
    """The baseline's only assistant, or its one of this name."""
    named = {one.assistant: one for one in baseline}
    if len(baseline) > 1 and name not in named:
        raise InputError(f"The baseline has several assistants. {unknown_name('assistant', name, named)}")
    return named.get(name, baseline[0])


def _scales(
    asked: Sequence[str], side: Side, entrants: Sequence[Entrant], *, gated: bool
) -> dict[str, Scale]:
    cases = [case for one in entrants for case in one.cases.values()]
    known = dict.fromkeys(name for case in cases for name in case.metrics)
    if not known:
        raise InputError(
            "No episode has a score, so there is nothing to compare. "
            "After `knowsim judge`, choose its verdicts with --rubric or --judged-by."
        )
    scales = scales_of(asked, side.protocol)
    for name, scale in scales.items():
        if name not in known:
            raise unknown_name("metric", name, known)
        if gated and not scale.better:
            raise InputError(
                f"{name} has no better direction, so it cannot be worse. Name it as {name}:higher or "
                f"{name}:lower, for the way that is better."
            )
    if scales:
        return scales
    headline = side.protocol.get("layout", {}).get("headline", ())
    main = [
        name for name in headline if any(c.metrics.get(name) is not None or name in c.unscored for c in cases)
    ]
    scales = {name: Scale.of(name, side.protocol) for name in main or known}
    if gated and not (scales := {name: scale for name, scale in scales.items() if scale.better}):
        raise InputError("No main metric of this run has a better direction. Name one with --metric.")
    return scales
