"""An experiment: what flags, a --config file and `knowsim.run` all describe."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from knowsim._errors import InputError
from knowsim._files import check_version, read_document, validate
from knowsim._runner import RunOptions

FORMAT_VERSION = 1
# The singular and plural spellings that people mix up.
_ALIASES = {
    "topic": "topics",
    "assistant": "assistants",
    "strategy": "strategies",
    "judges": "judge",
    "level": "levels",
    "persona": "personas",
    "metric": "metrics",
}
_MAY_NAME_FILES = (
    "topics",
    "assistants",
    "user",
    "analyst",
    "judge",
    "rubric",
    "personas",
    "metrics",
    "graph",
)


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _split(value: Any) -> Any:
    parts = [one.split(",") if isinstance(one, str) else [one] for one in _listed(value)]
    return [part.strip() if isinstance(part, str) else part for many in parts for part in many if part != ""]


Many = Annotated[list[Any], BeforeValidator(_listed)]
Names = Annotated[list[str], BeforeValidator(_split)]


class Case(BaseModel):
    """One learner, the same for every assistant. `levels` and `beliefs` replace the seeded starting state."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    topic: str
    level: str = "novice"
    persona: str = "plain"
    seed: int = 0
    levels: dict[str, int | str] | None = None
    beliefs: list[str] | None = None
    note: str = ""


class Experiment(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    topics: Many = []
    levels: Names = []
    personas: Annotated[list[Any], BeforeValidator(_split)] = []
    repeats: int = Field(default=1, ge=1)
    seed: int = 0
    # Given cases take the place of topics × levels × personas.
    cases: list[Case] = []
    assistants: Many = []
    strategies: Names = []
    system_prompt: str | None = None
    user: Any = None
    analyst: Any = None
    judge: Many = []
    rubric: Any = None
    debate: str | None = None
    aggregate: str | None = None
    rule: Any = None
    turns: int | None = Field(default=None, ge=1)
    early_stop: bool | None = None
    probe: bool | None = None
    metrics: Many = []
    graph: Any = None

    out: Path | None = None
    concurrency: int | None = Field(default=None, ge=1)
    budget: float | None = Field(default=None, ge=0)
    max_calls: int | None = Field(default=None, ge=0)
    cache: Path | None = None
    cluster: str | None = None
    progress: bool = True
    dry_run: bool = False

    def options(self) -> RunOptions:
        return RunOptions(
            **{f.name: getattr(self, f.name) for f in fields(RunOptions) if f.name in type(self).model_fields}
        )


def read_experiment(config: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> Experiment:
    """A config file's experiment, if there is one, with the `given` settings on top."""
    chosen = {_ALIASES.get(name, name): value for name, value in given.items() if value is not None}
    experiment = validate(Experiment, chosen, "The run's settings")
    if config is None:
        return experiment
    data = read_document(config)
    check_version(data, FORMAT_VERSION, str(config))
    written: dict[str, Any] = {}
    for key, value in data.items():
        name = _ALIASES.get(str(key).lower(), str(key))
        if name in written:
            raise InputError(f"{config}: {name} is given twice, once as {key!r}.")
        if value is not None:
            written[name] = value
    base = validate(Experiment, written, str(config))
    beside = {name: _beside(Path(config).parent, getattr(base, name)) for name in _MAY_NAME_FILES}
    return base.model_copy(
        update=beside | {name: getattr(experiment, name) for name in experiment.model_fields_set}
    )


def _beside(folder: Path, value: Any) -> Any:
    """A file that a config names is looked for beside the config first."""
    if isinstance(value, list):
        return [_beside(folder, one) for one in value]
    if isinstance(value, dict) and "model" in value:
        return value | {"model": _beside(folder, value["model"])}
    if not isinstance(value, str) or folder == Path() or not {".", "/"} & set(value):
        return value
    names = (value, value.rpartition(":")[0], value.partition("#")[0], value.rpartition("@")[0])
    return (
        os.path.join(folder, value)
        if any(name and os.path.exists(folder / name) for name in names)
        else value
    )
