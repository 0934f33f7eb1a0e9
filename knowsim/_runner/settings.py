"""What every suite's settings share, whether they come from flags, a --config file or Python."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from knowsim._runner import RunOptions
from knowsim._util.errors import InputError
from knowsim._util.files import check_version, read_document, validate

FORMAT_VERSION = 1


def listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _split(value: Any) -> Any:
    parts = [one.split(",") if isinstance(one, str) else [one] for one in listed(value)]
    return [part.strip() if isinstance(part, str) else part for many in parts for part in many if part != ""]


# One value or a list of them. In the last two, commas also divide a text.
Many = Annotated[list[Any], BeforeValidator(listed)]
Items = Annotated[list[Any], BeforeValidator(_split)]
Names = Annotated[list[str], BeforeValidator(_split)]


class SuiteConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    # The singular and plural spellings that people mix up.
    aliases: ClassVar[dict[str, str]] = {}
    may_name_files: ClassVar[tuple[str, ...]] = ()

    format_version: Literal[1] = 1
    repeats: int = Field(default=1, ge=1)
    seed: int = 0
    assistants: Many = []
    system_prompt: str | None = None
    judge: Many = []
    debate: str | None = None

    out: Path | None = None
    concurrency: int | None = Field(default=None, ge=1)
    budget: float | None = Field(default=None, ge=0)
    max_calls: int | None = Field(default=None, ge=0)
    cache: Path | None = None
    cluster: str | None = None
    progress: bool = True
    dry_run: bool = False

    def options(self) -> RunOptions:
        return RunOptions(**{field.name: getattr(self, field.name) for field in fields(RunOptions)})

    @classmethod
    def read(cls, config: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> Self:
        """A config file's settings, if there is one, with the `given` ones on top."""
        chosen = cls._checked({k: v for k, v in given.items() if v is not None}, "The run's settings")
        if config is None:
            return chosen
        data = read_document(config)
        check_version(data, FORMAT_VERSION, str(config))
        base = cls._checked(data, str(config))
        names = ("assistants", "judge", *cls.may_name_files)
        beside = {name: _beside(Path(config).parent, getattr(base, name)) for name in names}
        return base.model_copy(
            update=beside | {name: getattr(chosen, name) for name in chosen.model_fields_set}
        )

    @classmethod
    def _checked(cls, settings: Mapping[str, Any], where: str) -> Self:
        aliases = {"assistant": "assistants", "judges": "judge", **cls.aliases}
        named: dict[str, Any] = {}
        for key, value in settings.items():
            if (name := aliases.get(str(key).lower(), str(key))) in named:
                raise InputError(f"{where}: {name} is given twice, once as {key!r}.")
            if value is not None:
                named[name] = value
        return validate(cls, named, where)


def _beside(folder: Path, value: Any) -> Any:
    """A file that a config names is looked for beside the config first."""
    if isinstance(value, list):
        return [_beside(folder, one) for one in value]
    if isinstance(value, dict) and "model" in value:
        return value | {"model": _beside(folder, value["model"])}
    if isinstance(value, Path):
        return folder / value if os.path.exists(folder / value) else value
    if not isinstance(value, str) or folder == Path() or not {".", "/"} & set(value):
        return value
    names = (value, value.rpartition(":")[0], value.partition("#")[0], value.rpartition("@")[0])
    is_beside = any(name and os.path.exists(folder / name) for name in names)
    return os.path.join(folder, value) if is_beside else value
