"""A suite as its author writes it, where it is found, and its cases once they are checked."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any

from knowsim._runner.settings.base import File, listed
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import Row, read_records
from knowsim._util.hashing import digest
from knowsim._util.plugins import installed, load_entry, load_file, load_object

# Readers of a run go by these names.
_BUILT_IN = ("tutoring", "cues", "iqa", "curate", "check", "fit", "judge", "audit", "diagnose", "improve")


@dataclass(frozen=True, eq=False)
class Suite:
    """Your own benchmark, for `run_suite` and `knowsim suite`.

    `cases` are mappings, or a file of records. Each is the input of `graph`, a LangGraph graph whose state
    has `messages`. `metrics` are functions of the Episode, whose `details["case"]` is the whole case.
    `group_by` names keys of a case that split the results. Cases with the same value of `cluster_by` are
    not counted as independent.
    """

    name: str
    _: KW_ONLY
    cases: Iterable[Mapping[str, Any]] | File
    graph: Any
    metrics: Sequence[Any] = ()
    group_by: str | Sequence[str] = ()
    cluster_by: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.name, str) and re.fullmatch(r"\w[\w-]{0,59}", self.name)):
            raise InputError(f"A suite's name is up to 60 letters, digits, - and _, not {self.name!r}.")
        if self.name.lower() in _BUILT_IN:
            raise InputError(f"{self.name!r} is the name of a built-in suite. Choose another.")
        if isinstance(self.cases, Mapping) or not isinstance(self.cases, Iterable | os.PathLike):
            raise InputError(f"The suite {self.name}: cases should be a list of mappings, or a file.")
        if not isinstance(self.cases, str | os.PathLike):
            object.__setattr__(self, "cases", list(self.cases))  # A generator could be run only once.


def load_suite(source: Suite | File) -> tuple[Suite, Path]:
    """The suite, and the folder in which a file of cases is looked for first."""
    if isinstance(source, Suite):
        return source, Path()
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Give a knowsim.Suite, its file or its installed name, not {source!r}.")
    text = os.path.expanduser(source)
    if text.endswith(".py"):
        found = {one: name for name, one in vars(load_file(Path(text))).items() if isinstance(one, Suite)}
        if not found:
            raise InputError(f"{text}: defines no knowsim.Suite.")
        if len(found) > 1:
            raise InputError(f"{text}: defines {', '.join(found.values())}. Choose one, as {text}:NAME.")
        return next(iter(found)), Path(text).parent
    if ":" in text:
        loaded = load_object(text)
    elif text in (plugins := installed("suites")):
        loaded = load_entry(plugins[text])
    else:
        hint = unknown_name("suite", text, plugins) if plugins else f"No suite {text!r} is installed."
        raise InputError(f"{hint} Or give file.py or file.py:name.")
    if not isinstance(loaded, Suite):
        raise InputError(f"{text}: expected a knowsim.Suite, found {type(loaded).__name__}.")
    return loaded, Path(text).parent


@dataclass(frozen=True)
class Case:
    id: str
    values: Mapping[str, object]
    cluster: str
    factors: dict[str, str]


def read_cases(suite: Suite, folder: Path) -> list[Case]:
    if isinstance(suite.cases, str | os.PathLike):
        file = folder / suite.cases if (folder / suite.cases).exists() else suite.cases
        rows = list(map(_trimmed, read_records(file)))
    else:
        rows = [_row(one, f"The suite {suite.name}, case {n}") for n, one in enumerate(suite.cases, 1)]
    if not rows:
        raise InputError(f"The suite {suite.name} has no cases.")
    cases: dict[str, Case] = {}
    for row in rows:
        try:
            values = json.loads(json.dumps(dict(row), allow_nan=False))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{row.where}: a case is stored with the run, so must be JSON: {error}."
            ) from None
        name = row.text("id") or digest(values, 8)
        if name in cases:
            same = f"the id {name!r}" if row.text("id") else "the same content"
            raise InputError(f"{row.where}: an earlier case has {same}.")
        cluster = row.text(suite.cluster_by, required=True) if suite.cluster_by else name
        factors = {key: row.text(key, required=True) for key in listed(suite.group_by)}
        cases[name] = Case(name, values, cluster, factors)
    return list(cases.values())


def _trimmed(row: Row) -> Row:
    """A stray space in a cell would fail a metric that looks for an exact answer."""
    return Row({key: one.strip() if isinstance(one, str) else one for key, one in row.items()}, row.where)


def _row(case: object, where: str) -> Row:
    if not isinstance(case, Mapping):
        raise InputError(f"{where}: expected keys and values, found {str(case)[:40]!r}.")
    return Row({str(key): value for key, value in case.items()}, where)
