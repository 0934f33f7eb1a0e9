"""A move in fixed lines, for the user that has no model."""

from collections.abc import Sequence

from knowsim._learner.knowledge import Topic
from knowsim._learner.personas.language import base_language, language_code, language_name, needs_translating
from knowsim._learner.personas.turn import Turn, places
from knowsim._models import Model
from knowsim._util.errors import InputError
from knowsim._util.prompts import phrase

_LINES = {"en": "user/lines", "es": "user/lines_es", "ko": "user/lines_ko"}
_VARIANTS = " | "


def scripted_words(turn: Turn, parts: Sequence[str]) -> str:
    name = _lines_in(turn.language, turn._translates)
    return " ".join(variant(name, part, turn) for part in parts)


def check_language(topic: Topic, given: str | None, model: Model | None) -> None:
    """Refuse a language that this user cannot speak, before a run starts."""
    language = language_code(given or topic.language)
    if model is None or model.embedded:
        _lines_in(language, needs_translating(topic.question, topic.language, language))


def _lines_in(language: str, translates: bool) -> str:
    name = _LINES.get(base_language(language))
    if name is None or translates:
        cause = "cannot translate the topic into" if name else "have no lines in"
        raise InputError(
            f"The scripted and the embedded user {cause} {language_name(language)}. "
            "Name a capable model as --user."
        )
    return name


def variant(name: str, part: str, turn: Turn) -> str:
    """One of the wordings that a prompt file has for this part."""
    # Filled with marks first, since a topic's own words may hold the separator.
    filled = places(turn)
    line = turn.rng.choice(phrase(name, part, **{key: f"{{{key}}}" for key in filled}).split(_VARIANTS))
    return line.format(**filled)
