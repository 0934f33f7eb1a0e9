"""Columns of values lined up with their clusters."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

from knowsim._util.errors import InputError

Values = Iterable[float | None]
Clusters = Iterable[Hashable] | None


def is_missing(value: Any) -> bool:
    return value is None or value != value


def complete(*columns: Iterable[Any], clusters: Clusters = None) -> tuple[list[list[Any]], list[Hashable]]:
    """The rows with no missing value, and their clusters. With no clusters, each row is its own."""
    lists = [list(column) for column in columns]
    groups: list[Hashable] = list(range(len(lists[0])) if clusters is None else clusters)
    lengths = [len(column) for column in (*lists, groups)]
    if len(set(lengths)) > 1:
        raise InputError(f"The lists must line up, but have {min(lengths)} and {max(lengths)} entries.")
    gaps = {index for column in lists for index, value in enumerate(column) if is_missing(value)}
    kept = [index for index in range(len(groups)) if index not in gaps]
    return [[column[index] for index in kept] for column in lists], [groups[index] for index in kept]


def numbers(values: Iterable[Any]) -> list[float]:
    try:
        result = [float(value) for value in values]
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected numbers: {error}.") from None
    if not all(map(math.isfinite, result)):
        raise InputError("Expected finite numbers.")
    return result


def flags(values: list[Any]) -> list[bool]:
    """Only real booleans or 0 and 1: the text "no" would otherwise count as true."""
    for value in values:
        if value not in (0, 1):
            raise InputError(f"Expected true or false, found {value!r}.")
    return [bool(value) for value in values]
