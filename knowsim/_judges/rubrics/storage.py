"""A rubric is one YAML file, which holds its earlier versions too."""

import os
import re
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from knowsim._judges.rubrics.rubric import FORMAT_VERSION, Rubric, Version
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import check_version, read_document, validate, write_yaml

RubricSource = str | os.PathLike[str] | Rubric
_BUILTIN = files("knowsim._judges.rubrics") / "builtin"


def builtin_rubrics() -> list[str]:
    return sorted(one.name.removesuffix(".yaml") for one in _BUILTIN.iterdir() if one.name.endswith(".yaml"))


def load_rubric(source: RubricSource) -> Rubric:
    """A built-in rubric or a file. `NAME@2` or `FILE@2` is its version 2."""
    if isinstance(source, Rubric):
        source.check()
        return source
    name = os.fspath(source)
    if isinstance(source, str) and name.casefold() in builtin_rubrics():
        with as_file(_BUILTIN / f"{name.casefold()}.yaml") as path:
            return parse_rubric(read_document(path), name)
    if not os.path.exists(os.path.expanduser(name)):
        if pinned := re.fullmatch(r"(.+)@v?([0-9]{1,9})", name):
            return load_rubric(pinned[1]).at(int(pinned[2]))
        if isinstance(source, str) and re.fullmatch(r"[\w-]*", name):
            raise InputError(f"{unknown_name('rubric', name, builtin_rubrics())} Or give a file's path.")
    return parse_rubric(read_document(name), name)


def parse_rubric(data: Any, where: str) -> Rubric:
    check_version(data, FORMAT_VERSION, where)
    return validate(
        Rubric, {key: FORMAT_VERSION if key == "format_version" else data[key] for key in data}, where
    )


def rubric_document(rubric: Rubric) -> dict[str, Any]:
    """The rubric as JSON, in the order that a person would read it."""
    history = {"history": [_version_document(one) for one in rubric.history]} if rubric.history else {}
    return {"format_version": FORMAT_VERSION, "name": rubric.name, **_version_document(rubric), **history}


def _version_document(version: Version) -> dict[str, Any]:
    written = {
        "version": version.version,
        "frozen_hash": version.frozen_hash,
        "reasons": list(version.reasons),
        "criteria": [one.written() | {"scale": list(one.scale)} for one in version.criteria],
    }
    return {key: value for key, value in written.items() if value}


def save_rubric(rubric: Rubric, path: str | os.PathLike[str]) -> None:
    """Write the rubric, unless that would lose a frozen version that the file holds."""
    rubric.check()
    target = Path(path).expanduser()
    if target.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"{path}: rubrics are saved as YAML, so give a name that ends in .yaml.")
    if target.exists():
        saved = load_rubric(target)
        kept = {one.frozen_hash for one in (*rubric.history, rubric)}
        for one in (*saved.history, saved):
            if one.frozen_hash and one.frozen_hash not in kept:
                raise InputError(
                    f"{path}: holds the frozen version {one.version} of {saved.name!r}, which this would "
                    "overwrite. Revise that rubric, or save under another name."
                )
    write_yaml(target, rubric_document(rubric))
