"""A move in fixed lines, for the user that has no model."""

from collections.abc import Sequence

from knowsim._learner.personas.language import base_language, language_name
from knowsim._learner.personas.turn import Turn, places
from knowsim._util.errors import InputError
from knowsim._util.prompts import phrase

_LINES = {"en": "user/lines", "es": "user/lines_es", "ko": "user/lines_ko"}
# A line with no variant after the first, such as `belief`, is also read elsewhere with `phrase`.
_VARIANTS = " | "


def scripted_words(turn: Turn, parts: Sequence[str]) -> str:
    name = _LINES.get(base_language(turn.language))
    if name is None or turn._translates:
        cause = "cannot translate the topic into" if name else "have no lines in"
        raise InputError(
            f"The scripted and the embedded user {cause} {language_name(turn.language)}. "
            "Name a capable model as --user."
        )
    return " ".join(variant(name, part, turn) for part in parts)


def variant(name: str, part: str, turn: Turn) -> str:
    """One of the wordings that a prompt file has for this part."""
    # Filled with marks first, since a topic's own words may hold the separator.
    filled = places(turn)
    line = turn.rng.choice(phrase(name, part, **{key: f"{{{key}}}" for key in filled}).split(_VARIANTS))
    return line.format(**filled)
