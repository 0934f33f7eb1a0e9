"""Small tools for handling what people and models wrote."""

import re
import unicodedata
from functools import lru_cache

_LOOK_ALIKES = str.maketrans(
    {"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "*": None, "`": None}
)
_WORD = re.compile(r"[^\W_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_COMMON_WORDS = """
    a about all also an and any are as at be because been but by can could did do does each for from had has
    have how i if in into is it its just me my of on one or our so some than that the their them then there
    these they this those to us was we were what when where which while who why will with would you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_SUFFIX = re.compile(r"(?<=\w{3})(?:ing|ed|es|ly|s|e)$")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).translate(_LOOK_ALIKES).casefold().split())


def quote_occurs(quote: str, text: str) -> bool:
    """Whether the quote is in the text, apart from case, spacing, emphasis marks and end punctuation."""
    wanted = _plain(quote).strip("\"'.…,;:!? ")
    return bool(wanted) and wanted in _plain(text)


def tagged(tag: str, text: str) -> str:
    """Wrap text for a prompt, so that nothing inside can close the tag and pose as an instruction."""
    name = tag.split()[0]
    safe = re.sub(rf"<(?=\s*/?\s*{re.escape(name)}\b)", "‹", text, flags=re.IGNORECASE)
    return f"<{tag}>\n{safe}\n</{name}>"


def markdown_text(text: str) -> str:
    """One line of Markdown in which users' names stay text. An underscore inside a word is text already."""
    text = "".join(letter for letter in " ".join(text.split()) if unicodedata.category(letter) != "Cc")
    text = re.sub(r"([\\`*\[\]<>|~&#$]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", text)
    return re.sub(r"(?<!\w)@", "&#64;\u200b", text)  # GitHub would notify whoever has that name.


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(text) if part.strip()]


def content_words(text: str) -> set[str]:
    """Roughly stemmed words, without the common English ones."""
    return set(map(_stem, set(_WORD.findall(text.casefold())) - _COMMON))


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    return _SUFFIX.sub("", word)


def coverage(statement: str, text: str) -> float:
    """The share of the statement's content words that occur in the text."""
    wanted = content_words(statement)
    return len(wanted & content_words(text)) / len(wanted) if wanted else 0.0
