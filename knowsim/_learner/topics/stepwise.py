"""A topic in short steps, for the embedded model, which cannot write one whole.

Its units are the reference answer's own sentences, so the model invents no facts.
"""

import re

import networkx as nx

from knowsim._learner.knowledge.topic import Unit
from knowsim._learner.topics.extraction import (
    MOST_MISCONCEPTIONS,
    MOST_UNITS,
    Draft,
    DraftMisconception,
    numbered,
)
from knowsim._learner.topics.questions import Question
from knowsim._learner.topics.statements import statements
from knowsim._models import Model, ModelError
from knowsim._util.prompts import render
from knowsim._util.text import coverage, quote_occurs, sentences

_CANDIDATES = 3
# A title, its candidate prerequisites, and a belief to write and to check.
CALLS_A_FACT = _CANDIDATES + 3
_BELIEFS_TRIED = 8
_SHARED_WORDS = 0.2
_SHOWN = 600
_CONNECTIVE = re.compile(r"(?:So|Thus|Therefore|Hence|However|But|Then),? (\w)")


async def assemble(question: Question, model: Model) -> Draft:
    return await from_facts(statements(question.reference, MOST_UNITS), question.reference, model)


async def from_facts(facts: list[str], reference: str, model: Model) -> Draft:
    shown = [fact[:_SHOWN] for fact in facts]
    concepts = [await _title(model, fact) for fact in shown]
    graph = await _prerequisites(model, shown)
    beliefs = await _beliefs(model, shown, reference)
    units = [
        Unit(
            id=_id(index),
            concept=concepts[index],
            description=fact,
            requires=tuple(map(_id, sorted(graph.predecessors(index)))),
        )
        for index, fact in enumerate(facts)
    ]
    wrong = (
        DraftMisconception(unit=_id(at), belief=text, correction=facts[at]) for at, text in beliefs.items()
    )
    return Draft(units, numbered(wrong))


def _id(index: int) -> str:
    return f"u{index + 1}"


async def line(model: Model, prompt: str, label: str, max_tokens: int) -> str:
    """What the model writes after the label, on the same line."""
    reply = await model.aask(
        prompt, prefill=label, stop="\n", temperature=0, max_tokens=max_tokens, role="builder"
    )
    return reply.removeprefix(label).strip(' "*')


async def _title(model: Model, fact: str) -> str:
    title = (await line(model, render("topics/name", statement=fact), "Title:", 14)).rstrip(".:")
    if not title:
        raise ModelError("unparseable", f"{model.name} gave no title for {fact[:60]!r}.")
    return title


async def _prerequisites(model: Model, facts: list[str]) -> nx.DiGraph:
    """Edges run only forwards in the text, so there can be no cycle."""
    graph = nx.DiGraph()
    graph.add_nodes_from(range(len(facts)))
    for index, fact in enumerate(facts):
        shared = {before: coverage(fact, facts[before]) for before in reversed(range(index))}
        related = [before for before in shared if shared[before] or before == index - 1]
        plausible = {}
        for before in sorted(related, key=shared.__getitem__, reverse=True)[:_CANDIDATES]:
            prompt = render("topics/requires", statement=fact, earlier=facts[before])
            yes, no = await model.achoose(prompt, ["Yes", "No"], role="builder")
            # A small model ranks candidates usefully but says No to most, so shared words count as a Yes.
            if yes > no or shared[before] >= _SHARED_WORDS:
                plausible[before] = yes
        if plausible:
            graph.add_edge(max(plausible, key=plausible.__getitem__), index)
    return graph


async def _beliefs(model: Model, facts: list[str], reference: str) -> dict[int, str]:
    """False claims by the index of the fact that they contradict: those that the model is surest of."""
    tried = range(0, len(facts), -(-len(facts) // _BELIEFS_TRIED))
    claims: dict[str, int] = {}
    for index in tried:
        written = await line(model, render("topics/belief", statement=facts[index]), "False claim:", 40)
        claim = next(iter(sentences(written)), "")
        if opening := _CONNECTIVE.match(claim):  # A belief has to stand alone.
            claim = opening[1].upper() + claim[opening.end() :]
        # A claim may be cut off, copied from the answer, or about one of the prompt's examples.
        if claim.endswith(".") and not quote_occurs(claim, reference) and coverage(claim, facts[index]) > 0:
            claims.setdefault(claim, index)
    scored = []
    for claim, index in claims.items():
        prompt = render("topics/conflict", statement=facts[index], belief=claim)
        wrong, _ = await model.achoose(prompt, [" wrong", " right"], prefill="The student is", role="builder")
        if wrong > 0.5:
            scored.append((wrong, index, claim))
    surest = sorted(scored, reverse=True)[:MOST_MISCONCEPTIONS]
    return dict(sorted((index, claim) for _, index, claim in surest))
