"""From a name, a file or an object to personas."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from knowsim._learner.personas.profile import FORMAT_VERSION, Persona, persona
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import check_version, normal_name, read_document, validate
from knowsim._util.plugins import installed, load_entry, load_file, load_object


@cache
def builtin_personas() -> dict[str, Persona]:
    with as_file(files("knowsim._learner.personas") / "builtin.yaml") as path:
        return {one.name: one for one in _in_file(path)}


def load_persona(source: Any) -> Persona:
    """A persona by built-in or installed name, from a YAML or Python file, or from a function."""
    found = _find(source)
    if len(found) > 1:
        raise InputError(f"{source} holds {len(found)} personas, but one conversation has one.")
    return found[0]


def load_personas(sources: Iterable[Any]) -> dict[str, Persona]:
    named: dict[str, Persona] = {}
    for one in (one for source in sources for one in _find(source)):
        if named.setdefault(one.name, one) != one:
            raise InputError(f"Two different personas are called {one.name!r}. Rename one.")
    return named


def _find(source: Any) -> list[Persona]:
    if isinstance(source, Persona):
        return [source]
    if isinstance(source, Mapping):
        return [_checked(dict(source), "The persona given")]
    if callable(source) or hasattr(source, "ainvoke"):
        return [persona(source)]
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a persona's name, file or function, not {source!r}.")
    name = os.fspath(source)
    path = Path(name).expanduser()
    if (key := normal_name(name).replace("_", "-")) in builtin_personas():
        return [builtin_personas()[key]]
    if path.suffix.lower() in (".yaml", ".yml", ".json"):
        return _in_file(path)
    if path.suffix == ".py":
        if found := [value for value in vars(load_file(path)).values() if isinstance(value, Persona)]:
            return found
        raise InputError(f"{path}: defines no persona. Decorate a function with @knowsim.persona.")
    if ":" in name:
        return _find(load_object(name))
    if name in (plugins := installed("personas")):
        return _find(load_entry(plugins[name]))
    raise InputError(f"{unknown_name('persona', name, [*builtin_personas(), *plugins])} Or give a file.")


def _in_file(path: Path) -> list[Persona]:
    data = read_document(path)
    if not isinstance(data, list):
        has_name = not isinstance(data, dict) or "name" in map(normal_name, map(str, data))
        return [_checked(data if has_name else {"name": path.stem, **data}, str(path))]
    if not data:
        raise InputError(f"{path}: holds no persona.")
    return [_checked(one, f"{path}, persona {number}") for number, one in enumerate(data, 1)]


def _checked(data: Any, where: str) -> Persona:
    check_version(data, FORMAT_VERSION, where)
    return validate(Persona, data, where)
