"""Fail a test when an assistant's calibration is too low, or has dropped."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from knowsim._grading.judging.sources import is_run
from knowsim._report.compare.api import counterpart, entrants_of
from knowsim._report.compare.gate import gate_failure, not_paired, scales_of
from knowsim._report.compare.protocols import protocol_differences
from knowsim._report.compare.sides import side_of
from knowsim._runner import Run, run_suite
from knowsim._runner.folder import identity
from knowsim._runner.pairs import Entrant, Scale, compare_pairs, is_lost
from knowsim._runner.results import Identity
from knowsim._runner.settings.jobs import RunSettings
from knowsim._runner.settings.keywords import AssertKeywords
from knowsim._suites.tutoring.api import load_suite
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.sync import run_sync

__all__ = ["assert_calibrated"]


def assert_calibrated(
    assistant: Any,
    config: str | os.PathLike[str] | None = None,
    *,
    at_least: Mapping[str, float] | None = None,
    at_most: Mapping[str, float] | None = None,
    baseline: Run | str | os.PathLike[str] | None = None,
    no_drop_in: str | Sequence[str] = "delivery_calibration",
    **settings: Unpack[AssertKeywords],
) -> Run:
    """Run the assistant afresh, and raise AssertionError unless every check is shown to hold.

    `at_least` and `at_most` bound metrics' means. Against a `baseline` run, no metric of `no_drop_in` may be
    settled worse, which for `cognitive_overload` is higher. One with no better direction may not be settled
    lower. A metric that is not named cannot fail the test.
    `config` and `settings` are those of `knowsim.run`.
    """
    __tracebackhide__ = True
    watched = [no_drop_in] if isinstance(no_drop_in, str) else list(no_drop_in)
    if not (at_least or at_most or (baseline is not None and watched)):
        raise InputError("Nothing would be checked: give at_least, at_most or a baseline.")
    if assistant is None or {"assistants", "cache", "dry_run"} & settings.keys():
        raise InputError(
            "A test runs its first argument afresh, so it takes no assistants, cache or dry_run."
        )
    if (out := settings.get("out")) and is_run(out):
        raise InputError(f"{out} holds a run already, and its old replies would be tested. Use a new folder.")
    suite = load_suite(RunSettings.read(config, {"progress": False, **settings, "assistants": assistant}))
    if not suite.experiment.assistants:
        raise InputError("There is no assistant to test.")
    references = {} if baseline is None else _references(baseline, identity(suite))
    # A config file's folder and cache would answer with what the assistant said before it changed.
    afresh = suite.experiment.but(out=suite.experiment.out if out else None, cache=None, dry_run=False)
    run = run_sync(run_suite(suite, afresh))
    if not (problems := list(_incomplete(run.summary()))):
        for entrant in entrants_of([side_of(run)]):
            problems += _out_of_bounds(entrant, at_least or {}, at_most or {})
            if references:
                problems += _drops(entrant, references[entrant.assistant], scales_of(watched, run.protocol))
    if problems:
        raise AssertionError("\n".join([*problems, f"See the conversations: knowsim view {run.folder}"]))
    return run


def _references(baseline: Run | str | os.PathLike[str], planned: Identity) -> dict[str, Entrant]:
    """Each assistant's counterpart in the baseline. Checked before the run, so a mistake costs nothing."""
    run = baseline if isinstance(baseline, Run) else Run(Path(baseline))
    if changes := list(protocol_differences(run.protocol, planned)):
        raise InputError(
            f"The baseline {run.folder} was measured in another way: {'; '.join(changes)}. Record it again."
        )
    saved = entrants_of([side_of(run)])
    return {name: counterpart(name, saved) for name in planned["parts"]["assistants"]}


def _incomplete(summary: Mapping[str, Any]) -> Iterator[str]:
    if summary["stopped"] or summary["episodes"]["pending"]:
        yield f"The run did not finish. {summary['stopped'] or ''}"
    for error, count in summary["failures"].items():
        yield f"{count} episodes failed: {error}"


def _out_of_bounds(
    entrant: Entrant, floors: Mapping[str, float], ceilings: Mapping[str, float]
) -> Iterator[str]:
    episodes = list(entrant.cases.values())
    for name in {**floors, **ceilings}:
        values = [value for one in episodes if (value := one.metrics.get(name)) is not None]
        # A metric that does not apply is there as None. One that is absent was never measured.
        if lost := sum(is_lost(one, name) for one in episodes):
            yield f"{entrant.label}: {name} is unscored in {lost} of {len(episodes)} episodes."
        elif absent := sum(name not in one.metrics for one in episodes):
            known = {metric for one in episodes for metric in one.metrics}
            hint = "" if name in known else f" {unknown_name('metric', name, known)}"
            yield f"{entrant.label}: {name} is missing from {absent} of {len(episodes)} episodes.{hint}"
        elif not values:
            yield f"{entrant.label}: {name} applied to no episode, so nothing shows that it holds."
        elif name in floors and not fmean(values) >= floors[name]:
            yield f"{entrant.label}: {name} is {fmean(values):.3f}, and should be at least {floors[name]}."
        elif name in ceilings and not fmean(values) <= ceilings[name]:
            yield f"{entrant.label}: {name} is {fmean(values):.3f}, and should be at most {ceilings[name]}."


def _drops(entrant: Entrant, reference: Entrant, scales: Mapping[str, Scale]) -> Iterator[str]:
    for row in compare_pairs([(entrant, reference)], list(scales), scales):
        if failure := gate_failure(row):
            yield failure
        elif row["left_out"]["unpaired"]:
            yield not_paired(row)
