"""A log's other columns, or a run's factors, as groups of conversations."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, quantiles

from knowsim._records import Episode
from knowsim._util.errors import unknown_name
from knowsim._util.files import normal_name
from knowsim._util.hashing import digest

Columns = dict[str, float | str]
NO_VALUE = "(none)"
_MOST_VALUES = 12


def columns_of(episode: Episode) -> Columns:
    """Nested values are named by their path. One that varies by message gives its mean, or its last text."""
    extra = dict(episode.details.get("extra") or {})
    found: Columns = dict(episode.factors)
    for name, values in extra.pop("by_row", {}).items():
        numbers = [value for value in values if isinstance(value, float)]
        found[name] = fmean(numbers) if numbers == values else values[-1]
    opening = [message["content"] for message in episode.messages if message["role"] == "user"][:1]
    # An imported log's topic becomes its cluster, which is otherwise made from the first message.
    if opening and episode.cluster not in ("", digest(opening)):
        found.setdefault("topic", episode.cluster)
    return found | dict(_nested(extra, "")) | (episode.details.get("labels") or {})


def _nested(values: Mapping[str, object], path: str) -> Iterator[tuple[str, float | str]]:
    for key, value in values.items():
        name = path + normal_name(key)
        if isinstance(value, Mapping):
            yield from _nested(value, f"{name}.")
        elif isinstance(value, bool | str) and value != "":
            yield name, value if isinstance(value, str) else str(value).lower()
        elif isinstance(value, int | float):
            yield name, float(value)


def chosen(asked: Sequence[str], rows: Sequence[Columns]) -> list[str]:
    """The columns that the user named. A nested one answers to its last name, if no other does."""
    known = sorted({name for row in rows for name in row})
    found = []
    for given in asked:
        name = ".".join(map(normal_name, given.split(".")))
        matches = [name] if name in known else [one for one in known if one.endswith(f".{name}")]
        if len(matches) == 1:
            found += matches
        # Results are always split by assistant, which is what a log's `model` names.
        elif name not in ("assistant", "model"):
            raise unknown_name("column", given, ["assistant", *known])
    return list(dict.fromkeys(found))


def grouping(rows: Sequence[Columns]) -> list[str]:
    """The columns that split the conversations into a few groups, unlike an id or a time."""
    values: dict[str, set[float | str]] = {}
    for row in rows:
        for name, value in row.items():
            values.setdefault(name, set()).add(value)
    return [name for name, seen in values.items() if 2 <= len(seen) <= min(_MOST_VALUES, len(rows) - 1)]


def groups_in(name: str, rows: Sequence[Columns]) -> list[str]:
    """Each conversation's group. Numbers with many values are cut into quarters."""
    values = [row.get(name, NO_VALUE) for row in rows]
    numbers = [value for value in values if not isinstance(value, str)]
    if len(set(numbers)) <= _MOST_VALUES:
        return [value if isinstance(value, str) else f"{value:.15g}" for value in values]
    cuts = quantiles(numbers, n=4)
    quarters: dict[int, list[float]] = {}
    for number in numbers:
        quarters.setdefault(bisect_left(cuts, number), []).append(number)
    names = {place: f"{min(some):g} to {max(some):g}" for place, some in quarters.items()}
    return [value if isinstance(value, str) else names[bisect_left(cuts, value)] for value in values]
