"""The files of a new workspace. They are the repository's own examples, and a test keeps them the same."""

import json
from collections.abc import Iterator
from importlib import metadata
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from knowsim._util.errors import InputError
from knowsim._util.files import write_text

# Keeps the examples from being taken for modules of this package.
_SUFFIX = ".template"
PROJECT = "pyproject.toml"
_PROJECT = """\
[project]
name = "knowsim-workspace"
version = "0"
requires-python = ">=3.11"
# knowsim is not on PyPI, where the bare name may be someone else's. Keep its folder, wheel or git URL here.
dependencies = [{requirement}]

[tool.setuptools]
packages = []
"""


def requirement() -> str:
    """knowsim, from where this copy was installed. If that is unknown, a path to fill in."""
    try:
        origin = json.loads(metadata.distribution("knowsim").read_text("direct_url.json") or "{}")
    except (metadata.PackageNotFoundError, ValueError):
        origin = {}
    url = origin.get("url", "file:///path/to/knowsim")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"knowsim @ {url}{folder}"


def workspace_files() -> dict[str, str]:
    """Relative path → text."""
    return dict(sorted(_walk(files(__name__) / "workspace", "")))


def _walk(folder: Traversable, prefix: str) -> Iterator[tuple[str, str]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _walk(entry, f"{prefix}{entry.name}/")
        elif entry.name.endswith(_SUFFIX):
            yield prefix + entry.name.removesuffix(_SUFFIX), entry.read_text(encoding="utf-8")


def scaffold(folder: Path) -> dict[str, list[str]]:
    """Write the files that are missing. Returns those `created`, and those `kept` as they were."""
    wanted = workspace_files() | {PROJECT: _PROJECT.format(requirement=json.dumps(requirement()))}
    for parent in sorted({(folder / name).parent for name in wanted}):
        if parent.exists() and not parent.is_dir():
            raise InputError(f"{parent}: this is a file, and a workspace needs a folder there.")
    done: dict[str, list[str]] = {"created": [], "kept": []}
    for name, text in wanted.items():
        path = folder / name
        taken = path.exists() or path.is_symlink()
        if not taken:
            write_text(path, text)
        done["kept" if taken else "created"].append(name)
    return done
