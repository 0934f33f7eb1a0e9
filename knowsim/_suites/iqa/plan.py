"""An IQA run: what flags, a --config file and `knowsim.run_iqa` all describe."""

import os
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field

from knowsim._runner.settings import Items, Names, SuiteConfig, listed


def _paths(value: Any) -> Any:
    return [os.fspath(one) if isinstance(one, os.PathLike) else one for one in listed(value)]


class Plan(SuiteConfig):
    aliases: ClassVar = {"persona": "personas", "halie_model": "halie_models"}
    may_name_files = ("questions", "user", "personas")

    questions: Annotated[list[str], BeforeValidator(_paths)] = []
    limit: int | None = Field(default=None, ge=1)
    history: bool = False
    user: Any = None
    personas: Items = []
    mix: str | dict[str, Any] = {}
    turns: int | None = Field(default=None, ge=1)
    debias: bool = False
    baselines: bool = False
    halie_models: Names = []
    rate_transcripts: bool = False
