"""How values are shown, for the terminal, the pages and notebooks alike."""

import os
import shlex
from importlib import import_module
from subprocess import list2cmdline


def html(kind: str, shown: object) -> str:
    """For the lower layers, which must not import the report. `kind` is run, episode or topic."""
    return str(getattr(import_module("knowsim._report"), f"{kind}_html")(shown))


def number(value: float | None, unit: str = "") -> str:
    """What is missing is a dash, never zero."""
    if value is None:
        return "–"
    if unit:
        return f"{value:z.1f}{unit}"
    return f"{value:,}" if isinstance(value, int) else f"{value:z.2f}"


def quoted(path: object) -> str:
    """A path as it must be typed in a command."""
    return list2cmdline([str(path)]) if os.name == "nt" else shlex.quote(str(path))
