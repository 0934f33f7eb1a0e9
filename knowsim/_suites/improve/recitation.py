"""Keep topics' content out of a text."""

import re
from collections.abc import Iterable

from knowsim._learner.knowledge import Topic
from knowsim._util.text import content_words, sentences

# Scripts with no spaces are read two characters to a word.
_WORD = re.compile(r"[\u2e80-\u9fff]{1,2}|[^\W_]+")
_COPIED_WORDS, _FEWEST_TELLING, _MOST_SHARED = 5, 3, 0.6


def _runs(text: str) -> set[tuple[str, ...]]:
    words = _WORD.findall(text.casefold())
    runs = zip(*(words[start:] for start in range(_COPIED_WORDS)), strict=False)
    return {run for run in runs if len(content_words(" ".join(run))) >= _FEWEST_TELLING}


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


class Content:
    """What some topics ask, teach and correct. It goes by words, so a free paraphrase can get past it."""

    def __init__(self, topics: Iterable[Topic]) -> None:
        statements, names = [], []
        for topic in topics:
            names += [topic.question, *(unit.concept for unit in topic.units)]
            statements += [topic.question, topic.reference, *(unit.description for unit in topic.units)]
            statements += [
                text for wrong in topic.misconceptions for text in (wrong.belief, wrong.correction)
            ]
        claims = [claim for text in statements for claim in sentences(text)]
        self._runs = {run for claim in claims for run in _runs(claim)}
        self._claims = [words for words in map(content_words, claims) if len(words) >= _FEWEST_TELLING]
        # A concept of one word, such as "examples", may be a word of any prompt.
        self._names = {_spaced(name) for name in names if len(content_words(name)) > 1}

    def is_in(self, sentence: str) -> bool:
        words, spaced = content_words(sentence), _spaced(sentence)
        return (
            not self._runs.isdisjoint(_runs(sentence))
            or any(name in spaced for name in self._names)
            or any(
                len(claim & words) >= max(_FEWEST_TELLING, _MOST_SHARED * len(claim))
                for claim in self._claims
            )
        )

    def cut_from(self, text: str) -> str:
        """The text without the sentences that carry any of it."""
        lines = []
        for line in text.splitlines():
            kept = [one for one in sentences(line) if not self.is_in(one)]
            if kept == sentences(line):
                lines.append(line)
            elif any(re.search(r"[^\W\d_]", one) for one in kept):
                lines.append(" ".join(kept))
        return "\n".join(lines).strip()
