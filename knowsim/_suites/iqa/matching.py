"""Find the answer in a reply, and grade it by its data set's rule."""

import re
import string
from collections import Counter
from fractions import Fraction

from knowsim._suites.iqa.question import Question
from knowsim._util.text import _plain

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ALL_OR_NOTHING = {"yes", "no", "noanswer"}
_MARKED = re.compile(r"\banswer(?: is\b ?:?| ?:)\s*(?=(.{1,1000}))", re.IGNORECASE)
_LETTER = re.compile(r"(?:option |choice )?[(\[]?([a-z])(?:[)\].:,]+\s*(.*)|\s+[-–—]\s+(.*))?", re.IGNORECASE)
_SECOND_LETTER = re.compile(r"(?:(?:or|and)\s+\(?[A-Za-z]|\(?[A-Z])(?:[).,]|$)|.*\bor \(?[A-Z]\b")
_MOST_BARE_WORDS = 8
_NUMBER = re.compile(
    r"(?<![\w./])(?P<sign>(?<![)%])-[$£€]?)?(?:(?P<whole>\d{1,30}) (?=\d{1,30}/\d))?"
    r"(?P<digits>\d{1,3}(?:,\d{3}){1,10}(?:\.\d{1,30})?|\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})"
    r"(?: ?/ ?(?P<under>[1-9]\d{0,29}))?(?![./]?\d)"
)
_TEX_FRACTION = re.compile(r"\\[dt]?frac(?:\{([^{}]*)\}|(\d))(?:\{([^{}]*)\}|(\d))")
_TEX_STYLE = re.compile(r"\\(?:text|textbf|mathrm|mathbf|mathit)\{([^{}]*)\}")
_TEX_FENCE = re.compile(r"(?:\$\$?|\\[(\[])\s*([^$]+?)\s*(?:\$\$?|\\[)\]])(?=$|[\s.,:)])")
# Between digits, and where they change a formula, these marks are part of the answer.
_MEANINGFUL = re.compile(r"(?<=\d) ?[-+] ?(?=\d)|(?<=\d)[.,:/^](?=\d)")


def normalise(text: str) -> str:
    """HotpotQA's rule, but a number keeps its value. An answer such as "A+" is kept as written."""
    # Curly quotes and long dashes count as ASCII ones.
    lowered = _plain(re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", _without_tex(text))).translate(
        {0x2212: "-", 0x2044: "/"}
    )
    lowered = re.sub(r"^(-?\d+),(\d\d?)$", r"\1.\2", lowered)
    lowered = _MEANINGFUL.sub(lambda mark: f"⟨{ord(mark[0].strip())}⟩", _NUMBER.sub(_by_value, lowered))
    words = re.sub(r"\b(a|an|the)\b", " ", lowered.translate(_PUNCTUATION)).split()
    return " ".join(words or text.lower().split())


def _by_value(number: re.Match[str]) -> str:
    """One spelling for each value, in marks that outlast the removal of punctuation."""
    value = Fraction(number["digits"].replace(",", "")) / int(number["under"] or 1) + int(
        number["whole"] or 0
    )
    return str(-value if number["sign"] else value).replace("-", "−").replace("/", "÷")


def last_boxed(text: str) -> str:
    """What the last \\boxed{} holds."""
    if (start := text.rfind("\\boxed{")) < 0:
        return ""
    depth, rest = 1, text[start + len("\\boxed{") :]
    for brace in re.finditer("[{}]", rest):
        if not (depth := depth + (1 if brace[0] == "{" else -1)):
            return rest[: brace.start()].strip()
    return ""


def _without_tex(text: str) -> str:
    text = _TEX_STYLE.sub(r"\1", last_boxed(text) or text).replace("{,}", ",")
    text = _TEX_FRACTION.sub(
        lambda part: f"{part[1] or part[2]}/{part[3] or part[4]}",
        re.sub(r"(?<=\d)(?=\\[dt]?frac)", " ", text),
    )
    return _TEX_FENCE.sub(r"\1", re.sub(r"\\[!,]", "", text[:2000])).strip() + text[2000:]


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
    # A box is a final answer too, unless "Answer:" comes after it.
    boxes = {last_boxed(part[:1000]) for part in re.split(r"(?=\\boxed\{)", marked[-1] if marked else "")} - {
        ""
    }
    if len(boxes) > 1:
        return []
    if (boxed := last_boxed(text)) and not _MARKED.search(text, text.rfind("\\boxed{")):
        marked.append(boxed)
    if question.options:
        said = marked[-1] if marked else text.partition("\n\n")[0]
        return _chosen(said, question) or _chosen(_without_tex(said).strip("\"'_<>{}."), question)
    is_short = "\n" not in text and len(text.split()) <= _MOST_BARE_WORDS and not text.endswith("?")
    said = marked[-1] if marked else text if bare and is_short else ""
    return filled(said.split(";") if question.matching == "ambigqa" else [said])


def filled(answers: list[str]) -> list[str]:
    return [one.strip() for one in answers if one.strip(" .…\t\n")]


def _chosen(said: str, question: Question) -> list[str]:
    def named(text: str) -> list[str]:
        # Not `normalise`, as options may differ in punctuation alone.
        options = zip(question.letters, question.options, strict=True)
        return [letter for letter, one in options if _plain(one).rstrip(".") == _plain(text).rstrip(".")]

    found = _LETTER.fullmatch(said)
    letter, rest = (found[1].upper(), found[2] or found[3] or "") if found else ("", "")
    if letter not in question.letters or (rest and named(said)):  # "E. coli" may be an option's text.
        return named(said) if len(named(said)) == 1 else []
    if letter in named(rest):
        return [letter]
    return [] if named(rest) or _SECOND_LETTER.match(rest) else [letter]
