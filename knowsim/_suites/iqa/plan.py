"""An IQA run: what flags, a --config file and `knowsim.run_iqa` all describe."""

import os
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from knowsim._errors import InputError
from knowsim._files import check_version, read_document, validate
from knowsim._runner import RunOptions
from knowsim._suites.tutoring.experiment import Many, Names, _beside, _listed, _split

FORMAT_VERSION = 1
_ALIASES = {
    "assistant": "assistants",
    "persona": "personas",
    "judges": "judge",
    "halie_model": "halie_models",
}
_MAY_NAME_FILES = ("questions", "assistants", "user", "judge", "personas")


def _paths(value: Any) -> Any:
    return [os.fspath(one) if isinstance(one, os.PathLike) else one for one in _listed(value)]


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    questions: Annotated[list[str], BeforeValidator(_paths)] = []
    limit: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=1, ge=1)
    seed: int = 0
    assistants: Many = []
    system_prompt: str | None = None
    history: bool = False
    user: Any = None
    personas: Annotated[list[Any], BeforeValidator(_split)] = []
    mix: str | dict[str, Any] = {}
    turns: int | None = Field(default=None, ge=1)
    judge: Many = []
    debate: str | None = None
    debias: bool = False
    baselines: bool = False
    halie_models: Names = []
    rate_transcripts: bool = False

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


def read_plan(config: str | os.PathLike[str] | None, given: Mapping[str, Any]) -> Plan:
    """A config file's plan, if there is one, with the `given` settings on top."""
    plan = _checked(given, "The run's settings")
    if config is None:
        return plan
    data = read_document(config)
    check_version(data, FORMAT_VERSION, str(config))
    base = _checked(data, str(config))
    beside = {name: _beside(Path(config).parent, getattr(base, name)) for name in _MAY_NAME_FILES}
    return base.model_copy(update=beside | {name: getattr(plan, name) for name in plan.model_fields_set})


def _checked(settings: Mapping[str, Any], where: str) -> Plan:
    named: dict[str, Any] = {}
    for key, value in settings.items():
        if (name := _ALIASES.get(str(key).lower(), str(key))) in named:
            raise InputError(f"{where}: {name} is given twice, once as {key!r}.")
        if value is not None:
            named[name] = value
    return validate(Plan, named, where)
