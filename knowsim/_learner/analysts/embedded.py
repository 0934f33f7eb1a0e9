"""The analyst for the embedded model, which labels units worse than a small encoder does."""

import asyncio
import re
from collections.abc import Sequence
from threading import Lock

from knowsim._learner.analysts.overlap import unit_matches, unit_overlap
from knowsim._learner.analysts.prompted import last_question
from knowsim._learner.knowledge import Labels, Misconception, Topic
from knowsim._learner.knowledge.state import Asked
from knowsim._learner.personas import voiced_belief
from knowsim._models import Message, Model
from knowsim._util.prompts import render
from knowsim._util.text import content_words, coverage, sentences, tagged

# Fitted by benchmarks/embedded_analyst.py; see docs/method.md#the-analyst.
_LENGTH_BONUS, _MATCH_MENTIONED, _MATCH_EXPLAINED = 0.102, 0.78, 0.861
# Shares of a unit's weighted words.
_SHARE_MENTIONED, _SHARE_EXPLAINED, _SHARE_ATTEMPTED = 0.14, 0.22, 0.22
# English prose has about four common words in ten, and other languages next to none of them.
_COMMON_IN_ENGLISH = 0.12
_REPEATED = 0.7
_ON_SUBJECT = 0.6
_REASON_GIVEN = 0.3
_AGREEING = re.compile(
    r"\W*(yes|exactly|(you|that)(['’]re|['’]s| are| is) (\w+ )?(right|correct))\b", re.IGNORECASE
)
_DENYING = re.compile(r"\b(not|no|never|but|however|myth|misconception)\b|n['’]t\b", re.IGNORECASE)
_COURTESY = re.compile(
    r"\b(would you like|want (me|to|an?|more)|shall (I|we)|make sense|(that|this) (help|clear)"
    r"|anything else|any (\w+ )?questions)\b",
    re.IGNORECASE,
)
_loading = Lock()


async def embedded_labels(model: Model, topic: Topic, messages: Sequence[Message]) -> Labels:
    utterance, reply = messages[-2]["content"], messages[-1]["content"]
    labels = await asyncio.to_thread(_teaching, topic, reply)
    claims = " ".join(s for s in sentences(utterance.replace(topic.question, "")) if not s.endswith("?"))
    repeats = len(messages) > 2 and coverage(claims, messages[-3]["content"]) >= _REPEATED
    for unit_id, share in unit_overlap(topic, claims).items():
        if share >= _SHARE_ATTEMPTED:
            labels.attempts[unit_id] = "articulation" if repeats else "reasoning"
    for wrong in topic.misconceptions:
        await _label_belief(model, wrong, utterance, reply, labels)
    labels.asked = _asked(topic, reply)
    return labels


def _teaching(topic: Topic, reply: str) -> Labels:
    from knowsim._models.local.encoder import load_encoder

    labels = Labels()
    with _loading:
        encoder = load_encoder() if _is_english(topic) else None
    if encoder:
        matches = unit_matches(encoder, topic, reply).items()
        scores = {unit_id: one.similarity + _LENGTH_BONUS * one.log_length for unit_id, one in matches}
        mentioned, explained = _MATCH_MENTIONED, _MATCH_EXPLAINED
    else:
        scores, mentioned, explained = unit_overlap(topic, reply), _SHARE_MENTIONED, _SHARE_EXPLAINED
        labels.notes.append("Units were found by shared words alone.")
    for unit_id, score in scores.items():
        if score >= mentioned:
            labels.teaching[unit_id] = "well_explained" if score >= explained else "shallow"
    return labels


def _is_english(topic: Topic) -> bool:
    """To the encoder, any two texts in another language look alike."""
    if topic.language:
        return topic.language.lower().startswith("en")
    text = " ".join([topic.question, *(f"{unit.concept} {unit.description}" for unit in topic.units)])
    words = re.findall(r"[^\W\d_]{2,}", text)
    return sum(not content_words(word) for word in words) >= _COMMON_IN_ENGLISH * len(words)


def _asked(topic: Topic, reply: str) -> Asked | None:
    """A question further from the end is one that the reply went on to answer."""
    question = last_question("".join(sentences(reply)[-1:]))
    if not question or _COURTESY.search(question):
        return None
    unit_id, share = max(unit_overlap(topic, question).items(), key=lambda item: item[1])
    return Asked(unit=unit_id if share >= _SHARE_MENTIONED / 2 else None, quote=question)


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
