"""An article cut into passages, which prompts show and units cite."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TypeVar
from urllib.parse import unquote

from knowsim._learner.topics.documents import Block, read_blocks
from knowsim._util.hashing import digest

# In characters. A part is what one call reads to write questions.
_PASSAGE, _PART = 1500, 9000
# In bytes of UTF-8, which are about as dense in meaning in any script.
_THIN, _SHORTEST_QUOTE = 150, 12
_LINK_TARGET = re.compile(r"(?<=\])(?:\([^()\s]*\)|\[[^\[\]]*\])")
_CUTS = (r"[.!?]\s+|[。！？]", r"\n", r"\s", r"(?s:.)")
T = TypeVar("T")


@dataclass(frozen=True)
class Passage:
    source: str
    heading: str
    text: str
    prose: str
    # The names of the pages that it links to, with no folder or suffix.
    links: frozenset[str]

    @cached_property
    def key(self) -> str:
        return digest([self.source, self.heading, self.text], 12)

    @cached_property
    def _letters(self) -> list[tuple[str, list[int]]]:
        unlinked = _LINK_TARGET.sub(lambda found: " " * len(found[0]), self.text)
        return [_letters(self.text), _letters(unlinked)]

    def find(self, quote: str) -> str | None:
        """The quote as the passage has it. Case, spacing, punctuation and markup may differ."""
        wanted = _letters(quote)[0]
        for letters, places in self._letters if len(wanted.encode()) >= _SHORTEST_QUOTE else ():
            if (at := letters.find(wanted)) >= 0:
                start, end = places[at], places[at + len(wanted) - 1] + 1
                while start and self.text[start - 1] in "`*_[(\"'“¿¡$-":
                    start -= 1
                while end < len(self.text) and self.text[end] in "`*_])\"'”%.!?。！？":
                    end += 1
                return self.text[start:end]
        return None


def _letters(text: str) -> tuple[str, list[int]]:
    """The letters and digits, and where each stands."""
    kept = [
        (letter, place)
        for place, one in enumerate(text)
        for letter in unicodedata.normalize("NFKD", one).casefold()
        if unicodedata.category(letter)[0] in "LNM"
    ]
    return "".join(letter for letter, _ in kept), [place for _, place in kept]


@dataclass(frozen=True)
class Article:
    name: str
    path: Path
    passages: tuple[Passage, ...]

    @cached_property
    def prose(self) -> str:
        return "\n".join(one.prose for one in self.passages)

    @property
    def is_thin(self) -> bool:
        return len(self.prose.encode()) < _THIN

    @cached_property
    def language(self) -> str:
        """Its code, or nothing for English."""
        import py3langid

        code = str(py3langid.classify(self.prose[:5000])[0])
        return "" if code in ("en", "zxx") else code

    def parts(self) -> list[list[Passage]]:
        return list(_packed(((one, len(one.text)) for one in self.passages), _PART))


def page_name(link: str) -> str:
    path = PurePosixPath(unquote(re.split("[#?]", link)[0]).lower())
    return path.parent.name if path.stem == "index" else path.stem


def read_article(path: Path, name: str) -> Article:
    sections: list[tuple[str, list[Block]]] = [("", [])]
    blocks = read_blocks(path)
    for block in blocks:
        if not block.is_heading or block is blocks[-1]:
            sections[-1][1].extend(_cut(block))
        elif sections[-1][1] or not sections[-1][0]:
            sections.append((block.prose, []))
        elif len(sections[-1][0]) < 100:
            sections[-1] = (f"{sections[-1][0]}: {block.prose}", [])
        else:  # So many headings in a row are a list.
            sections[-1][1].append(block)
    passages = [
        Passage(
            name,
            heading,
            "\n\n".join(one.text for one in group),
            "\n\n".join(one.prose for one in group if one.prose),
            frozenset(page_name(link) for one in group for link in one.links) - {""},
        )
        for heading, body in sections
        for group in _packed(((one, len(one.text)) for one in body), _PASSAGE)
    ]
    return Article(name, path, tuple(passages))


def _cut(block: Block) -> Iterator[Block]:
    """A block that is too long for a passage, in pieces that end with a sentence where they can."""
    if len(block.text) <= _PASSAGE:
        yield block
        return
    start = 0
    while piece := block.text[start : start + _PASSAGE]:
        if start + _PASSAGE < len(block.text):
            ends = ([found.end() for found in re.finditer(cut, piece)] for cut in _CUTS)
            piece = piece[: next(filter(None, ends))[-1]]
        start += len(piece)
        yield block._replace(text=piece.strip(), prose=" ".join(piece.split()) if block.prose else "")


def _packed(sized: Iterable[tuple[T, int]], most: int) -> Iterator[list[T]]:
    group: list[T] = []
    total = 0
    for item, size in sized:
        if group and total + size > most:
            yield group
            group, total = [], 0
        group.append(item)
        total += size
    if group:
        yield group


def numbered_for_prompt(passages: Sequence[Passage]) -> list[dict[str, int | str]]:
    return [
        {"number": number, "article": one.source, "heading": one.heading, "text": one.text}
        for number, one in enumerate(passages, 1)
    ]
