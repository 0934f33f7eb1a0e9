"""Generators of the files that repeat what the code declares. A test fails when one is stale."""

from pathlib import Path

from scripts import api_reference, cli_reference, keywords

ROOT = Path(__file__).resolve().parents[1]
# The keywords come first, as the functions that the references describe import them.
GENERATED = {
    ROOT / "knowsim/_runner/settings/keywords.py": keywords.source,
    ROOT / "docs/api.md": api_reference.source,
    ROOT / "docs/cli.md": cli_reference.source,
}
