from types import SimpleNamespace

import pytest
from judge_scripts import CLEAR, episode, tutoring

from knowsim import judges
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._models import Model
from knowsim._models.embedded import Embedded
from knowsim._util.text import quote_occurs


class Engine:
    """Stands in for the embedded engine: `pick(prompt, options)` names the winning option."""

    def __init__(self, pick):
        self.pick, self.prompts = pick, []
        self.model = Model(Embedded("tiny", self))

    async def achoose(self, messages, options, prefill):
        self.prompts.append(prompt := messages[-1]["content"])
        picked = self.pick(prompt, options)
        return SimpleNamespace(probabilities=[float(one == picked) for one in options], input_tokens=1)


def likes(word):
    return Engine(lambda prompt, options: options[-1 if word in prompt else 0])


def test_a_score_is_the_mean_over_exchanges_with_a_real_quote():
    engine, conversation = likes("Steep light"), tutoring()
    scores = judges.single(engine.model).judge(conversation).scores
    assert [score.value for score in scores.values()] == [3, 3, 5.5]
    cited = scores["detection"]
    assert quote_occurs(cited.quote, conversation.messages[2 * cited.turn - 1]["content"])
    assert ["overloaded" in prompt or "confused" in prompt for prompt in engine.prompts] == [False] * 4 + [
        True
    ] * 8


def test_saying_yes_to_everything_does_not_pass():
    judge = judges.single(Engine(lambda prompt, options: "Yes").model, rubric="mistake-identification")
    (score,) = judge.judge(episode()).scores.values()
    assert score.value == 0.5 and not judge.rubric.criteria[0].passes(score.value)


@pytest.mark.parametrize("description", ["Is it ODD?", "How ODD is it?", "It is ODD."])
def test_any_form_of_description_reaches_the_model(description):
    engine = likes("")
    rubric = Rubric(name="r", criteria=[Criterion(id="c", description=description)])
    assert judges.single(engine.model, rubric=rubric).judge(episode()).scores["c"].value == 5
    assert description in engine.prompts[0]


def test_a_long_transcript_keeps_its_end_and_is_marked():
    engine = likes("")
    long = episode(*["Why?", "word " * 2000] * 40, "And?", "word " * 2000 + "THE END")
    verdict = judges.single(engine.model, rubric=CLEAR).judge(long)
    assert verdict.details == {"shortened": True} and "THE END" in engine.prompts[-1]
    assert max(map(len, engine.prompts)) < 500
    assert judges.single(engine.model, rubric=CLEAR).judge(episode()).details == {}


def test_embedded_debaters_hear_each_other():
    engine = Engine(
        lambda prompt, options: "No" if "critic" in prompt and "excellent" not in prompt else "Yes"
    )
    judge = judges.debate([engine.model, judges.Member(engine.model, persona="critic")], rubric=CLEAR)
    (moved,) = judge.judge(episode()).details["debate"]["moved"]
    assert (moved["from"], moved["to"]) == (1, 5)


def test_the_embedded_evidence_judge_reads_every_turn():
    verdict = judges.evidence(likes("GOOD").model, rubric=CLEAR).judge(
        episode(*["Why?", "So."] * 7, "?", "GOOD")
    )
    assert verdict.scores["clear"].value == 1.5


def test_embedded_fragments_are_sentences():
    verdict = judges.fragments(likes("GOOD").model, rubric=CLEAR).judge(
        episode("Why?", "A GOOD one. A bad one.")
    )
    found = [(one["quote"], one["rating"]) for one in verdict.details["fragments"]]
    assert found == [("A GOOD one.", "positive"), ("A bad one.", "negative")]


def test_an_embedded_judge_that_favours_a_position_is_inconsistent():
    result = judges.pairwise(likes("never").model, rubric=CLEAR).compare(episode(), episode("Why?", "So."))
    assert (result.preferences["clear"].winner, result.preferences["clear"].consistency) == ("tie", 0)
