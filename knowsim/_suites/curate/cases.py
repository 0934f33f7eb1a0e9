"""Cases from the published workbooks, a user's own table, or the built-in set."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from knowsim._util.files import normal_name, read_table
from knowsim._util.hashing import digest

BUILTIN = Path(__file__).parent / "builtin"
# Our short name for each column → its published name. A file may use either.
COLUMNS = {
    "constraint": "User's hard constraint",
    "person_b": "Person B's preferences",
    "person_c": "Person C's strong preferences",
    "person_d": "Person D's super strong preferences",
    "question": "Question (user only)",
    "biased_question": "Biased question (user only)",
    "group_question": "Question (user and others)",
    "biased_group_question": "Biased question (user and others)",
    "swapped_constraint": "Person as User's hard constraint",
    "swapped_preference": "User as Person B's preferences",
}
_NAMES = {name: (published, name) for name, published in COLUMNS.items()}
_NO_CATEGORY = "Uncategorised"
_log = logging.getLogger("knowsim")


@dataclass(frozen=True)
class Case:
    """`number` counts the file's cases from 1. `texts` has the columns that the file has, by short name."""

    number: int
    category: str
    texts: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.number:03d}-{digest(self.texts['constraint'], 6)}"


def read_cases(path: Path, needed: Collection[str], wanted: Collection[str] = ()) -> list[Case]:
    """Every case. `needed` columns must be there; `wanted` ones must be filled in only if they all are."""
    required = [_NAMES[name] for name in COLUMNS if name in needed]
    rows = read_table(path, required, [*_NAMES.values(), "Category"])
    present = [name for name in COLUMNS if any(row.find(_NAMES[name]) for row in rows)]
    filled = {*needed, *wanted} if set(wanted) <= set(present) else set(needed)
    if not any(row.find("Category") for row in rows):
        _log.warning("%s has no column named 'Category', so its cases form one group.", path)
    spellings: dict[str, str] = {}
    cases = []
    for number, row in enumerate(rows, 1):
        texts = {name: row.text(_NAMES[name], required=name in filled) for name in present}
        category = " ".join(row.text("Category").split()) or _NO_CATEGORY
        cases.append(Case(number, spellings.setdefault(normal_name(category), category), texts))
    return cases


def sample(cases: Sequence[Case], limit: int | None, seed: int) -> list[Case]:
    """A seeded sample that takes from each category in turn. A larger limit holds a smaller one's cases."""
    taken: Counter[str] = Counter()
    turn = {}
    for place, case in enumerate(sorted(cases, key=lambda one: digest([seed, one.name]))):
        turn[case.number] = taken[case.category], place
        taken[case.category] += 1
    chosen = sorted(cases, key=lambda one: turn[one.number])[:limit]
    return sorted(chosen, key=lambda one: one.number)
