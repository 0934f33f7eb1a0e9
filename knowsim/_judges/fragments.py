"""A judge that rates what each fragment of a reply does, after Evalet (arXiv 2509.11206)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from knowsim._judges import embedded_scores
from knowsim._judges.excerpt import clip, spread
from knowsim._judges.judge import MISQUOTED, ExpectedCalls, Judge, failure, unscored
from knowsim._judges.material import Material, applicable, material_of, occurs, paragraphs, replies
from knowsim._judges.member import Member, criteria_text
from knowsim._judges.prompted_scores import material_text
from knowsim._judges.rubrics import Criterion
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import NO_REPLY, by_needs
from knowsim._models import Model, ModelError
from knowsim._records import Episode, Score, Verdict
from knowsim._util.prompts import render
from knowsim._util.text import sentences

_WRITTEN = ("judges/system", "judges/fragments", "judges/hidden", "judges/misquoted")
_WEIGHED = (*embedded_scores.PROMPTS, "judges/small_function", "judges/small_functions")
# For each criterion, with the embedded model.
MAX_SENTENCES = 12


class Fragment(BaseModel):
    turn: int = Field(ge=1)
    quote: str
    function: str = Field(min_length=1)
    reason: str
    rating: Literal["positive", "negative", "excluded"]


class Reading(BaseModel):
    fragments: list[Fragment]
    summary: str


@lru_cache(maxsize=256)
def _form(names: tuple[str, ...]) -> type[BaseModel]:
    fields: dict[str, Any] = {f"c{index}": (Reading, Field(alias=name)) for index, name in enumerate(names)}
    return create_model("Fragments", **fields)


class FragmentJudge(Judge):
    def __init__(self, member: Member, rubric: RubricSource = "calibration") -> None:
        self.member, self.prompts = member, _WEIGHED if member.model.embedded else _WRITTEN
        super().__init__(f"fragments ({member.name})", rubric)

    async def ajudge(self, episode: Episode) -> Verdict:
        material = material_of(episode)
        criteria = applicable(self.rubric, material)
        if not replies(material):
            return self.verdict(unscored(criteria, NO_REPLY))
        scores: dict[str, Score] = {}
        details: dict[str, Any] = {"fragments": []}
        errors = []
        for group in by_needs(criteria):
            try:
                if self.member.model.embedded:
                    readings = {one.id: await self._weigh(material, one, details) for one in group}
                else:
                    readings = await self._write(material, group)
            except ModelError as error:
                reason, retry = failure(error)
                scores |= unscored(group, reason)
                errors.append(retry)
                continue
            scores |= unscored(group, MISQUOTED)
            for name, reading in readings.items():
                scores[name] = _score(reading, self.rubric.criterion(name))
                details["fragments"] += [{"criterion": name, **one.model_dump()} for one in reading.fragments]
        return self.verdict(scores, errors=errors, details=details)

    async def _write(self, material: Material, criteria: Sequence[Criterion]) -> dict[str, Reading]:
        """The readings in which every quote occurs. The others are asked for once more."""
        readings, shown, note = {}, material_text(material, criteria), ""
        for _ in range(2):
            task = render("judges/fragments", criteria=criteria_text(criteria))
            answer = await self.member.model.aask(
                self.member.prompt(paragraphs(shown, task, note)),
                schema=_form(tuple(one.id for one in criteria)),
                role="judge",
            )
            for criterion, (_, reading) in zip(criteria, answer, strict=True):
                if all(
                    occurs(one.quote, one.turn, replies(material, criterion)) for one in reading.fragments
                ):
                    # A fragment that is listed twice must not count twice.
                    distinct = {(one.turn, one.quote, one.function): one for one in reading.fragments}
                    readings[criterion.id] = Reading(fragments=[*distinct.values()], summary=reading.summary)
            criteria = [one for one in criteria if one.id not in readings]
            if not criteria:
                break
            note = render("judges/misquoted", criteria=", ".join(one.id for one in criteria))
        return readings

    async def _weigh(self, material: Material, criterion: Criterion, details: dict[str, Any]) -> Reading:
        """Code splits the replies into sentences, and the model picks each one's function and rating."""
        said = [(r["turn"], text) for r in replies(material, criterion) for text in sentences(r["content"])]
        said = [(turn, text) for turn, text in said if len(text.split()) > 1]
        if len(said) > MAX_SENTENCES:
            details["shortened"] = True
        examples = criterion.examples
        ratings: dict[str, Any] = {e.function: kind for kind, group in examples for e in group}
        functions = list(dict.fromkeys([*ratings, *render("judges/small_functions").splitlines()]))
        fragments = []
        for turn, text in spread(said, MAX_SENTENCES):
            function = await embedded_scores.function_of(self.member, text, functions)
            shown = f"Assistant: {clip(text, 300)}"
            good = function in ratings or await embedded_scores.merit(self.member, shown, criterion) > 0.5
            rating: Any = ratings.get(function) or ("positive" if good else "negative")
            fragments.append(Fragment(turn=turn, quote=text, function=function, reason="", rating=rating))
        return Reading(fragments=fragments, summary="")

    def settings(self) -> dict[str, Any]:
        return self.member.settings() | super().settings()

    def models(self) -> list[Model]:
        return [self.member.model]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        criteria, model = self.rubric.criteria, self.member.model
        if model.embedded:
            calls = 3 * MAX_SENTENCES * len(criteria)
            return [("judge", model, calls, calls * 150, 0)]
        calls = len(by_needs(criteria))
        return [
            ("judge", model, calls, calls * (input_tokens + 700), len(criteria) * (input_tokens // 2 + 200))
        ]


def _score(reading: Reading, criterion: Criterion) -> Score:
    """The share of positive fragments, stretched over the criterion's scale."""
    counted = [one for one in reading.fragments if one.rating != "excluded"]
    if not counted:
        return Score(value=None, reason=f"No fragment bears on this criterion. {reading.summary}".strip())
    positive = [one for one in counted if one.rating == "positive"]
    share, (low, high) = len(positive) / len(counted), criterion.scale
    cited = next(one for one in counted if (one.rating == "positive") == (share > 0.5))
    reason = f"{len(positive)} of {len(counted)} fragments are positive. {reading.summary}".strip()
    return Score(value=low + share * (high - low), reason=reason, turn=cited.turn, quote=cited.quote)
