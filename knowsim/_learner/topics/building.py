"""Build a topic from a question and its reference answer, with a model."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple

from knowsim._learner.knowledge import Topic
from knowsim._learner.topics.extraction import Drafts, extract
from knowsim._learner.topics.questions import Question, make_question
from knowsim._learner.topics.stepwise import assemble
from knowsim._models import Model, ModelError, load_model
from knowsim._util.errors import InputError
from knowsim._util.files import validate
from knowsim._util.sync import run_sync

MAX_CHARACTERS = 50_000
_FEW_UNITS = 8
_AT_ONCE = 8
_log = logging.getLogger("knowsim")


def build_topic(question: str, reference: str, *, model: Any = "local", id: str | None = None) -> Topic:
    """A topic with units, prerequisites and misconceptions. It is a model's draft: read it before use."""
    return run_sync(abuild_topic(question, reference, model=model, id=id))


async def abuild_topic(
    question: str, reference: str, *, model: Any = "local", id: str | None = None
) -> Topic:
    """The async form of `build_topic`."""
    given = make_question(question, reference, "build_topic", id)
    _check_size(given)
    return await _build(given, load_model(model), lambda step: None)


async def build_all(
    questions: Sequence[Question], spec: Any, save: Callable[[Topic], None], note: Callable[[str], None]
) -> tuple[dict[str, Topic], dict[str, str]]:
    """The topics built, each saved at once, and why each of the others failed."""
    for question in questions:
        _check_size(question)
    model = load_model(spec)
    if questions:
        await model.aprepare()
    built: dict[str, Topic] = {}
    failed: dict[str, str] = {}
    waiting = enumerate(questions, 1)

    async def build(number: int, question: Question) -> None:
        def report(step: str) -> None:
            note(f"[{number}/{len(questions)}] {question.id}: {step}")

        try:
            topic = await _build(question, model, report)
        except ModelError as error:
            if error.fatal:
                raise
            failed[question.id] = str(error)
            report(f"failed: {error}")
        else:
            save(topic)
            built[topic.id] = topic

    async def work() -> None:
        for number, question in waiting:
            await build(number, question)

    workers = [asyncio.ensure_future(work()) for _ in range(_drafter(model).at_once)]
    try:
        await asyncio.gather(*workers)
    finally:
        for worker in workers:
            worker.cancel()
    return built, {one.id: failed[one.id] for one in questions if one.id in failed}


def _check_size(question: Question) -> None:
    if len(question.text) + len(question.reference) > MAX_CHARACTERS:
        raise InputError(
            f"{question.where}: the question and its answer are longer than the limit of "
            f"{MAX_CHARACTERS:,} characters. Split them into several topics."
        )


class _Drafter(NamedTuple):
    draft: Callable[[Question, Model, Callable[[str], None]], Awaitable[tuple[Drafts, Drafts]]]
    at_once: int


def _drafter(model: Model) -> _Drafter:
    return _Drafter(assemble, 1) if model.embedded else _Drafter(extract, _AT_ONCE)


async def _build(question: Question, model: Model, report: Callable[[str], None]) -> Topic:
    units, misconceptions = await _drafter(model).draft(question, model, report)
    data = {
        "id": question.id,
        "question": question.text,
        "reference": question.reference,
        "source": f"Model-written by {model.name}.",
        "units": units,
        "misconceptions": misconceptions,
    }
    topic = validate(Topic, data, question.where)
    if len(units) < _FEW_UNITS:
        _log.warning(
            "%s: fewer than %d units make coarse scores. Give a fuller reference answer.",
            topic.id,
            _FEW_UNITS,
        )
    if not misconceptions:
        _log.warning("%s: the model found no usable misconception. Add some to the topic.", topic.id)
    return topic
