"""Topics found but not yet checked, so that picking a few does not warn about the rest."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os.path import exists, expanduser
from typing import Protocol, TypeVar

from knowsim._learner.knowledge import Topic
from knowsim._util.errors import InputError, unknown_name


@dataclass(frozen=True)
class Entry:
    id: str
    where: str
    load: Callable[[], Topic]


class _Placed(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def where(self) -> str: ...


Placed = TypeVar("Placed", bound=_Placed)


def by_id(items: Iterable[Placed]) -> dict[str, Placed]:
    """Results are grouped by topic id, so two topics may never share one."""
    found: dict[str, Placed] = {}
    for item in items:
        if item.id in found:
            raise InputError(f"{item.where}: duplicate topic id {item.id!r}, also in {found[item.id].where}.")
        found[item.id] = item
    return found


def split_selection(source: str) -> tuple[str, list[str]]:
    """`SOURCE#a,b` as the source and the ids. A file may have `#` in its own name."""
    if "#" not in source or exists(expanduser(source)):
        return source, []
    name, _, picks = source.rpartition("#")
    ids = [pick.strip() for pick in picks.split(",") if pick.strip()]
    if "/" in picks and not exists(expanduser(name)):
        return source, []
    if not ids:
        raise InputError(f"{source}: name one or more ids after '#'.")
    return name, list(dict.fromkeys(ids))


def select(items: Iterable[Placed], ids: list[str], source: str) -> list[Placed]:
    """The items with these ids, in that order, or all of them if no id is given."""
    known = by_id(items)
    for wanted in ids:
        if wanted not in known:
            raise InputError(f"{source}: {unknown_name('topic', wanted, known)}")
    return [known[wanted] for wanted in ids or known]
