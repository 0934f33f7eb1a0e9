"""The errors that every layer shares."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause; the CLI prints it and exits 2."""


class RunStopped(Exception):
    """The whole run must stop now and can be resumed: spent budget, bad key, full disk.

    Code that survives one failed step must let this pass.
    """


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """An error for a name that is not among the known ones, with the nearest as a hint."""
    names = sorted(known)
    near = get_close_matches(name, names, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    listed = ", ".join(names[:20]) + (", …" if len(names) > 20 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed}.")
