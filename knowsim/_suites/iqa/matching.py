"""Find the answer in a reply, and grade it by its data set's rule."""

import re
import string
from collections import Counter

from knowsim._suites.iqa.question import Question
from knowsim._util.text import _plain

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ALL_OR_NOTHING = {"yes", "no", "noanswer"}
_MARKED = re.compile(r"\banswer(?: is\b ?:?| ?:)\s*(?=(.{1,1000}))", re.IGNORECASE)
_LETTER = re.compile(r"(?:option |choice )?[(\[]?([a-z])(?:[)\].:,]+\s*(.*)|\s+[-–—]\s+(.*))?", re.IGNORECASE)
_SECOND_LETTER = re.compile(r"(?:(?:or|and)\s+\(?[A-Za-z]|\(?[A-Z])(?:[).,]|$)|.*\bor \(?[A-Z]\b")
_MOST_BARE_WORDS = 8


def normalise(text: str) -> str:
    """HotpotQA's rule. An answer such as "A+", of which it would leave nothing, is kept as written."""
    lowered = _plain(text)  # Curly quotes and long dashes count as ASCII ones.
    words = re.sub(r"\b(a|an|the)\b", " ", lowered.translate(_PUNCTUATION)).split()
    return " ".join(words or text.lower().split())


def grade(question: Question, answers: list[str]) -> dict[str, float]:
    """`accuracy`, and for HotpotQA `f1` as well."""
    spellings = question.key[0][0]
    if question.matching == "choice":
        return {"accuracy": float(answers == spellings)}
    if question.matching == "ambigqa":
        return {"accuracy": max(_paired_f1(answers, readings) for readings in question.key)}
    scores = {"accuracy": float(_matches(answers[0], spellings))}
    if question.matching == "hotpotqa":
        scores["f1"] = max(_token_f1(answers[0], one) for one in spellings)
    return scores


def _matches(answer: str, spellings: list[str]) -> bool:
    return normalise(answer) in map(normalise, spellings)


def _token_f1(answer: str, key: str) -> float:
    given, wanted = normalise(answer), normalise(key)
    if given != wanted and _ALL_OR_NOTHING & {given, wanted}:
        return 0.0
    shared = Counter(given.split()) & Counter(wanted.split())
    return 2 * shared.total() / (len(given.split()) + len(wanted.split()))


def _paired_f1(answers: list[str], readings: list[list[str]]) -> float:
    unused = list(answers)
    for spellings in readings:
        if (found := next((one for one in unused if _matches(one, spellings)), None)) is not None:
            unused.remove(found)
    return 2 * (len(answers) - len(unused)) / (len(answers) + len(readings))


def answers_in(reply: str, question: Question, *, bare: bool) -> list[str]:
    """What follows the last "Answer:", or with `bare` a reply that is only an answer. Empty if in doubt."""
    text = re.sub(r"[*`]", "", reply).strip()
    marked = [found.strip() for found in _MARKED.findall(text)]
    if question.options:
        return _chosen(marked[-1] if marked else text.partition("\n\n")[0], question)
    is_short = "\n" not in text and len(text.split()) <= _MOST_BARE_WORDS and not text.endswith("?")
    said = marked[-1] if marked else text if bare and is_short else ""
    return filled(said.split(";") if question.matching == "ambigqa" else [said])


def filled(answers: list[str]) -> list[str]:
    return [one.strip() for one in answers if one.strip(" .…\t\n")]


def _chosen(said: str, question: Question) -> list[str]:
    def named(text: str) -> list[str]:
        # Not `normalise`, which cannot tell -1 from 1, or 1.5 from 15.
        options = zip(question.letters, question.options, strict=True)
        return [letter for letter, one in options if _plain(one).rstrip(".") == _plain(text).rstrip(".")]

    found = _LETTER.fullmatch(said)
    letter, rest = (found[1].upper(), found[2] or found[3] or "") if found else ("", "")
    if letter not in question.letters or (rest and named(said)):  # "E. coli" may be an option's text.
        return named(said) if len(named(said)) == 1 else []
    if letter in named(rest):
        return [letter]
    return [] if named(rest) or _SECOND_LETTER.match(rest) else [letter]
