"""Scores from the embedded model, which is too small to write a verdict: its choices are weighed instead."""

from collections.abc import Sequence

from knowsim._judges.excerpt import excerpt
from knowsim._judges.judge import failure, unscored
from knowsim._judges.material import Material, paragraphs, replies
from knowsim._judges.member import Member, Rating, Remark
from knowsim._models import ModelError
from knowsim._prompts import render
from knowsim._records import Score
from knowsim._rubrics import Criterion
from knowsim._text import sentences, tagged

PROMPTS = ("judges/small_score",)


async def rate(
    member: Member, material: Material, criteria: Sequence[Criterion], remarks: Sequence[Remark], about: str
) -> Rating:
    shown, shortened = excerpt(material)
    rating = Rating(shortened=shortened)
    for criterion in criteria:
        hidden = tagged("notes", "\n".join(material["needs"])) if criterion.needs == "trajectory" else ""
        low, high = criterion.scale
        anchors = "\n".join(f"{score} = {text}" for score, text in criterion.anchors.items())
        task = render(
            "judges/small_score", question=criterion.description, low=low, high=high, anchors=anchors
        )
        prompt = paragraphs(shown, hidden, member.persona, member.instructions, task)
        scale = range(low, high + 1)
        try:
            chances = await member.model.achoose(
                prompt, list(map(str, scale)), prefill="Score: ", role="judge"
            )
        except ModelError as error:
            reason, rating.error = failure(error)
            rating.scores |= unscored([criterion], reason)
            continue
        value = sum(chance * score for chance, score in zip(chances, scale, strict=True))
        score = Score(value=round(value, 4), reason="The mean of the scores, weighted by their chances.")
        if criterion.cite and (said := sentences((last := replies(material)[-1])["content"])):
            score.turn, score.quote = last["turn"], said[0]
        rating.scores[criterion.id] = score
    return rating
