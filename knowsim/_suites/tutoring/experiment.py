"""An experiment: what flags, a --config file and `knowsim.run` all describe."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field

from knowsim._runner.settings import Items, Many, Names, SuiteConfig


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


class Experiment(SuiteConfig):
    aliases: ClassVar = {
        "topic": "topics",
        "level": "levels",
        "persona": "personas",
        "metric": "metrics",
        "strategy": "strategies",
    }
    may_name_files = ("topics", "user", "analyst", "rubric", "personas", "metrics", "graph")

    topics: Many = []
    levels: Names = []
    personas: Items = []
    # Given cases take the place of topics × levels × personas.
    cases: list[Case] = []
    strategies: Names = []
    user: Any = None
    analyst: Any = None
    rubric: Any = None
    aggregate: str | None = None
    rule: Any = None
    turns: int | None = Field(default=None, ge=1)
    early_stop: bool | None = None
    probe: bool | None = None
    metrics: Many = []
    graph: Any = None
