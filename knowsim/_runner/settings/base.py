"""The settings that every job takes, and how they are read. `knowsim --help` imports this: keep it light."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self, cast, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PrivateAttr, field_validator

from knowsim._util.errors import InputError

FORMAT_VERSION = 1
File = str | os.PathLike[str]


def listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _split(value: Any) -> Any:
    parts = [one.split(",") if isinstance(one, str) else [one] for one in listed(value)]
    return [part.strip() if isinstance(part, str) else part for many in parts for part in many if part != ""]


# One value or a list of them. In the last two, commas also divide a text.
Many = Annotated[list[Any], BeforeValidator(listed)]
Items = Annotated[list[Any], BeforeValidator(_split)]
Names = Annotated[list[str], BeforeValidator(_split)]


def other_number(name: str) -> str:
    """The plural of a singular, and the singular of a plural."""
    if name.lstrip("-") == "by":
        return name
    for ending, other in (("ies", "y"), ("s", ""), ("y", "ies")):
        if name.endswith(ending):
            return name.removesuffix(ending) + other
    return f"{name}s"


class Declared(NamedTuple):
    """What is known of a setting beside its type, default and help."""

    # What stands for the value in --help. True is a switch, and False is no flag at all.
    flag: str | bool = False
    # It may name a file, which is looked for beside a config file first.
    file: bool = False
    # It is an argument of the command and of the function.
    positional: bool = False
    # It takes several values, under its singular name or its plural. Every list does.
    several: bool = False
    least: int | None = None


def setting(default: Any, help: str, flag: str | bool = False, **more: Any) -> Any:
    """Declare a setting. `more` are the other fields of `Declared`."""
    return Field(default, description=help, json_schema_extra=Declared(flag, **more)._asdict())


class Settings(BaseModel):
    """How to run, as opposed to what: a resumed run may change any of these but the seed."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    # Inherited settings that this job cannot honour → why.
    refused: ClassVar[Mapping[str, str]] = {}
    # Inherited settings that this job takes from a config file, but has no flag for.
    unflagged: ClassVar[Collection[str]] = ()

    format_version: Literal[1] = 1
    seed: int = setting(0, "The seed of all cases and samples. Default: 0.", "N")
    out: Path | None = setting(None, "The run folder; the same command resumes it.", "DIR")
    concurrency: int | None = setting(None, "Episodes at once. Default: 8.", "N", least=1)
    budget: float | None = setting(None, "Stop, resumably, at this cost.", "USD", least=0)
    max_calls: int | None = setting(None, "Stop, resumably, at this many calls.", "N", least=0)
    cache: Path | None = setting(None, "Share model replies between runs.", "DIR")
    cluster: str | None = setting(None, "Run on this Dask scheduler.", "ADDRESS")
    progress: bool = setting(True, "Show progress on standard error. Default: true.")
    dry_run: bool = setting(False, "Estimate calls, tokens and cost, and run nothing.", True)

    # The config file that was read, and the settings that were given on top of it.
    _config: File | None = PrivateAttr(None)
    _given: frozenset[str] = PrivateAttr(frozenset())

    @field_validator("out", "cache")
    @classmethod
    def _at_home(cls, folder: Path | None) -> Path | None:
        return folder and folder.expanduser()

    @field_validator("out", "cache", mode="before")
    @classmethod
    def _unless_empty(cls, folder: Any) -> Any:
        return None if folder == "" else folder

    @field_validator("cluster")
    @classmethod
    def _an_address(cls, cluster: str | None) -> str | None:
        if cluster is not None and not cluster.strip():
            raise ValueError("must be a Dask scheduler's address, such as tcp://HOST:8786")
        return cluster

    @classmethod
    def declared(cls, name: str) -> Declared:
        field = cls.model_fields[name]
        found = Declared(**cast(Any, field.json_schema_extra or {}))
        return found._replace(several=found.several or get_origin(field.annotation) is list)

    @classmethod
    def spellings(cls, name: str) -> list[str]:
        return list(dict.fromkeys([name, other_number(name)])) if cls.declared(name).several else [name]

    def but(self, **changes: Any) -> Self:
        """A copy with changes, which are not checked."""
        return self.model_copy(update=changes)

    @classmethod
    def read(cls, config: File | None, given: Mapping[str, Any]) -> Self:
        """A config file's settings, if there is one, with the `given` ones on top. None is not given."""
        settings = cls._checked(given, "The run's settings")
        chosen = {name: getattr(settings, name) for name in settings.model_fields_set}
        if config is not None:
            settings = cls._of_file(config).but(**chosen)
        settings._config, settings._given = config, frozenset(chosen)
        for name, why in cls.refused.items():
            if getattr(settings, name) != cls.model_fields[name].default:
                raise InputError(f"This job takes no `{name}`: {why}.")
        settings._check()
        return settings

    def _check(self) -> None:
        """Refuse settings that do not go together."""

    @classmethod
    def _of_file(cls, config: File) -> Self:
        from knowsim._util.files import check_version, read_document

        data = read_document(config)
        check_version(data, FORMAT_VERSION, str(config))
        found = cls._checked(data, str(config))
        files = [name for name in found.model_fields_set if cls.declared(name).file]
        return found.but(**{name: beside(Path(config).parent, getattr(found, name)) for name in files})

    @classmethod
    def _checked(cls, settings: Mapping[str, Any], where: str) -> Self:
        from knowsim._util.files import normal_name, validate

        known = {spelling: name for name in cls.model_fields for spelling in cls.spellings(name)}
        named = {}
        for key, value in settings.items():
            if value is None:
                continue
            if (name := known.get(normal_name(str(key)), str(key))) in named:
                raise InputError(f"{where}: {name} is given twice, once as {key!r}.")
            named[name] = value
        found = validate(cls, named, where)
        for name in found.model_fields_set:
            least, value = cls.declared(name).least, getattr(found, name)
            if least is not None and value < least:
                raise InputError(f"{where}: {name} must be at least {least}, not {value}.")
        return found


def beside(folder: Path, value: Any) -> Any:
    """A file that a config names is looked for beside the config first."""
    if isinstance(value, list):
        return [beside(folder, one) for one in value]
    if isinstance(value, dict) and "model" in value:
        return value | {"model": beside(folder, value["model"])}
    if isinstance(value, dict) and ".py:" in str(value.get("name")):
        return value | {"name": beside(folder, value["name"])}
    if isinstance(value, Path):
        return folder / value if os.path.exists(folder / value) else value
    if not isinstance(value, str) or folder == Path() or not {".", "/"} & set(value):
        return value
    names = (value, value.rpartition(":")[0], value.partition("#")[0], value.rpartition("@")[0])
    is_beside = any(name and os.path.exists(folder / name) for name in names)
    return os.path.join(folder, value) if is_beside else value
