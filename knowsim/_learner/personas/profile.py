"""A learner's manner, which is separate from what the learner knows."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, model_validator

from knowsim._util.files import validate
from knowsim._util.plugins import function_hash

FORMAT_VERSION = 1
USUAL_WORDS, MAX_WORDS = 30, 1000
Chance = Annotated[float, Field(ge=0, le=1)]
Length = Annotated[int, Field(ge=1, le=MAX_WORDS)]
Weight = Annotated[float, Field(ge=0)]


class MoveWeights(BaseModel):
    """How often each move is made when there is nothing to complain about."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    ask: Weight = 3
    attempt: Weight = 2
    acknowledge: Weight = 1

    @model_validator(mode="after")
    def _some_move(self) -> Self:
        if not self.ask + self.attempt + self.acknowledge:
            raise ValueError("at least one move needs a weight above 0")
        return self


class Persona(BaseModel):
    """How a simulated user behaves and writes."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format_version: Literal[1] = 1
    name: str = Field(min_length=1)
    manner: str = "You write plainly and informally."
    # What this person wants of an assistant, and so what their ratings mean in IQA-Eval.
    wants: str = ""
    # The chance of saying so when confused, or when told what is already known.
    shows_confusion: Chance = 0.9
    shows_boredom: Chance = 0.7
    # The chance, each turn, of voicing a latent misconception that the talk is near.
    voices_beliefs: Chance = 0.5
    # The chance of asking about the very thing that is missing, rather than only feeling lost.
    points_at_gap: Chance = 0.8
    # Added to the strength of each misconception held.
    stubbornness: float = Field(default=0, ge=0, le=2)
    moves: MoveWeights = MoveWeights()
    # These take the place of `moves` after a reply that asks a question, or else after a long one.
    moves_after: dict[Literal["question", "long_reply"], MoveWeights] = {}
    # The usual length of a message, or lengths of which one is drawn for each message.
    words: Length | Annotated[tuple[Length, ...], Field(min_length=1)] = USUAL_WORDS
    # The chance, after each turn, of leaving.
    leaves: Chance = 0
    # The chances that a message is typed in lower case, and without its last mark.
    lowercase: Chance = 0
    unpunctuated: Chance = 0
    # Messages that show the user's model how this person writes.
    examples: tuple[str, ...] = ()
    # Set for the stateless baselines, which are told their level and nothing else.
    baseline: Literal["level", "reasoning", "profile"] | None = None

    _code: Any = PrivateAttr(default=None)
    _is_node: bool = PrivateAttr(default=False)

    def _definition(self) -> dict[str, Any]:
        written = self.model_dump(mode="json", exclude_defaults=True)
        if self._code is not None:
            written["source"] = function_hash(self._code)
        return written


def persona(code: Any = None, /, *, node: bool = False, **traits: Any) -> Any:
    """Make a persona of a function from a `LearnerView` to an utterance. `traits` are `Persona` fields.

    With `node=True` it is a whole LangGraph node, which gets the state and returns an update.
    """

    def decorate(target: Callable[..., Any]) -> Persona:
        name = getattr(target, "__name__", None) or getattr(target, "name", None) or "custom"
        described = {"manner": doc} if inspect.isfunction(target) and (doc := inspect.getdoc(target)) else {}
        made = validate(Persona, {"name": name, **described, **traits}, f"The persona {name!r}")
        made._code, made._is_node = target, node or hasattr(target, "ainvoke")
        return made

    return decorate if code is None else decorate(code)
