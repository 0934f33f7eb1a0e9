"""A question with its key, whichever file it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Literal

from knowsim._util.hashing import digest

Matching = Literal["choice", "exact", "hotpotqa", "ambigqa"]


@dataclass(frozen=True)
class Question:
    """`key` lists annotations; each lists the question's readings; each lists one answer's spellings.

    Only AmbigQA has more than one annotation or reading. A choice's key is its letter.
    """

    text: str
    matching: Matching
    key: list[list[list[str]]]
    options: list[str] = field(default_factory=list)
    category: str = ""
    source_id: str = ""

    @property
    def id(self) -> str:
        """From the content, so that it survives reordering, renaming or resaving a file."""
        return digest([self.text, self.options, self.key], 12)

    @property
    def letters(self) -> tuple[str, ...]:
        return tuple(ascii_uppercase[: len(self.options)])

    def in_words(self, answers: Sequence[str]) -> str:
        """Answers as a reader needs them: a letter comes with its option."""
        options = dict(zip(self.letters, self.options, strict=True))
        return "; ".join(f"{one}. {options[one]}" if one in options else one for one in answers)

    @property
    def shown(self) -> str:
        options = (f"{letter}. {text}" for letter, text in zip(self.letters, self.options, strict=True))
        return "\n".join([self.text, *options])
