"""Load users' Python objects, by `file.py:name`, `module:name` or entry point."""

import importlib
import importlib.util
import inspect
import sys
from contextlib import redirect_stdout
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from knowsim._util.errors import InputError
from knowsim._util.hashing import digest


def load_file(path: Path) -> ModuleType:
    """Import a Python file once per version of its text. Its folder's modules can be imported from it."""
    if not path.is_file():
        raise InputError(f"{path}: no such file.")
    name = f"_knowsim_plugin_{digest([str(path.resolve()), path.read_bytes().hex()])}"
    if name in sys.modules:
        return sys.modules[name]
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise InputError(f"{path}: not a Python file.")
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        # Compiled from the text, since cached bytecode can miss an edit made within the second.
        with redirect_stdout(sys.stderr):  # Its prints must not mix with a command's JSON.
            exec(compile(path.read_bytes(), str(path), "exec"), module.__dict__)
    except Exception as error:
        del sys.modules[name]
        raise InputError(f"{path}{_line_of(error, path)}: {type(error).__name__}: {error}") from error
    return module


def _line_of(error: Exception, path: Path) -> str:
    line = error.lineno if isinstance(error, SyntaxError) else None
    frame = error.__traceback__
    while frame:
        if frame.tb_frame.f_code.co_filename == str(path):
            line = frame.tb_lineno
        frame = frame.tb_next
    return f", line {line}" if line else ""


def load_object(reference: str) -> Any:
    """The object that `file.py:name` or `module:name` names."""
    source, _, name = reference.rpartition(":")
    if not source or not name.isidentifier():
        raise InputError(f"{reference!r} should have the form file.py:name or module:name.")
    if source.endswith(".py"):
        module = load_file(Path(source))
    else:
        if "" not in sys.path:
            sys.path.append("")  # A console script does not look in the working folder by itself.
        try:
            with redirect_stdout(sys.stderr):
                module = importlib.import_module(source)
        except Exception as error:
            raise InputError(f"{reference}: cannot import {source!r}: {error}") from error
    if not hasattr(module, name):
        raise InputError(f"{source} defines no {name!r}.")
    return getattr(module, name)


def source_hash(reference: str) -> str | None:
    """A hash of the file behind `file.py:name`, so that a run notices an edited plug-in."""
    path = Path(reference.rpartition(":")[0] if not reference.endswith(".py") else reference)
    if path.suffix == ".py" and path.is_file():
        return digest(path.read_bytes().replace(b"\r\n", b"\n").hex())
    return None


def function_hash(function: Any) -> str | None:
    """A hash of a function's own source, or None where that cannot be read."""
    try:
        found = digest(inspect.getsource(function))
    except (OSError, TypeError):
        return getattr(function, "_knowsim_source", None)
    if inspect.isfunction(function):  # A function that is pickled for a worker loses its file.
        vars(function)["_knowsim_source"] = found
    return found


def installed(kind: str) -> dict[str, EntryPoint]:
    """Entry points in the group `knowsim.<kind>`, by name."""
    return {entry.name: entry for entry in entry_points(group=f"knowsim.{kind}")}


def load_entry(entry: EntryPoint) -> Any:
    try:
        with redirect_stdout(sys.stderr):
            return entry.load()
    except Exception as error:
        raise InputError(f"The plug-in {entry.name!r} ({entry.value}) failed to load: {error}") from error
