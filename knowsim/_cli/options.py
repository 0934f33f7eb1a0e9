"""Make a command's flags from its job's declared settings."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from knowsim._runner.settings import Settings

Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Verbose = Annotated[bool, Option("--verbose", help="Print every table, not only the main ones.")]
_Config = Annotated[
    Path | None, Option("--config", metavar="FILE", help="Settings in YAML; flags override them.")
]
_Command = Callable[..., None]


@dataclass(frozen=True)
class Shown:
    """How results are printed."""

    as_json: bool
    verbose: bool


def with_flags(command: _Command) -> _Command:
    """Turn `command(..., settings: SomeSettings, shown: Shown)` into one that Typer reads flags from."""
    own = dict(inspect.signature(command).parameters)
    kind: type[Settings] = own.pop("settings").annotation
    prints = own.pop("shown", None) is not None
    flags = {one.name: one for one in _flags(kind)}

    def parsed(*, config: Path | None, **values: Any) -> None:
        # A flag that was not given is left out, so that a config file's setting stands.
        given = {name: _value(kind, name, values[name]) for name in flags if values[name] not in (None, [])}
        arguments = {name: values[name] for name in own}
        if prints:
            arguments["shown"] = Shown(values["as_json"], values["verbose"])
        command(**arguments, settings=kind.read(config, given))

    parameters = [
        *(one.replace(kind=one.KEYWORD_ONLY) for one in own.values()),
        *flags.values(),
        _parameter("config", _Config, None),
    ]
    if prints:
        parameters += [_parameter("verbose", Verbose, False), _parameter("as_json", Json, False)]
    parsed.__name__, parsed.__doc__ = command.__name__, command.__doc__
    parsed.__annotations__ = {one.name: one.annotation for one in parameters}
    parsed.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return parsed


def _parameter(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _flags(kind: type[Settings]) -> Iterator[inspect.Parameter]:
    # What to run comes before how to run it.
    for name in sorted(kind.model_fields, key=lambda name: name in Settings.model_fields):
        field, declared = kind.model_fields[name], kind.declared(name)
        if not declared.flag or name in kind.refused or name in kind.unflagged:
            continue
        flag, text = name.replace("_", "-"), field.description
        types = get_args(field.annotation) or (field.annotation,)
        taken: Any = list[str] if declared.several else next((t for t in (int, float) if t in types), str)
        if declared.flag is True:
            switch = f"--{flag}" if field.default is False else f"--{flag}/--no-{flag}"
            taken, info = bool, Option(switch, help=text, show_default=False)
        elif declared.positional:
            info = Argument(metavar=declared.flag, help=text)
        else:
            info = Option(f"--{flag}", metavar=declared.flag, help=text)
        yield _parameter(name, Annotated[taken | None, info], None)


def _value(kind: type[Settings], name: str, value: Any) -> Any:
    if kind.declared(name).flag != "TEXT":
        return value
    if isinstance(value, str):
        return text_or_file(value)
    texts = list(map(text_or_file, value))
    if name != "system_prompt":
        return texts
    # Prompts that are compared are named after their files, where that tells them apart.
    stems = Counter(Path(one[1:]).stem for one in value if one.startswith("@"))
    return dict(zip(stems, texts, strict=True)) if len(stems) == len(texts) else texts


def text_or_file(value: str) -> str:
    """A flag's text, or the text of the file that `@FILE` names."""
    from knowsim._util.files import read_text

    return read_text(value[1:]).strip() if value.startswith("@") else value
