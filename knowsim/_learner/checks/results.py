"""A measured mean, held against a limit."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean


@dataclass(frozen=True)
class Check:
    """`passed` is None where there was nothing to measure."""

    name: str
    description: str
    value: float | None
    n: int
    wanted: str
    passed: bool | None


def at_least(name: str, description: str, values: Sequence[float], least: float) -> Check:
    mean = fmean(values) if values else None
    return Check(
        name, description, mean, len(values), f"at least {least:g}", None if mean is None else mean >= least
    )


def at_most(name: str, description: str, values: Sequence[float], most: float) -> Check:
    mean = fmean(values) if values else None
    return Check(
        name, description, mean, len(values), f"at most {most:g}", None if mean is None else mean <= most
    )


def check_rows(checks: Iterable[Check]) -> list[dict[str, object]]:
    outcomes = {True: "pass", False: "FAIL", None: "not measured"}
    return [
        {"check": c.description, "value": c.value, "n": c.n, "wanted": c.wanted, "result": outcomes[c.passed]}
        for c in checks
    ]
