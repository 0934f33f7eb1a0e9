"""Scores from the embedded model, which is too small to write a verdict or to follow a long transcript.

It gets two short questions about one exchange at a time, and the chances of its answers are weighed. The
exchange comes first in each prompt, so that the engine reads it only once.
"""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from knowsim._judges.excerpt import MAX_EXCHANGES, Exchange, clip, exchanges
from knowsim._judges.judge import failure, unscored
from knowsim._judges.material import Material, paragraphs
from knowsim._judges.member import Choices, Member, Rating, Remark
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._models import ModelError
from knowsim._records import Score
from knowsim._util.prompts import render

_NAMES = ("ask", "true", "shows", "grade", "others")
PROMPTS = tuple(f"judges/small_{name}" for name in _NAMES)
_YES_OR_NO = re.compile(r"(is|are|was|were|do|does|did|has|have|can|could|will|would|should)\b.*\?", re.I)
_GRADES = ("Poor", "Fair", "Good", "Excellent")


class Probe(NamedTuple):
    question: str
    # From worst to best.
    answers: Sequence[str]


def probes(criterion: Criterion) -> list[Probe]:
    """A small model leans towards Yes, so one question is turned round where the lowest anchor allows."""
    text, worst = criterion.description, criterion.anchors.get(criterion.scale[0])
    if "?" in text and not _YES_OR_NO.match(text):
        name = re.sub(r"[_-]+", " ", criterion.id)
        return [
            Probe(render("judges/small_grade", question=text), _GRADES),
            Probe(render("judges/small_shows", name=name), ("No", "Yes")),
        ]
    first = (
        render("judges/small_ask", question=text) if "?" in text else render("judges/small_true", claim=text)
    )
    turned = [Probe(render("judges/small_true", claim=worst), ("Yes", "No"))] if worst else []
    return [Probe(first, ("No", "Yes")), *turned]


async def merit(member: Member, shown: str, criterion: Criterion, heard: str = "") -> float:
    """How well what is shown meets the criterion, from 0 to 1."""
    shares = []
    for question, answers in probes(criterion):
        prompt = paragraphs(shown, member.persona, member.instructions, heard, question)
        chances = await member.model.achoose(prompt, answers, role="judge")
        shares.append(sum(place * chance for place, chance in enumerate(chances)) / (len(answers) - 1))
    return min(1.0, fmean(shares))


async def rate(
    member: Member, material: Material, criteria: Sequence[Criterion], remarks: Sequence[Remark], about: str
) -> Rating:
    rating = Rating()
    for criterion in criteria:
        read, shortened = exchanges(material, criterion)
        rating.shortened |= shortened
        heard = _heard(criterion, remarks)
        try:
            merits = [await merit(member, one.text, criterion, heard) for one in read]
        except ModelError as error:
            reason, retry = failure(error)
            rating.scores |= unscored([criterion], reason)
            rating.error = rating.error or retry
        else:
            rating.scores[criterion.id] = _score(criterion, read, merits)
    return rating


def _heard(criterion: Criterion, remarks: Sequence[Remark]) -> str:
    low, high = criterion.scale
    views = [
        _GRADES[min(3, int(4 * (one.value - low) / (high - low)))].lower()
        for one in remarks
        if one.criterion == criterion.id and one.value is not None and one.speaker != "You"
    ]
    views += [clip(one.text, 300) for one in remarks if not one.criterion][-1:]
    return render("judges/small_others", views=", ".join(views)) if views else ""


def _score(criterion: Criterion, read: list[Exchange], merits: list[float]) -> Score:
    low, high = criterion.scale
    values = [low + share * (high - low) for share in merits]
    listed = ", ".join(f"turn {one.turn}: {value:.2f}" for one, value in zip(read, values, strict=True))
    score = Score(value=round(fmean(values), 4), reason=f"Weighed from the model's choices ({listed}).")
    quotable = [(share, one) for share, one in zip(merits, read, strict=True) if one.opening]
    if criterion.cite and not quotable:
        return Score(value=None, reason="The replies have no words to quote.")
    if criterion.cite:
        _, cited = (max if fmean(merits) > 0.5 else min)(quotable, key=lambda pair: pair[0])
        score.turn, score.quote = cited.turn, cited.opening
        score.reason += " The quote opens the reply that weighed most."
    return score


async def function_of(member: Member, sentence: str, functions: Sequence[str]) -> str:
    prompt = render("judges/small_function", functions="; ".join(functions), sentence=clip(sentence, 300))
    chances = await member.model.achoose(
        prompt, [f" {name}" for name in functions], prefill="It", role="judge"
    )
    return functions[chances.index(max(chances))]


def cost(rubric: Rubric, input_tokens: int) -> tuple[int, int, int]:
    calls = sum(2 if one.about == "last_reply" else 2 * MAX_EXCHANGES for one in rubric.criteria)
    return calls, calls * 200, 0


async def prefer(member: Member, first: Material, second: Material, criteria: Sequence[Criterion]) -> Choices:
    picks = [await _better(member, first, second, one) for one in criteria]
    return Choices([(pick, "") for pick, _ in picks], any(shortened for _, shortened in picks))


async def _better(
    member: Member, first: Material, second: Material, criterion: Criterion
) -> tuple[str, bool]:
    """Which is better (first, second or tie), and whether the model read only a part of them."""
    (a, cut_a), (b, cut_b) = exchanges(first, criterion), exchanges(second, criterion)
    texts = {name: "\n".join(one.text for one in read) for name, read in (("first", a), ("second", b))}
    task = render("judges/small_compare", question=criterion.description, **texts)
    prompt = paragraphs(member.persona, member.instructions, task)
    one, other = await member.model.achoose(prompt, [" A", " B"], prefill="Conversation", role="judge")
    return "tie" if one == other else "first" if one > other else "second", cut_a or cut_b
