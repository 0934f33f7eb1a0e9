"""Who writes questions and topics from passages: a capable model, or the embedded one in short steps."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from knowsim._learner.topics.extraction import Draft, Drafted, DraftUnit, check_draft, finish
from knowsim._learner.topics.passages import Passage, numbered_for_prompt
from knowsim._learner.topics.statements import statements
from knowsim._learner.topics.stepwise import CALLS_A_FACT, from_facts, line
from knowsim._models import Model, ModelError
from knowsim._util.prompts import render
from knowsim._util.text import coverage, sentences

_MOST_QUESTIONS, _CHARACTERS_A_QUESTION = 4, 1500
_MOST_FACTS, _ENOUGH_PROSE, _SHOWN = 10, 600, 900


class Asked(BaseModel):
    """A question, and the numbers of the passages that answer it, from 1."""

    question: str
    passages: list[int]


class Questions(BaseModel):
    questions: list[Asked]


class Repeat(BaseModel):
    number: int
    same_as: int


class Repeats(BaseModel):
    repeats: list[Repeat]


class CitedUnit(DraftUnit):
    passage: int
    quote: str


class CitedDraft(Drafted[CitedUnit]):
    reference: str


class Written(NamedTuple):
    reference: str
    draft: Draft
    cited: list[Passage]


class Effort(NamedTuple):
    """For a dry run."""

    calls: int
    input_tokens: int
    output_tokens: int


def most_questions(part: Sequence[Passage]) -> int:
    return min(_MOST_QUESTIONS, 2 + sum(len(one.prose) for one in part) // (2 * _CHARACTERS_A_QUESTION))


def _messages(system: str, **material: object) -> list[dict[str, str]]:
    text = json.dumps(material, ensure_ascii=False)
    return [{"role": "system", "content": system}, {"role": "user", "content": text}]


def _cite(quote: str, passages: Sequence[Passage]) -> tuple[Passage, str] | None:
    return next(((one, found) for one in passages if (found := one.find(quote))), None)


class Writer:
    merges = True

    def __init__(self, model: Model) -> None:
        self.model = model

    def asking_effort(self, part: Sequence[Passage]) -> Effort:
        return Effort(1, 500 + sum(len(one.text) for one in part) // 4, 50 * most_questions(part))

    def writing_effort(self, characters: int) -> Effort:
        return Effort(1, 2000 + characters // 4, 2000)

    async def questions(self, part: Sequence[Passage], earlier: Sequence[str], language: str) -> list[Asked]:
        """What users would ask of these passages. `earlier` were asked of them before they changed."""

        def check(reply: Questions) -> None:
            for one in reply.questions:
                if not one.question.strip():
                    raise ValueError("A question is empty.")
                if not one.passages or not all(1 <= number <= len(part) for number in one.passages):
                    raise ValueError(f"Give each question one or more passage numbers from 1 to {len(part)}.")

        most = most_questions(part)
        before = {"earlier_questions": earlier} if earlier else {}
        messages = _messages(render("topics/ask", most=most), passages=numbered_for_prompt(part), **before)
        reply = await self.model.with_defaults(max_tokens=1500).aask(
            messages, schema=Questions, check=check, role="builder"
        )
        return reply.questions[: max(most, len(earlier))]

    async def repeats(self, questions: Sequence[str]) -> dict[int, int]:
        """The index of each question that repeats an earlier one → the earlier one's."""
        listed = [{"number": number, "question": text} for number, text in enumerate(questions, 1)]
        reply = await self.model.with_defaults(max_tokens=1500).aask(
            _messages(render("topics/merge"), questions=listed), schema=Repeats, role="builder"
        )
        pairs = (sorted((one.same_as - 1, one.number - 1)) for one in reply.repeats)
        return {later: first for first, later in pairs if 0 <= first < later < len(questions)}

    async def topic(
        self, topic_id: str, question: str, own: Sequence[Passage], related: Sequence[Passage]
    ) -> Written:
        shown = [*own, *related]

        def cite(unit: CitedUnit) -> tuple[Passage, str] | None:
            return _cite(unit.quote, [*shown[unit.passage - 1 : unit.passage], *shown])

        def check(reply: CitedDraft) -> None:
            check_draft(reply)
            lost = [unit.id for unit in reply.units if not cite(unit)]
            # A few are dropped, which costs less than asking again.
            if len(lost) > len(reply.units) / 4:
                raise ValueError(
                    f"The quotes of {', '.join(lost)} are in no passage. Copy each whole, word for word."
                )
            if not reply.reference.strip():
                raise ValueError("The reference answer is empty.")

        listed = numbered_for_prompt(shown)
        material = {"question": question, "passages": listed[: len(own)], "related": listed[len(own) :]}
        reply = await self.model.with_defaults(max_tokens=6000).aask(
            _messages(render("topics/cite"), **material), schema=CitedDraft, check=check, role="builder"
        )
        citations = {unit.id: cite(unit) for unit in reply.units}
        return _with_quotes(reply.reference.strip(), finish(topic_id, reply), citations)


class EmbeddedWriter(Writer):
    """It asks one question of each stretch of text, and its units are the text's own sentences."""

    merges = False

    def asking_effort(self, part: Sequence[Passage]) -> Effort:
        calls = len(_stretches(part))
        return Effort(calls, 400 * calls, 20 * calls)

    def writing_effort(self, characters: int) -> Effort:
        calls = CALLS_A_FACT * min(_MOST_FACTS, 2 + characters // 100)
        return Effort(calls, 120 * calls, 10 * calls)

    async def questions(self, part: Sequence[Passage], earlier: Sequence[str], language: str) -> list[Asked]:
        asked = []
        for numbers in _stretches(part):
            first = part[numbers[0] - 1]
            text = " ".join(" ".join(part[number - 1].prose for number in numbers).split())[:_SHOWN]
            question = first.heading or sentences(text)[0][:200]
            # It cannot be trusted to write another language, so there the heading has to do.
            if not language and not question.endswith("?"):
                prompt = render("topics/question", heading=question, text=text)
                written = re.match(r"[^?]{10,}\?", await line(self.model, prompt, "Question:", 30))
                fits = written and coverage(written[0], f"{question} {text}") >= 0.5
                question = written[0] if written and fits else f"Can you explain this: {question}?"
            asked.append(Asked(question=question, passages=numbers))
        return asked

    async def topic(
        self, topic_id: str, question: str, own: Sequence[Passage], related: Sequence[Passage]
    ) -> Written:
        def quoted(passages: Sequence[Passage]) -> dict[str, tuple[Passage, str]]:
            facts = ((fact, one) for one in passages for fact in statements(one.prose, len(one.prose)))
            return {fact: found for fact, one in facts if (found := _cite(fact, [one]))}

        facts = dict(list(quoted(own).items())[:_MOST_FACTS])
        if not facts:
            raise ModelError("unparseable", "its passages hold no sentence to quote.")
        reference = " ".join(facts)
        elsewhere = quoted([one for one in related if one.source != own[0].source][:2])
        background = max(elsewhere, key=lambda fact: coverage(fact, reference), default="")
        if coverage(background, reference) >= 0.4:
            facts = {background: elsewhere[background]} | facts
        draft = await from_facts(list(facts), reference, self.model)
        return _with_quotes(reference, draft, {unit.id: facts[unit.description] for unit in draft.units})


def writer_for(model: Model) -> Writer:
    return (EmbeddedWriter if model.embedded else Writer)(model)


def _stretches(part: Sequence[Passage]) -> list[list[int]]:
    """Passage numbers, in groups that each hold enough prose for a topic."""
    groups: list[list[int]] = []
    size = _ENOUGH_PROSE
    for number, passage in enumerate(part, 1):
        if passage.prose:
            if size >= _ENOUGH_PROSE:
                groups.append([])
                size = 0
            groups[-1].append(number)
            size += len(passage.prose)
    if len(groups) > 1 and size < _ENOUGH_PROSE / 2:
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups[: most_questions(part)]


def _with_quotes(reference: str, draft: Draft, citations: dict[str, tuple[Passage, str] | None]) -> Written:
    """A unit with no quote is dropped, and what required it requires its prerequisites instead."""
    requires = {unit.id: unit.requires for unit in draft.units}

    def kept(names: Sequence[str]) -> list[str]:
        return [one for name in names for one in ([name] if citations[name] else kept(requires[name]))]

    units = [
        unit.model_copy(
            update={
                "requires": tuple(dict.fromkeys(kept(unit.requires))),
                "source": found[0].source,
                "quote": found[1],
            }
        )
        for unit in draft.units
        if (found := citations[unit.id])
    ]
    wrong = [one for one in draft.misconceptions if citations[one.unit]]
    cited = dict.fromkeys(found[0] for found in citations.values() if found)
    return Written(reference, Draft(units, wrong), list(cited))
