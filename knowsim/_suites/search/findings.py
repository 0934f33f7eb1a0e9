"""What a search found, as the summary's JSON and tables."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any, TypedDict

from knowsim._runner.results import Table
from knowsim._suites.search.plan import Plan
from knowsim._suites.search.space import NO_BELIEF, SOME_BELIEF, Learner, describe
from knowsim._suites.search.weakness import Weakness
from knowsim._suites.tutoring.suite import TutoringFindings

_BIASED = (
    "A search picks hard cases on purpose, so its means understate the assistant. Measure with knowsim run."
)


class Finding(TypedDict):
    cause: str
    where: str
    smallest_case: Mapping[str, Any]
    shrunk: bool
    bad: int
    tried: int
    p_value: float
    delivery_calibration: float | None
    episode: str
    turn: int | None


class SearchFindings(TutoringFindings):
    search: Mapping[str, object]
    findings: list[Finding]
    causes: dict[str, int]


def findings_of(plan: Plan, regressions: str | None) -> SearchFindings:
    groups: dict[str, list[Finding]] = defaultdict(list)
    for weakness in plan.found:
        groups[weakness.cause].append(_finding(weakness))
    findings = [finding for group in groups.values() for finding in group]
    explored, bars = Counter(result.trial.learner.level for result in plan.explored), plan.bars()
    levels = [
        {
            "level": level,
            "explored": explored[level],
            "usual_calibration": plan.usual(level),
            "bar": bars.get(level),
        }
        for level in plan.space.levels
    ]
    overview = {"explored": explored.total(), "suspects_tested": plan.tests, "levels": levels}
    unconfirmed = [_learner_text(learner) for learner in plan.open_suspects()]
    warnings = [_BIASED]
    if unconfirmed:
        warnings.append(
            f"Suspects ({len(unconfirmed)}) are neither confirmed nor cleared, such as {unconfirmed[0]}. "
            "To search on, raise the limit and use the same --out."
        )
    if not all(weakness.shrunk for weakness in plan.found):
        warnings.append("The search ended while it was shrinking a finding, whose region may be wider.")
    tables: list[Table] = [
        {"title": "A conversation is bad under the bar, or if it mishandles a belief", "rows": levels}
    ]
    tables += [
        {"title": f"Found: {cause}", "rows": list(map(_row, group))} for cause, group in groups.items()
    ]
    return {
        "search": overview | {"unconfirmed": unconfirmed, "regressions": regressions},
        "findings": findings,
        "causes": {cause: len(group) for cause, group in groups.items()},
        "tables": tables,
        "warnings": warnings,
    }


def _learner_text(learner: Learner) -> str:
    return describe(learner.features - {SOME_BELIEF, NO_BELIEF})


def _finding(weakness: Weakness) -> Finding:
    evidence, learner = weakness.evidence, weakness.learner
    result, symptom = next(pair for pair in weakness.examples if pair[1].cause == weakness.cause)
    scores = [one.score for one, _ in weakness.examples if one.score is not None]
    return {
        "cause": weakness.cause,
        "where": describe(weakness.region),
        "smallest_case": {
            "topic": learner.topic,
            "level": learner.level,
            "persona": learner.persona,
            "beliefs": list(learner.beliefs),
        },
        "shrunk": weakness.shrunk,
        "bad": evidence.bad,
        "tried": evidence.bad + evidence.good,
        "p_value": evidence.p_value,
        "delivery_calibration": fmean(scores) if scores else None,
        "episode": result.episode,
        "turn": symptom.turn,
    }


def _row(finding: Finding) -> dict[str, object]:
    case = finding["smallest_case"]
    return {
        "where": finding["where"],
        "smallest_case": ", ".join([case["topic"], case["level"], case["persona"], *case["beliefs"]]),
        "bad_on_fresh_seeds": f"{finding['bad']} of {finding['tried']}",
        "p": f"{finding['p_value']:.3f}",
        "calibration": finding["delivery_calibration"],
        "episode": finding["episode"],
        "turn": finding["turn"],
    }
