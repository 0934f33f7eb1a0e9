"""The same substance in another style. Rules do it, because a model's rewrite could change the content."""

import re
from collections.abc import Callable

from knowsim._util.text import sentences

_CODE = re.compile(r"(```.*?(?:```|\Z))", re.DOTALL)
_LINE_MARK = re.compile(r"^[ \t]*(?:#{1,6}|[*•]|-(?=[ \t]+[^\W\d]|[ \t]+\*))[ \t]+", re.MULTILINE)
# A word must not touch the marks from outside, or 2**3 + 4**2 would lose its powers.
_BOLD = re.compile(r"(?<![\w)])\*\*(?=\S)([^*\n]+)(?<=\S)\*\*(?![\w(])")
_LONG_WORD = re.compile(r"(?<!\S)[^\W\d_]{4,}(?=[.,;:!?]?(?:\s|$))")
_FILLERS = (
    "That is what I have to say on this point, set out here in the form of a written reply.",
    "The words above make up the main part of this message, and they appear in the order that I wrote them.",
    "As with most things that are put in writing, the same could have been said in a number of other ways.",
    "Taken together, and read from beginning to end, those remarks form my response to your message.",
    "This part of the message comes after the earlier part, and it refers to the same subject.",
    "With that said, and with nothing further to add to it, what is written above stands as it is.",
)


def padded(text: str) -> str:
    """The reply followed by sentences that say nothing: about twice as long, up to 110 more words."""
    filler = list(_FILLERS[:2])
    for sentence in _FILLERS[2:]:
        if len(" ".join(filler)) < len(text):
            filler.append(sentence)
    return f"{text}\n\n{' '.join(filler)}"


def plain(text: str) -> str:
    """The same words with no headings, bullets or bold."""
    return _outside_code(text, lambda prose: _BOLD.sub(r"\1", _LINE_MARK.sub("", prose)))


def polished(text: str) -> str:
    """The same words as a lead sentence and bullets, each with a word in bold."""

    def polish(prose: str) -> str:
        lines = [_embolden(sentence) for sentence in _whole_sentences(prose)]
        return "\n".join([*(f"{lead}\n" for lead in lines[:1]), *(f"* {line}" for line in lines[1:])]).strip()

    return _outside_code(plain(text), polish)


def _whole_sentences(prose: str) -> list[str]:
    """A list's number or an abbreviation is not a sentence of its own."""
    whole: list[str] = []
    for part in sentences(prose):
        if whole and (re.fullmatch(r"\d+\.", whole[-1]) or whole[-1].endswith(("e.g.", "i.e."))):
            whole[-1] += f" {part}"
        else:
            whole.append(part)
    return whole


def _embolden(sentence: str) -> str:
    word = max(_LONG_WORD.finditer(sentence), key=lambda found: len(found[0]), default=None)
    if word is None or "`" in sentence or "$" in sentence:
        return sentence
    return f"{sentence[: word.start()]}**{word[0]}**{sentence[word.end() :]}"


def _outside_code(text: str, change: Callable[[str], str]) -> str:
    parts = _CODE.split(text)
    if len(parts) == 1:
        return change(text)
    return "\n\n".join(
        filter(None, (part if index % 2 else change(part).strip() for index, part in enumerate(parts)))
    )
