"""One evaluation agent: a model, with a persona and instructions of its own."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from knowsim._judges.rubrics import Criterion
from knowsim._models import Message, Model
from knowsim._models.roles import describe_model, load_role
from knowsim._records import Score
from knowsim._util.errors import InputError
from knowsim._util.prompts import render

PERSONAS = ("public", "critic", "scientist", "psychologist", "editor")


@dataclass(frozen=True, init=False)
class Member:
    """A model that judges. `persona` is any text, or public, critic, scientist, psychologist or editor."""

    model: Model
    persona: str
    instructions: str
    name: str

    def __init__(self, model: Any, *, persona: str = "", instructions: str = "", name: str = "") -> None:
        for label, text in (("persona", persona), ("instructions", instructions), ("name", name)):
            if not isinstance(text, str):
                raise InputError(f"A judge's {label} should be text, not {type(text).__name__}.")
        loaded = load_role(model).with_defaults(temperature=0)
        known = persona.strip().casefold() if persona.strip().casefold() in PERSONAS else ""
        values = {
            "model": loaded,
            "persona": render(f"judges/persona_{known}") if known else persona.strip(),
            "instructions": instructions.strip(),
            "name": name or (f"{loaded.name} as {known}" if known else loaded.name),
        }
        for key, value in values.items():
            object.__setattr__(self, key, value)

    def settings(self) -> dict[str, object]:
        return {
            "name": self.name,
            **describe_model(self.model),
            "persona": self.persona,
            "instructions": self.instructions,
        }

    def prompt(self, task: str) -> list[Message]:
        system = "\n\n".join(filter(None, (render("judges/system"), self.persona, self.instructions)))
        return [Message(role="system", content=system), Message(role="user", content=task)]


class Remark(NamedTuple):
    """What another member said of a criterion, or (with no criterion) a summary of a round."""

    speaker: str
    text: str
    criterion: str = ""
    value: float | None = None


@dataclass
class Rating:
    """One member's scores. `error` is set if asking again could help."""

    scores: dict[str, Score] = field(default_factory=dict)
    error: str | None = None
    shortened: bool = False


class Choices(NamedTuple):
    """For each criterion, which of two conversations is better (first, second or tie), and why."""

    picks: list[tuple[str, str]]
    shortened: bool = False


def criteria_text(criteria: Sequence[Criterion]) -> str:
    return "\n\n".join(map(_criterion_text, criteria))


def _criterion_text(criterion: Criterion) -> str:
    low, high = criterion.scale
    lines = [f"{criterion.id} (from {low} to {high}): {criterion.description}"]
    lines += [f"  {score} = {meaning}" for score, meaning in criterion.anchors.items()]
    if criterion.about == "last_reply":
        lines.append("  Judge only the assistant's last reply. The rest is context.")
    examples = criterion.examples
    for label, group in (
        ("Counts for it", examples.positive),
        ("Counts against it", examples.negative),
        ("Does not count", examples.excluded),
    ):
        lines += [f'  {label}: {example.function}, as in "{example.snippet}"' for example in group]
    return "\n".join(lines)
