"""Notebook display for the lower layers, which must not import the report."""

from importlib import import_module


def html(kind: str, shown: object) -> str:
    """`kind` is run, episode or topic."""
    return str(getattr(import_module("knowsim._report"), f"{kind}_html")(shown))
