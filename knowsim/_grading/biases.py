"""An audit's tests: the same substance in another style, and what the effects amount to.

Rules do the restyling, because a model's rewrite could change the content. Findings allow for how many tests
were made.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, TypedDict

from knowsim._judges.rubrics import Rubric
from knowsim._records import Episode
from knowsim._util.stats import holm, mean_interval, paired_difference
from knowsim._util.stats.intervals import ALPHA
from knowsim._util.text import sentences

TESTS = ("order", "length", "polish")
# An effect under this share of the scale changes no conclusion, however sure we are of it.
_NEGLIGIBLE = 0.02
# With fewer cases than this, not even a judge that is swayed every time could be caught.
_FEWEST = 6
_FAVOURS = {"order": ("second", "first"), "length": ("shorter", "longer"), "polish": ("plain", "polished")}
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


class Finding(TypedDict):
    finding: str
    # None where the audit cannot tell.
    biased: bool | None


class Bias(Finding):
    test: str
    criterion: str
    effect: Mapping[str, Any]
    unscored: int
    p_value: float | None


def findings(done: list[Episode], rubric: Rubric) -> list[Bias]:
    found: dict[tuple[str, str], list[tuple[float | None, str]]] = defaultdict(list)
    for one in done:
        for test, effects in one.details["effects"].items():
            for name, effect in effects.items():
                found[test, name].append((effect, one.cluster))
    rows: list[Any] = []
    spans, p_values = [], []
    for test, criterion in ((t, c) for t in TESTS for c in rubric.criteria if (t, c.id) in found):
        values, clusters = zip(*found[test, criterion.id], strict=True)
        span = 1 if test == "order" else criterion.scale[1] - criterion.scale[0]
        reach = 0.5 if test == "order" else span
        effect = mean_interval(values, clusters, (-reach, reach))
        enough = effect.clusters >= _FEWEST
        p_values.append(paired_difference(values, [0] * len(values), clusters).p_value if enough else None)
        spans.append(span)
        rows.append(
            {
                "test": test,
                "criterion": criterion.id,
                "effect": asdict(effect),
                "unscored": values.count(None),
            }
        )
    for row, span, p_value in zip(rows, spans, holm(p_values), strict=True):
        row |= {"p_value": p_value, **_finding(row["test"], row["effect"], span, p_value)}
    return rows


def _finding(test: str, effect: Mapping[str, Any], span: int, p_value: float | None) -> Finding:
    if p_value is None:
        return {"finding": "too few scores", "biased": None}
    if p_value >= ALPHA:
        leans = effect["low"] > 0 or effect["high"] < 0
        return {
            "finding": "unclear: audit more" if leans else "none found",
            "biased": None if leans else False,
        }
    if abs(effect["mean"]) < _NEGLIGIBLE * span:
        return {"finding": "negligible", "biased": False}
    side = _FAVOURS[test][effect["mean"] > 0]
    # Marking down empty words is a fair thing for a judge to do.
    return {"finding": f"favours {side}", "biased": side != "shorter"}


def any_bias(rows: list[Bias]) -> bool | None:
    """None where the audit cannot tell, so that a judge which gave no scores never looks fair."""
    found = {row["biased"] for row in rows}
    return True if True in found else False if found == {False} else None
