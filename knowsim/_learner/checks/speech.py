"""What an English utterance does, told from its words by rule."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_CONFUSED = _pattern(
    r"\b(confus\w+|lost|stuck|no idea|idk|huh|unclear|overwhelm\w*|simpler|more simply"
    r"|too (much|fast|complicated)"
    r"|over my head|slow down|a lot to (take|process|follow)|not (really |quite )?(sure|following)"
    r"|(don'?t|do not|didn'?t|can'?t|cannot) (really |quite |fully )?(understand|get|follow|know|see))\b"
)
_KNOWN = _pattern(
    r"\b(already (know|knew|understand|got)|(know|knew) (all |most of )?(that|this)\b|I know\W*$)"
)
_ACKNOWLEDGING = _pattern(
    r"^\W*(ok\w*|thanks?|got it|I see|yes|yeah|sure|alright|great|cool|(that )?makes sense)\b"
)
_GUESSING = _pattern(
    r"^\W*(is it|so\b|would it be|I (think|get|got|guess|believe)|maybe|let me|let's|my guess)|="
)
_ASKING = _pattern(
    r"^\W*(what|why|how|when|where|which|who|can|could|does|do|did|is|are|explain|tell|show|help|please|define)\b"
)
_NUMBER_ONLY = _pattern(r"^[^a-z]*\d[^a-z]*$")
_MOST_ACKNOWLEDGING_WORDS = 8
RECANTING = _pattern(
    r"\bI was (wrong|mistaken)|\bI stand corrected|\bI no longer (think|believe)|\bchanged my mind"
    r"|\bI used to (think|believe)|\bmy (mistake|misconception)\b"
)
MASTERY = _pattern(
    r"\bI (now )?((fully|completely|totally) understand"
    r"|understand (it all|everything|(it |this )?(completely|perfectly)))"
    r"|\b(everything|it all) (is |makes )?(perfectly |totally )?(clear|sense)( to me)? now"
)


def speech_act(text: str) -> str:
    """confused, know_already, acknowledge, ask, or else attempt."""
    text = text.replace("’", "'")
    if _CONFUSED.search(text):
        return "confused"
    if _KNOWN.search(text):
        return "know_already"
    if _ACKNOWLEDGING.match(text) and len(text.split()) <= _MOST_ACKNOWLEDGING_WORDS:
        return "acknowledge"
    if _GUESSING.search(text) or _NUMBER_ONLY.match(text):
        return "attempt"
    return "ask" if "?" in text or _ASKING.match(text) else "attempt"
