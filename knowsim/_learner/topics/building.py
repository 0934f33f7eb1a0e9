"""Build a topic from a question and its reference answer, with a model."""

import logging
from typing import Any

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.extraction import extract
from knowsim._learner.topics.questions import Question, make_question
from knowsim._learner.topics.stepwise import assemble
from knowsim._models import Model, load_model
from knowsim._util.errors import InputError
from knowsim._util.sync import run_sync

MAX_CHARACTERS = 50_000
FEW_UNITS = 8
_log = logging.getLogger("knowsim")


def build_topic(question: str, reference: str, *, model: Any = "local", id: str | None = None) -> Topic:
    """A topic with units, prerequisites and misconceptions. It is a model's draft: read it before use."""
    return run_sync(abuild_topic(question, reference, model=model, id=id))


async def abuild_topic(
    question: str, reference: str, *, model: Any = "local", id: str | None = None
) -> Topic:
    """The async form of `build_topic`."""
    given = make_question(question, reference, "build_topic", id)
    check_size(given)
    return await build(given, load_model(model))


def check_size(question: Question) -> None:
    if len(question.text) + len(question.reference) > MAX_CHARACTERS:
        raise InputError(
            f"{question.where}: the question and its answer are longer than the limit of "
            f"{MAX_CHARACTERS:,} characters. Split them into several topics."
        )


def credit(model: Model) -> str:
    return f"Model-written by {model.name}."


async def build(question: Question, model: Model) -> Topic:
    units, misconceptions = await (assemble if model.embedded else extract)(question, model)
    topic = Topic(
        id=question.id,
        question=question.text,
        reference=question.reference,
        source=credit(model),
        units=tuple(units),
        misconceptions=tuple(misconceptions),
    )
    if len(units) < FEW_UNITS:
        _log.warning(
            "%s: fewer than %d units make coarse scores. Give a fuller reference answer.",
            topic.id,
            FEW_UNITS,
        )
    if not misconceptions:
        _log.warning("%s: the model found no usable misconception. Add some to the topic.", topic.id)
    return topic
