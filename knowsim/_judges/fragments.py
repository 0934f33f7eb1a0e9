"""A judge that rates what each fragment of a reply does, after Evalet (arXiv 2509.11206)."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from knowsim._judges import embedded_scores
from knowsim._judges.excerpt import clip, spread
from knowsim._judges.judge import MISQUOTED, Expected, ExpectedCalls, Judge, failure, unscored
from knowsim._judges.material import Material, applicable, by_needs, material_of, occurs, paragraphs, replies
from knowsim._judges.member import Member, criteria_text
from knowsim._judges.prompted_scores import material_text, same_form
from knowsim._judges.rubrics import Criterion
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import NO_REPLY
from knowsim._models import Model, ModelError
from knowsim._records import Episode, Score, Verdict
from knowsim._util.prompts import render
from knowsim._util.text import sentences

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


class FragmentJudge(Judge):
    prompts: tuple[str, ...] = ("judges/system", "judges/fragments", "judges/hidden", "judges/misquoted")

    def __init__(self, member: Member, rubric: RubricSource = "calibration") -> None:
        self.member = member
        super().__init__(f"fragments ({member.name})", rubric)

    async def ajudge(self, episode: Episode) -> Verdict:
        material = material_of(episode)
        criteria = applicable(self.rubric, material)
        if not replies(material):
            return self.verdict(unscored(criteria, NO_REPLY))
        scores: dict[str, Score] = {}
        fragments, errors = [], []
        for group in by_needs(criteria):
            try:
                readings = await self._read(material, group)
            except ModelError as error:
                reason, retry = failure(error)
                scores |= unscored(group, reason)
                errors.append(retry)
                continue
            scores |= unscored(group, MISQUOTED)
            for name, reading in readings.items():
                scores[name] = _score(reading, self.rubric.criterion(name))
                fragments += [{"criterion": name, **one.model_dump()} for one in reading.fragments]
        shortened = {"shortened": True} if any(self._skips(material, one) for one in criteria) else {}
        return self.verdict(scores, errors=errors, details={"fragments": fragments, **shortened})

    def _skips(self, material: Material, criterion: Criterion) -> bool:
        return False

    async def _read(self, material: Material, criteria: Sequence[Criterion]) -> dict[str, Reading]:
        """The readings in which every quote occurs. The others are asked for once more."""
        readings, shown, note = {}, material_text(material, criteria), ""
        for _ in range(2):
            task = render("judges/fragments", criteria=criteria_text(criteria))
            answer = await self.member.model.aask(
                self.member.prompt(paragraphs(shown, task, note)),
                schema=same_form("Fragments", tuple(one.id for one in criteria), Reading),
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

    def settings(self) -> dict[str, object]:
        return self.member.settings() | super().settings()

    def models(self) -> list[Model]:
        return [self.member.model]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        criteria, model = self.rubric.criteria, self.member.model
        calls = len(by_needs(criteria))
        return [
            Expected(
                "judge", model, calls, calls * (input_tokens + 700), len(criteria) * (input_tokens // 2 + 200)
            )
        ]


class _SmallFragmentJudge(FragmentJudge):
    prompts = (*embedded_scores.PROMPTS, "judges/small_function", "judges/small_functions")

    async def _read(self, material: Material, criteria: Sequence[Criterion]) -> dict[str, Reading]:
        return {one.id: await self._weigh(material, one) for one in criteria}

    def _skips(self, material: Material, criterion: Criterion) -> bool:
        return len(_sentences(material, criterion)) > MAX_SENTENCES

    async def _weigh(self, material: Material, criterion: Criterion) -> Reading:
        """Code splits the replies into sentences, and the model picks each one's function and rating."""
        examples = criterion.examples
        ratings = {e.function: kind for kind, group in examples for e in group}
        functions = list(dict.fromkeys([*ratings, *render("judges/small_functions").splitlines()]))
        fragments = []
        for turn, text in spread(_sentences(material, criterion), MAX_SENTENCES):
            function = await embedded_scores.function_of(self.member, text, functions)
            shown = f"Assistant: {clip(text, 300)}"
            good = function in ratings or await embedded_scores.merit(self.member, shown, criterion) > 0.5
            rating: Any = ratings.get(function) or ("positive" if good else "negative")
            fragments.append(Fragment(turn=turn, quote=text, function=function, reason="", rating=rating))
        return Reading(fragments=fragments, summary="")

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        calls = 3 * MAX_SENTENCES * len(self.rubric.criteria)
        return [Expected("judge", self.member.model, calls, calls * 150, 0)]


def fragment_judge(member: Member, rubric: RubricSource) -> Judge:
    return (_SmallFragmentJudge if member.model.embedded else FragmentJudge)(member, rubric)


def _sentences(material: Material, criterion: Criterion) -> list[tuple[int, str]]:
    said = [(r["turn"], text) for r in replies(material, criterion) for text in sentences(r["content"])]
    return [(turn, text) for turn, text in said if len(text.split()) > 1]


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
