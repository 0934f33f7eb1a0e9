"""What the passes of a judge over a saved run share."""

from copy import copy

from knowsim._grading.judging.sources import SUITE
from knowsim._judges import Judge
from knowsim._judges.judge import ExpectedCalls
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._models import Model
from knowsim._records import Episode, Store
from knowsim._runner.passes import Pass
from knowsim._runner.results import Definition
from knowsim._util.hashing import digest


def size_in_tokens(episode: Episode) -> int:
    return sum(len(message["content"]) // 4 + 15 for message in episode.messages)


def expected_for(judge: Judge | PairwiseJudge, *episodes: Episode) -> ExpectedCalls:
    """The calls of one verdict or comparison. Criteria about a hidden state cost none where there is none."""
    if not all(one.details.get("steps") for one in episodes):
        judge = copy(judge)
        asked = tuple(one for one in judge.rubric.criteria if one.needs == "transcript")
        judge.rubric = judge.rubric.model_copy(update={"criteria": asked})
    return judge.expected_calls(sum(map(size_in_tokens, episodes)))


class JudgingPass(Pass):
    name = SUITE

    def __init__(self, store: Store, judge: Judge | PairwiseJudge) -> None:
        super().__init__(store.folder, f"judge-{digest(judge.settings(), 12)}")
        self.judge = judge

    def settings(self) -> Definition:
        return {"judge": self.judge.settings()}

    def models(self) -> list[Model]:
        return self.judge.models()
