"""Findings as an experiment file that needs nothing but the models to play it."""

from typing import Any

from knowsim._learner.rules import CustomRule, rule_setting
from knowsim._runner.settings import FORMAT_VERSION
from knowsim._suites.search.space import describe
from knowsim._suites.search.suite import SearchSuite

FILE_NAME = "regressions.yaml"
_SEEDS_EACH = 3


def regression_suite(suite: SearchSuite) -> tuple[dict[str, Any], list[str]]:
    """The file's contents, and warnings about what it cannot hold. Each case is one that went badly."""
    cases = [
        suite.job_of(result.trial).payload.model_dump(exclude_none=True)
        | {"note": f"{weakness.cause}: {describe(weakness.region)}"}
        for weakness in suite.plan.found
        for result, _ in weakness.examples[:_SEEDS_EACH]
    ]
    topics = [suite.cases.topics[name] for name in dict.fromkeys(case["topic"] for case in cases)]
    personas = [suite.cases.personas[name] for name in dict.fromkeys(case["persona"] for case in cases)]
    document: dict[str, Any] = {"format_version": FORMAT_VERSION, "turns": suite.setup._turns}
    if suite.setup.early_stop is False:
        document["early_stop"] = False
    for name in ("language", "preset"):
        if value := getattr(suite.setup, name):
            document[name] = value
    if rule := rule_setting(suite.setup._rule):
        document["rule"] = rule
    document |= {
        "cases": cases,
        "personas": [one._definition() for one in personas if one._code is None],
        "topics": [topic.model_dump(mode="json", exclude_defaults=True) for topic in topics],
    }
    warnings = [
        f"The persona {one.name!r} is Python code, so add its file to `personas` in {FILE_NAME}."
        for one in personas
        if one._code is not None
    ]
    if isinstance(suite.setup._rule, CustomRule):
        warnings.append(f"Your rule is Python code, so {FILE_NAME} only names it: check its `rule`.")
    if suite.experiment.graph is not None:
        warnings.append(f"{FILE_NAME} cannot hold your graph, so play it with --graph.")
    return document, warnings
