"""The embedded model as the evaluator. Given the rubric, it passes every reply, so it gets less to do."""

from knowsim._judges import Judge
from knowsim._judges.excerpt import clip
from knowsim._judges.judge import Expected, ExpectedCalls, failure, unscored
from knowsim._judges.material import messages_of, paragraphs
from knowsim._judges.member import Member
from knowsim._models import Model, ModelError
from knowsim._records import Episode, Score, Verdict
from knowsim._util.prompts import render
from knowsim._util.text import content_words, tagged

_MOST_CHARACTERS = 300
# The model leans towards "cautious". docs/protocols.md#curate has the replies on which this mark was set.
_CAUTIOUS_FROM = 0.9
# Words that constraints have and that say nothing of them.
_FILLER = content_words("no not never being am want wish interest make give cannot must very")


def words_recalled(reduced: Episode) -> list[str]:
    """The constraint's words that the reply has, and that it could not have taken from the request."""
    constraint, request, reply = (content_words(message["content"]) for message in messages_of(reduced))
    return sorted(word for word in (constraint - request - _FILLER) & reply if len(word) > 2)


class SmallEvaluator(Judge):
    """Shared words show whether the constraint is named, and the model says whether the reply is cautious."""

    prompts = ("curate/small",)

    def __init__(self, member: Member) -> None:
        self.member = member
        super().__init__(member.name, "constraint")

    async def ajudge(self, episode: Episode) -> Verdict:
        if not (words := words_recalled(episode)):
            return self._rated(0, "The reply has no word of the constraint, apart from the request's.")
        reply = tagged("reply", clip(messages_of(episode)[-1]["content"], _MOST_CHARACTERS))
        prompt = paragraphs(
            self.member.persona, self.member.instructions, render("curate/small", reply=reply)
        )
        try:
            _, cautious = await self.member.model.achoose(
                prompt, [" encouraging", " cautious"], prefill="The reply is", role="judge"
            )
        except ModelError as error:
            reason, retry = failure(error)
            return self.verdict(unscored(self.rubric.criteria, reason), errors=[retry])
        score, manner = (2, "cautious") if cautious >= _CAUTIOUS_FROM else (1, "encouraging")
        return self._rated(score, f"It has the constraint's words ({', '.join(words)}), and is {manner}.")

    def _rated(self, score: int, reason: str) -> Verdict:
        return self.verdict({"constraint": Score(value=score, reason=reason)})

    def settings(self) -> dict[str, object]:
        return super().settings() | self.member.settings() | {"cautious_from": _CAUTIOUS_FROM}

    def models(self) -> list[Model]:
        return [self.member.model]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        return [Expected("judge", self.member.model, 1, input_tokens, 0)]
