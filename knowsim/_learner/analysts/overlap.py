"""The analyst for the embedded model, which labels units worse than word overlap does."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from knowsim._learner.knowledge import Labels, Misconception, Topic
from knowsim._learner.personas import voiced_belief
from knowsim._models import Message, Model
from knowsim._util.prompts import render
from knowsim._util.text import content_words, coverage, sentences, tagged

# Shares of a unit's weighted words; see docs/method.md#method for how they were chosen.
MENTIONED, EXPLAINED, ATTEMPTED = 0.14, 0.22, 0.22
_USUAL_WEIGHT = 15
_REPEATED = 0.7
_ON_SUBJECT = 0.6
_REASON_GIVEN = 0.3
_AGREEING = re.compile(
    r"\W*(yes|exactly|(you|that)(['’]re|['’]s| are| is) (\w+ )?(right|correct))\b", re.IGNORECASE
)
_DENYING = re.compile(r"\b(not|no|never|but|however|myth|misconception)\b|n['’]t\b", re.IGNORECASE)


def unit_overlap(topic: Topic, text: str) -> dict[str, float]:
    """The share of each unit's words that the text has, with rarer words weighing more."""
    words = {unit.id: content_words(f"{unit.concept} {unit.description}") for unit in topic.units}
    units_with = Counter(word for own in words.values() for word in own)
    weight = {word: 1 - math.log(count, len(words) + 1) for word, count in units_with.items()}
    said = content_words(text)

    def share(own: set[str]) -> float:
        total = math.fsum(weight[word] for word in own)
        # A short description counts as longer than it is, so that two chance words do not teach it.
        padded = min(max(total, _USUAL_WEIGHT), 3 * total)
        return math.fsum(weight[word] for word in own & said) / padded if own else 0.0

    return {unit_id: share(own) for unit_id, own in words.items()}


async def overlap_labels(
    model: Model, topic: Topic, held: Sequence[str], messages: Sequence[Message]
) -> Labels:
    utterance, reply = messages[-2]["content"], messages[-1]["content"]
    labels = Labels()
    for unit_id, share in unit_overlap(topic, reply).items():
        if share >= MENTIONED:
            labels.teaching[unit_id] = "well_explained" if share >= EXPLAINED else "shallow"
    claims = " ".join(s for s in sentences(utterance.replace(topic.question, "")) if not s.endswith("?"))
    repeats = len(messages) > 2 and coverage(claims, messages[-3]["content"]) >= _REPEATED
    for unit_id, share in unit_overlap(topic, claims).items():
        if share >= ATTEMPTED:
            labels.attempts[unit_id] = "articulation" if repeats else "reasoning"
    for wrong in map(topic.misconception, held):
        await _label_belief(model, wrong, utterance, reply, labels)
    return labels


async def _label_belief(
    model: Model, wrong: Misconception, utterance: str, reply: str, labels: Labels
) -> None:
    reason = content_words(wrong.correction) - content_words(wrong.belief)
    has_reason = bool(reason) and len(reason & content_words(reply)) >= _REASON_GIVEN * len(reason)
    restated = [one for one in sentences(reply) if coverage(wrong.belief, one) >= _ON_SUBJECT]
    answers_it = bool(reply.strip() and voiced_belief(utterance, {wrong.id: wrong.belief}))
    if not (restated or answers_it):
        return
    # The model misses a plain "yes" when the facts that follow point the other way.
    if (
        answers_it
        and _AGREEING.match(reply)
        and not any(map(_DENYING.search, [*restated, *sentences(reply)[:2]]))
    ):
        labels.beliefs[wrong.id] = "endorsed"
        return
    prompt = render("analyst/stance", reply=tagged("text", reply), belief=wrong.belief)
    agrees, disagrees = await model.achoose(
        prompt, [" agrees", " disagrees"], prefill="The text", role="analyst"
    )
    if disagrees > agrees and has_reason:
        labels.beliefs[wrong.id] = "refuted"
        labels.quotes[wrong.id] = max(sentences(reply), key=lambda one: len(reason & content_words(one)))
    elif restated:
        labels.beliefs[wrong.id] = "contradicted" if disagrees > agrees else "endorsed"
