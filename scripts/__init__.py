"""Generators of the files that repeat what the code declares. A test fails when one is stale."""

from pathlib import Path

from scripts import keywords

ROOT = Path(__file__).resolve().parents[1]


def generated() -> dict[Path, str]:
    return {ROOT / "knowsim/_runner/settings/keywords.py": keywords.source()}
