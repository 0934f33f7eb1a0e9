"""docs/api.md, from the public names, their signatures and their docstrings."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import knowsim
from knowsim._runner.settings import Settings
from scripts.keywords import FUNCTIONS, keywords_of
from scripts.markdown import GENERATED, table

_HEAD = f"""# Python reference

{GENERATED}

A function whose name starts with `a`, such as `arun`, is the async form of the one without it. Where a \
function takes `**settings`, its keywords are listed under [Settings](#settings).
"""


def _signature(name: str, function: Any) -> str:
    """As it is written, since what `inspect` prints differs between versions of Python."""
    tree: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    tree.args.args = [one for one in tree.args.args if one.arg not in ("self", "cls")]
    kept = [
        pair
        for pair in zip(tree.args.kwonlyargs, tree.args.kw_defaults, strict=True)
        if pair[0].arg[0] != "_"
    ]
    tree.args.kwonlyargs, tree.args.kw_defaults = [one for one, _ in kept], [default for _, default in kept]
    returns = f" -> {ast.unparse(tree.returns)}" if tree.returns and function.__name__ != "__init__" else ""
    return f"{'async ' * isinstance(tree, ast.AsyncFunctionDef)}{name}({ast.unparse(tree.args)}){returns}"


def _members(kind: type) -> Iterator[tuple[str, str]]:
    seen = set()
    for base in (one for one in kind.__mro__ if one.__module__.startswith("knowsim")):
        for node in ast.parse(inspect.getsource(base)).body[0].body:  # type: ignore[attr-defined]
            name = getattr(getattr(node, "target", None), "id", None) or getattr(node, "name", "_")
            if name.startswith(("_", "model_")) or name in seen:
                continue
            seen.add(name)
            if isinstance(node, ast.AnnAssign):
                yield f"`{ast.unparse(node)}`", ""
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                held = vars(base)[name]
                is_value = isinstance(held, property | cached_property)
                yield (
                    f"`{name if is_value else _signature(name, getattr(base, name))}`",
                    ast.get_docstring(node) or "",
                )


def _entry(path: str, value: Any) -> Iterator[str]:
    yield f"### {path}\n"
    called = value.__init__ if inspect.isclass(value) else value
    if inspect.isfunction(called) and "knowsim" in called.__code__.co_filename:
        yield f"```text\n{_signature(path.rpartition('.')[2], called)}\n```\n"
    text = value.__doc__ or ""
    # A dataclass with no docstring is given its signature as one.
    if text and not text.startswith(f"{getattr(value, '__name__', '')}("):
        yield f"{inspect.cleandoc(text)}\n"
    if inspect.isclass(value) and (members := list(_members(value))):
        yield table(("Member", "Meaning"), members)


def _settings() -> Iterator[str]:
    yield "## Settings\n\nEach keyword is also a key of a config file. `None` means not given.\n"
    said = set()
    for title, (kind, without) in {
        "All jobs": (Settings, ()),
        "RunKeywords": FUNCTIONS["RunKeywords"],
        **FUNCTIONS,
    }.items():
        taken, rows, earlier = keywords_of(kind, without), [], []
        for name, field in kind.model_fields.items():
            row = ", ".join(f"`{one}`" for one in kind.spellings(name)), field.description or ""
            if name in taken and row in said:
                earlier.append(f"`{name}`")
            elif name in taken:
                rows.append(row)
                said.add(row)
        yield f"### {title}\n"
        if rows:
            yield table(("Keyword", "Meaning"), rows)
        if earlier:
            yield f"As above: {', '.join(earlier)}.\n"


def source() -> str:
    parts = [_HEAD]
    for module in (knowsim, knowsim.nodes, knowsim.judges, knowsim.plots, knowsim.testing):
        parts.append(f"## {module.__name__}\n")
        for name in sorted(module.__all__, key=lambda name: (name.lower(), name)):
            if not inspect.ismodule(value := getattr(module, name)):
                parts += _entry(f"{module.__name__}.{name}", value)
    return "\n".join([*parts, *_settings()])
