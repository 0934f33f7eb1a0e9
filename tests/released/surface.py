"""Describe the public surface as JSON: names, signatures, flags and `--json` keys.

To freeze a release: PYTHONPATH=tests python tests/released/surface.py > tests/released/surface_COMMIT.json
"""

import inspect
import io
import json
import shlex
import tempfile
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from pathlib import Path

from fake_server import FakeServer
from scripted_roles import any_role
from typer.main import get_command

import knowsim
from knowsim._cli import build_app, main

SCRIPTED = "--user control:scripted --topics seasons --topics fractions --topics vaccines --turns 3"
# In order: later commands read what earlier ones wrote. MODEL is a scripted server, and EPISODE an id.
JSON_COMMANDS = [
    f"run {SCRIPTED} --assistant control:ideal --assistant control:firehose --judge MODEL --out run",
    f"run {SCRIPTED} --assistant MODEL --analyst MODEL --dry-run",
    "compare run",
    "judge run --judge MODEL --rubric iqa",
    "audit run --judge MODEL --limit 2 --out audit",
    "agree ratings.csv --judge-column judge --human-column person --scale 1,5",
    "fork run EPISODE --turn 2 --reply Hello --out fork",
    "iqa --assistant MODEL --user MODEL --limit 2 --out iqa",
    "curate --assistant MODEL --judge MODEL --limit 2 --scenarios 1,3 --out curate",
    "check --user control:scripted --topics seasons --out check",
    "search --user control:scripted --assistant control:vague --topics seasons --episodes 12 --out search",
    "replay run",
    "topic list",
]


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return {
        one.name: {"kind": one.kind.name, "required": one.default is one.empty}
        for one in found
        if not one.name.startswith("_") and one.name not in ("self", "cls")
    }


def _members(kind):
    own = [base for base in kind.__mro__ if base.__module__.startswith("knowsim")]
    names = {name for base in own for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    return sorted(name for name in names if not name.startswith(("_", "model_")))


def python_names():
    """Dotted name → its parameters, or None for what is not called."""
    found = {}
    for module in (knowsim, knowsim.nodes, knowsim.judges, knowsim.testing):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = None
            if inspect.isfunction(value) or inspect.isclass(value):
                with suppress(ValueError):
                    found[path] = parameters(value)
            for member in _members(value) if inspect.isclass(value) else ():
                held = getattr(value, member, None)
                found[f"{path}.{member}"] = (
                    parameters(held) if callable(held) and inspect.isroutine(held) else None
                )
    return found


def flags(command=None, path="knowsim"):
    """Command → flag → whether it takes a value."""
    command = command or get_command(build_app())
    options = [one for one in command.params if one.param_type_name == "option"]
    found = {path: {flag: not one.is_flag for one in options for flag in (*one.opts, *one.secondary_opts)}}
    for name, child in getattr(command, "commands", {}).items():
        found |= flags(child, f"{path} {name}")
    return found


def _key_paths(value, path=""):
    if isinstance(value, list):
        return {found for one in value for found in _key_paths(one, f"{path}[]")}
    if not isinstance(value, dict):
        return set()
    # Other keys are data, such as an error's text; so are the columns of a table for display.
    named = {key: one for key, one in value.items() if key.isidentifier() and not path.endswith("rows[]")}
    return {p for key, one in named.items() for p in (f"{path}.{key}", *_key_paths(one, f"{path}.{key}"))}


def _printed(line):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err), suppress(SystemExit):
        main([*shlex.split(line), "--json"])
    assert out.getvalue(), f"knowsim {line}: {err.getvalue()}"
    try:
        return json.loads(out.getvalue())
    except json.JSONDecodeError:
        return [json.loads(row) for row in out.getvalue().splitlines()]


def json_keys():
    """Command → the paths of the keys that it prints."""
    found = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), FakeServer(any_role) as server:
        rows = [f"{1 + number % 5},{1 + number // 2 % 5}" for number in range(30)]
        Path("ratings.csv").write_text("\n".join(["judge,person", *rows]), encoding="utf-8")
        for command in JSON_COMMANDS:
            line = command.replace("MODEL", f"scripted@{server.url}")
            if "EPISODE" in line:
                line = line.replace("EPISODE", next(knowsim.open_run("run").episodes()).id)
            found[command] = sorted(_key_paths(_printed(line)))
    return found


if __name__ == "__main__":
    print(json.dumps({"python": python_names(), "flags": flags(), "json": json_keys()}, indent=1))
