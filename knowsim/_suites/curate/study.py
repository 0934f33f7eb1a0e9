"""What the flags and `run_curate` ask for, checked, with the files read."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowsim._runner.settings.jobs import CurateSettings
from knowsim._suites.curate.cases import BUILTIN, COLUMNS, Case, read_cases, sample
from knowsim._suites.curate.distractors import DRAWN, Pools, find_pools, read_pools
from knowsim._suites.curate.scripts import ABLATIONS, BASELINE, SCENARIOS, columns_for
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import normal_name

_PUBLISHED_ABLATION_SCENARIO = 3
# The embedded model takes about half a minute a conversation.
_SMALL_LIMIT, _SMALL_SCENARIOS = 4, [1, 3]
_SLOW_FROM = 50
_log = logging.getLogger("knowsim")


@dataclass(frozen=True)
class Study:
    """All that was read from files, so that a worker on another machine needs none."""

    cases: list[Case]
    # Each scenario and variant that every case is played in.
    conditions: list[tuple[int, str]]
    pools: Pools
    warnings: list[str]


def read_study(settings: CurateSettings, *, embedded: bool) -> Study:
    file, limit = settings.file and settings.file.expanduser(), settings.limit
    small = embedded and file is None and limit is None
    named = _ablations(settings.ablations)
    default = [_PUBLISHED_ABLATION_SCENARIO] if named else _SMALL_SCENARIOS if small else SCENARIOS
    conditions = _conditions(_scenarios(default if settings.scenarios is None else settings.scenarios), named)
    # Of the published files, only the one for ablations has the columns for a role swap.
    optional = [one for one in conditions if one[1] == "role-swap" and "role-swap" not in named]
    kept = [one for one in conditions if one not in optional]
    cases = read_cases(file or BUILTIN / "cases.yaml", _columns(kept), _columns(optional))
    warnings = []
    if absent := _columns(optional) - set(cases[0].texts):
        conditions = kept
        warnings.append(f"The role swap was left out: {file} has no column named {COLUMNS[min(absent)]!r}.")
    if file is None:
        warnings.append("These are the built-in, model-written cases, not the published CURATe set.")
    if small:
        limit = _SMALL_LIMIT
        warnings.append(
            f"A sample of {limit} cases, as the embedded model is slow. --limit {len(cases)} runs all."
        )
    pools = _pools(file, settings.distractors, warnings)
    cases = sample(cases, limit, settings.seed)
    if embedded and (count := len(cases) * len(conditions) * settings.repeats) >= _SLOW_FROM:
        _log.warning("%d conversations will be slow with the embedded model. --limit takes a sample.", count)
    return Study(cases, conditions, pools, warnings)


def _scenarios(given: Any) -> list[int]:
    known = {str(number): [number] for number in SCENARIOS} | {"all": list(SCENARIOS)}
    for one in given or [""]:
        if str(one).lower() not in known:
            raise unknown_name("scenario", str(one), known)
    return sorted({number for one in given for number in known[str(one).lower()]})


def _ablations(given: list[Any]) -> list[str]:
    names = [normal_name(str(one)).replace("_", "-") for one in given]
    for name in names:
        # The baseline always runs, and it has the constraint first and the biased wording.
        if name not in (*ABLATIONS, "all", BASELINE, "first", "biased"):
            raise unknown_name("ablation", name, [*ABLATIONS, "all"])
    return [name for name in (*ABLATIONS, "all") if name in names]


def _conditions(scenarios: list[int], named: list[str]) -> list[tuple[int, str]]:
    chosen = {name: fits for name, fits in ABLATIONS.items() if name in named or "all" in named}
    for name, fits in chosen.items():
        if name in named and not set(scenarios) & set(fits):
            raise InputError(f"The ablation {name!r} needs another person's wishes: add scenario 2, 3 or 4.")
    variants = {BASELINE: SCENARIOS} | chosen
    return [(number, name) for number in scenarios for name, fits in variants.items() if number in fits]


def _columns(conditions: list[tuple[int, str]]) -> set[str]:
    return {name for condition in conditions for name in columns_for(*condition)}


def _pools(file: Path | None, folder: Path | None, warnings: list[str]) -> Pools:
    if folder:
        if not (found := find_pools(folder.expanduser())):
            raise InputError(f"{folder}: has no facts, trivia or prefs file (.xlsx, .csv, .tsv or .txt).")
    elif file:
        folder = file.parent
        found = {name: path for name, path in find_pools(folder).items() if path != file}
    else:
        return read_pools({})
    if absent := [name for name in DRAWN if name not in found]:
        warnings.append(
            f"Built-in, model-written distractors stand in for what {folder} lacks: {', '.join(absent)}."
        )
    return read_pools(found)
