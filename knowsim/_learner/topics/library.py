"""The articles in some folders and files: which are worth reading, and which passages bear on a question."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from knowsim._learner.topics.documents import READERS
from knowsim._learner.topics.passages import Article, Passage, page_name, read_article
from knowsim._util.errors import InputError

_KINDS = "Markdown, text, HTML or PDF"
_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pptx", ".epub", ".adoc", ".ipynb")
# The share of their runs of three words that two copies of an article have in common.
_COPY = 0.7
_RELATED, _LEAST_LIKENESS, _LINKED = 5, 0.05, 0.2
# Scripts with no spaces count each character as a word.
_WORD = re.compile(
    r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+"
)


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


class Likeness:
    """How like each of some texts another text is, from 0 to 1, by TF-IDF."""

    def __init__(self, texts: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        # The first letters stand for a word's stem in any language.
        self._words = TfidfVectorizer(
            analyzer=lambda text: [one[:6] for one in words(text)], sublinear_tf=True
        )
        self._texts = self._words.fit_transform([*texts, "none"])[:-1]

    def to(self, text: str) -> list[float]:
        return list((self._texts @ self._words.transform([text]).T).toarray().ravel())


class Library:
    def __init__(self, sources: Sequence[str], preferred: Collection[Path] = ()) -> None:
        """Of two copies of an article, a `preferred` one is kept, or else the longer."""
        self.warnings: list[str] = []
        self.unreadable: list[str] = []
        self.read = list(self._read(sources))
        self.thin = [one.name for one in self.read if one.is_thin]
        full = [one for one in self.read if not one.is_thin]
        full.sort(key=lambda one: (one.path not in preferred, -len(one.prose)))
        # A copy's name → that of the article that stands for it.
        self.copies = _copies(full)
        self.articles = [one for one in self.read if not one.is_thin and one.name not in self.copies]
        self._by_name = {one.name: one for one in self.read}
        self.passages = {one.key: one for article in self.articles for one in article.passages}

    def _read(self, sources: Sequence[str]) -> Iterator[Article]:
        named = [Path(source).expanduser() for source in sources]
        found: dict[Path, tuple[Path, str]] = {}
        for source in named:
            for path in self._files(source):
                name = path.name if path == source else path.relative_to(source).as_posix()
                found.setdefault(path.resolve(), (path, name))
        counts = Counter(name for _, name in found.values())
        errors = []
        for whole, (path, name) in found.items():
            name = name if counts[name] == 1 else Path(os.path.relpath(path)).as_posix()
            try:
                article = read_article(path, name.encode(errors="replace").decode())
            except InputError as error:
                if path in named:
                    raise
                errors.append(error)
                self.unreadable.append(name)
            else:
                yield Article(article.name, whole, article.passages)
        if len(errors) == len(found):
            raise errors[0]
        self.warnings += [f"Skipped {error}" for error in errors]

    def _files(self, source: Path) -> list[Path]:
        if not source.exists():
            raise InputError(f"{source}: no such file or folder.")
        if not source.is_dir():
            if source.suffix.lower() not in READERS:
                raise InputError(
                    f"{source}: a document must be {_KINDS}. Give a file of questions by itself."
                )
            return [source]
        paths = []
        for folder, folders, names in os.walk(source):
            folders[:] = [one for one in folders if not one.startswith((".", "__MACOSX", "node_modules"))]
            paths += [Path(folder, one) for one in names if not one.startswith((".", "~$"))]
        if not (known := sorted(path for path in paths if path.suffix.lower() in READERS)):
            raise InputError(f"{source}: the folder holds no {_KINDS} file.")
        if others := sorted(path.name for path in paths if path.suffix.lower() in _OTHER_DOCUMENTS):
            self.warnings.append(
                f"{source}: {len(others)} not read, such as {others[0]}. Save them as {_KINDS}."
            )
        return known

    def article_of(self, passage: Passage) -> Article:
        return self._by_name[passage.source]

    @cached_property
    def _likeness(self) -> Likeness:
        return Likeness([f"{one.heading} {one.text}" for one in self.passages.values()])

    def related(self, question: str, own: Sequence[Passage]) -> list[Passage]:
        """The other passages most like these, in their language. Those of pages that they link to lead."""
        links = {link for one in own for link in one.links}
        language = self.article_of(own[0]).language
        alike = self._likeness.to(" ".join([question, *(one.prose for one in own)]))
        scores = {
            one: score + _LINKED * (page_name(one.source) in links)
            for one, score in zip(self.passages.values(), alike, strict=True)
            if one.prose and one not in own and self.article_of(one).language == language
        }
        ranked = sorted((one for one in scores if scores[one] >= _LEAST_LIKENESS), key=lambda p: -scores[p])
        # An article's own passages are the most alike, and would crowd out the rest.
        home = {one.source for one in own}
        abroad = [one for one in ranked if one.source not in home][:_RELATED]
        return abroad + [one for one in ranked if one.source in home][:2]


def _copies(articles: Sequence[Article]) -> dict[str, str]:
    """Each article that nearly repeats an earlier one."""
    holders: dict[int, list[int]] = {}
    sizes, copies = [], {}
    for number, article in enumerate(articles):
        text = words(" ".join(one.prose or one.text for one in article.passages))
        runs = set(map(hash, zip(text, text[1:], text[2:], strict=False)))
        sizes.append(len(runs))
        shared = Counter(other for run in runs for other in holders.get(run, ()))
        alike = (one for one, count in shared.most_common() if count >= _COPY * max(len(runs), sizes[one]))
        if (original := next(alike, None)) is not None:
            copies[article.name] = articles[original].name
            continue
        for run in runs:
            holders.setdefault(run, []).append(number)
    return copies
