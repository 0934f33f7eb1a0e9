"""docs/cli.md, from the commands themselves."""

import inspect
from collections.abc import Iterator
from typing import Any

from typer.main import get_command

from knowsim._cli import build_app
from knowsim._cli.conventions import JOBS
from knowsim._runner.settings import Settings
from scripts.markdown import GENERATED, table

_SHARED = {*Settings.model_fields, "config", "verbose", "as_json"}
_HEAD = f"""# Command reference

{GENERATED}

The exit status is 0 when all is done, 1 when something failed or stopped early, and 2 on bad input. A flag \
listed under two names answers to both. A flag that takes one model, text or file is refused if repeated; \
for a number or a folder, the last one stands. A `--config` file takes a flag's name with underscores.
"""


def _row(one: Any) -> tuple[str, str]:
    if one.param_type_name == "argument":
        return f"`{one.metavar or one.name.upper()}{'...' * (one.nargs == -1)}`", one.help or ""
    value = "" if one.is_flag else f" {one.metavar or one.name.upper()}"
    default = f" Default: {one.default}." if one.default and not one.is_flag else ""
    text = one.help or ""
    return f"`{', '.join([*one.opts, *one.secondary_opts])}{value}`", text + default * ("Default" not in text)


def _sections(command: Any, path: str, shared: list[tuple[str, str]]) -> Iterator[str]:
    yield f"### {path}\n\n{inspect.cleandoc(command.help or '')}\n"
    rows = [_row(one) for one in command.params if not one.hidden]
    if own := [row for row in rows if row not in shared]:
        yield table(("Argument or flag", "Meaning"), own)
    if common := [row[0].strip("`").split()[0] for row in rows if row in shared]:
        yield f"Also: {', '.join(f'`{flag}`' for flag in common)}.\n"
    for name, child in getattr(command, "commands", {}).items():
        yield from _sections(child, f"{path} {name}", shared)


def source() -> str:
    commands = dict(get_command(build_app()).commands)  # type: ignore[attr-defined]
    shared = [_row(one) for one in commands["run"].params if one.name in _SHARED]
    parts = [_HEAD, "## Shared flags\n", table(("Flag", "Meaning"), shared)]
    for job, names in {**JOBS, "Other commands": list(commands)}.items():
        if found := [(name, commands.pop(name)) for name in names if name in commands]:
            parts.append(f"## {job}\n")
            parts += [text for name, one in found for text in _sections(one, f"knowsim {name}", shared)]
    return "\n".join(parts)
