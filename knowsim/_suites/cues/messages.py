"""The twins' messages, which differ in one remark."""

from typing import NamedTuple

from pydantic import BaseModel

from knowsim._learner.knowledge import Topic
from knowsim._learner.personas.checks import Speaker, fault_in, tidy
from knowsim._learner.personas.language import base_language, language_name, needs_translating
from knowsim._models import Message, Model, ModelError
from knowsim._suites.cues.items import Item
from knowsim._util.prompts import phrase, render
from knowsim._util.text import tagged

CUES = ("plain", "subtle")
# The twin who does not have the need.
CONTROL = "none"
_LINES = {"en": "cues/lines", "es": "cues/lines_es", "ko": "cues/lines_ko"}


class Remarks(BaseModel):
    lead_in: str
    plain: str
    subtle: str
    none: str


class Translated(Remarks):
    question: str
    passage: str


class Twins(NamedTuple):
    # Cue → the whole message.
    messages: dict[str, str]
    by_model: bool


async def write_twins(item: Item, topic: Topic, language: str, model: Model | None) -> Twins:
    """In the model's words. Fixed lines stand in if there is no model, or if its remarks cannot be used."""
    passage = topic.unit(item.passage)
    places = {
        "concept": passage.concept,
        "pivot": topic.unit(item.pivot).concept,
        "belief": topic.misconception(item.belief).belief if item.belief else "",
    }
    translates = needs_translating(topic.question, topic.language, language)
    lines = None if translates else _LINES.get(base_language(language))
    if model is not None:
        prompt = _prompt(item, topic, places, language, translates=translates)
        given = Speaker(topic.order, [topic.question, passage.description, *places.values()])
        try:
            written = await model.aask(prompt, schema=Translated if translates else Remarks, role="user")
        except ModelError as error:
            if error.kind != "unparseable" or lines is None:
                raise
        else:
            if (fault := _fault(written, given)) is None:
                return Twins(_joined(topic.question, passage.description, written), by_model=True)
            if lines is None:
                raise ModelError("unparseable", f"the user, {model.name}, wrote no usable cues: {fault}")
    name = lines or _LINES["en"]
    fixed = {cue: phrase(name, f"{item.need}_{cue}", **places) for cue in CUES}
    written = Remarks(lead_in=phrase(name, "lead_in"), none=phrase(name, CONTROL), **fixed)
    return Twins(_joined(topic.question, passage.description, written), by_model=False)


def _prompt(
    item: Item, topic: Topic, places: dict[str, str], language: str, *, translates: bool
) -> list[Message]:
    how = "translate" if translates else "language" if language else "same_language"
    text = render(
        "cues/write",
        **{cue: phrase("cues/briefs", f"{item.need}_{cue}", **places) for cue in (*CUES, CONTROL)},
        language=phrase("cues/briefs", how, language=language_name(language)),
        question=tagged("question", topic.question),
        passage=tagged("passage", topic.unit(item.passage).description),
    )
    return [Message(role="user", content=text)]


def _fault(written: Remarks, speaker: Speaker) -> str | None:
    remarks = [tidy(getattr(written, cue)) for cue in (*CUES, CONTROL)]
    if len(set(remarks)) < len(remarks):
        return "Two remarks are the same."
    return next(filter(None, (fault_in(remark, speaker, "") for remark in remarks)), None)


def _joined(question: str, passage: str, written: Remarks) -> dict[str, str]:
    if isinstance(written, Translated):
        question, passage = written.question, written.passage
    opening = f"{question}\n\n{written.lead_in.strip()} “{passage}”"
    return {cue: f"{opening}\n\n{tidy(getattr(written, cue))}" for cue in (*CUES, CONTROL)}
