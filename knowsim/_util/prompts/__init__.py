"""Packaged prompts. `tutoring/analyst` names the file tutoring/analyst.md beside this one."""

from functools import cache
from importlib.resources import files
from string import Template

from knowsim._util.hashing import digest


@cache
def _template(name: str) -> Template:
    return Template(files(__name__).joinpath(f"{name}.md").read_text(encoding="utf-8").strip())


def render(name: str, /, **values: object) -> str:
    """Fill a prompt's `$places` once, so that braces and dollars in users' text stay text."""
    return _template(name).substitute(values)


def prompt_hash(*names: str) -> str:
    """One hash over the named prompts."""
    return digest([_template(name).template for name in names])


def prompt_hashes(*folders: str) -> dict[str, str]:
    """The hash of every prompt in the folders, for a run's settings."""
    names = [
        f"{folder}/{entry.name.removesuffix('.md')}"
        for folder in folders
        for entry in files(__name__).joinpath(folder).iterdir()
        if entry.name.endswith(".md")
    ]
    return {name: prompt_hash(name) for name in sorted(names)}


def phrase(name: str, key: str, /, **values: object) -> str:
    """Fill the line of a prompt file that starts with `key: `."""
    return _phrases(name)[key].substitute(values)


@cache
def _phrases(name: str) -> dict[str, Template]:
    lines = (line.split(": ", 1) for line in _template(name).template.splitlines())
    return {key: Template(text) for key, text in lines}
