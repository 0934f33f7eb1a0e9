"""The language that the learner writes in."""

import re

from knowsim._util.errors import InputError

_NAMES = {
    "ar": "Arabic", "bn": "Bengali", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek",
    "en": "English", "es": "Spanish", "fa": "Persian", "fi": "Finnish", "fr": "French", "he": "Hebrew",
    "hi": "Hindi", "hu": "Hungarian", "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean",
    "nl": "Dutch", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian", "ru": "Russian",
    "sv": "Swedish", "sw": "Swahili", "th": "Thai", "tr": "Turkish", "uk": "Ukrainian", "vi": "Vietnamese",
    "zh": "Chinese",
}  # fmt: skip
_CODE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*")
# Common in English, and rare as words of other languages in the Latin alphabet.
_ENGLISH = re.compile(
    r"\b(the|and|that|this|what|why|how|when|which|does|you|your|with|it|its|are|can|should|would|about"
    r"|my|of|not|don't|I'm|from|there|just|but|because|is)\b",
    re.IGNORECASE,
)
_ENGLISH_SHARE = 0.12


def language_code(given: str) -> str:
    """A code such as `es` or `pt-br`, from a code in any case or a language's English name."""
    code = given.strip().lower().replace("_", "-")
    code = next((key for key, name in _NAMES.items() if name.lower() == code), code)
    if code and not _CODE.fullmatch(code):
        raise InputError(f"The language must be a code such as es, ko or pt-BR, not {given!r}.")
    return code


def base_language(code: str) -> str:
    return code.partition("-")[0] or "en"


def language_name(code: str) -> str:
    if (name := _NAMES.get(base_language(code))) is None:
        return f"the language whose code is {code}"
    return f"{name} ({code})" if "-" in code else name


def is_english(text: str) -> bool:
    return len(_ENGLISH.findall(text)) >= max(1, _ENGLISH_SHARE * len(text.split()))


def needs_translating(question: str, written_in: str, language: str) -> bool:
    """Whether the topic's own words would be foreign in this conversation."""
    if not language:
        return False
    if written_in and base_language(language_code(written_in)) != base_language(language):
        return True
    return base_language(language) != "en" and is_english(question)
