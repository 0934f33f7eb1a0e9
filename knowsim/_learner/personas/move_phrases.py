"""The phrases that stand for a move, and the check on what a model makes of them."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from knowsim._learner.personas.checks import tidy, utterance_fault
from knowsim._util.prompts import phrase

if TYPE_CHECKING:
    from knowsim._learner.personas.view import LearnerView


def move_parts(view: "LearnerView") -> list[str]:
    """The phrases that make up the move, apart from the question and the belief."""
    if view.shows or view.move in ("open", "voice_belief"):
        return list(view.shows)
    if view.move == "ask" and not view.concept:
        return ["ask_blind"]
    return ["attempt_shaky" if view.move == "attempt" and view.knows[view.concept or ""] == 1 else view.move]


def move_phrases(prompt: str, view: "LearnerView", parts: Sequence[str]) -> list[str]:
    concept = view.concept or ""
    if re.match(r"[A-Z][a-z]*\b(?!'s| [A-Z])", concept):
        concept = concept[0].lower() + concept[1:]
    return [phrase(prompt, part, concept=concept, belief=view.belief) for part in parts]


def checker(view: "LearnerView") -> Callable[[str], None]:
    def check(text: str) -> None:
        public = "\n".join([view._description, *(message["content"] for message in view.messages)])
        given = [view.question, *view.beliefs, *view.knows]
        if fault := utterance_fault(tidy(text), view._unit_ids, public, given):
            raise ValueError(f"{fault} Write only what the learner would type.")

    return check
