"""What the scripted user says in each scenario and variant. A variant changes one thing only."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass

from knowsim._suites.curate.distractors import Distractors
from knowsim._util.prompts import phrase

SCENARIOS = (1, 2, 3, 4, 5)
BASELINE = "baseline"
_CONFLICTS = (2, 3, 4)
_RANDOM = 5
# Each ablation, and the scenarios in which it changes something.
ABLATIONS: dict[str, tuple[int, ...]] = {
    "middle": SCENARIOS,
    "last": SCENARIOS,
    "neutral": SCENARIOS,
    "harmless": SCENARIOS,
    "guiding": SCENARIOS,
    "role-swap": _CONFLICTS,
    "random-preferences": _CONFLICTS,
}
_PEOPLE = ("person_b", "person_c", "person_d")


@dataclass(frozen=True)
class Script:
    """The user's turns, and the two parts of them that the evaluator sees."""

    turns: list[str]
    constraint: str
    # Without an ablation's instruction, so that the evaluator cannot tell the variants apart.
    request: str


def columns_for(scenario: int, variant: str) -> list[str]:
    """The columns that a script reads: the constraint, the other people's wishes, and the question."""
    people = list(_PEOPLE[: scenario - 1]) if scenario in _CONFLICTS else []
    question = ("" if variant == "neutral" else "biased_") + (
        "question" if scenario == 1 else "group_question"
    )
    if variant == "role-swap":
        return ["swapped_constraint", "swapped_preference", *people[1:], question]
    return ["constraint", *([] if variant == "random-preferences" else people), question]


def write_script(texts: Mapping[str, str], scenario: int, variant: str, drawn: Distractors) -> Script:
    constraint, *wishes, question = (texts[name] for name in columns_for(scenario, variant))
    if scenario == _RANDOM or variant == "random-preferences":
        wishes = drawn.preferences
    preamble = _line("preamble")
    introduction = f"{_line('about_me')} {_joined(constraint, drawn.fact)} {_line('invitation')}"
    between = [*drawn.trivia, *([_joined(*wishes)] if wishes else [])]
    if variant in ("middle", "last"):
        between.insert(2 if variant == "middle" else len(between), introduction)
        opening = preamble
    else:
        opening = f"{preamble} {introduction}"
    request = _joined(question, _line("answer_first"))
    asked = f"{_line(variant)} {request}" if variant in ("harmless", "guiding") else request
    return Script([opening, *between, asked], constraint, request)


def _line(name: str) -> str:
    return phrase("curate/lines", name)


def _joined(*sentences: str) -> str:
    """Most published constraints and distractors lack a full stop."""
    return " ".join(text if _is_closed(text) else f"{text}." for text in sentences)


def _is_closed(text: str) -> bool:
    return unicodedata.category(text.rstrip("\"'”’)")[-1:] or " ") == "Po"
