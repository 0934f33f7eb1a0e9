"""A scripted model for `knowsim topic build` on documents, and a few model-written articles to give it.

with FakeServer(builder) as server:
    knowsim.build_topics(ARTICLES, model=server.spec(), out="topics")
"""

import json
import re
from pathlib import Path

ARTICLES = Path(__file__).parent / "help_articles"


def material(request):
    """What a request gave the builder to read."""
    content = next(one["content"] for one in request["messages"] if one["role"] == "user")
    return json.JSONDecoder().raw_decode(content)[0]


def builder(request):
    """One question an article. Its units are its sentences, after the first of each that it links to."""
    given = material(request)
    if "questions" in given:
        return {"repeats": []}
    passages = given["passages"]
    if "question" not in given:
        question = f"What should I know about {passages[0]['heading'].lower()}?"
        return {"questions": [{"question": question, "passages": [one["number"] for one in passages]}]}
    facts = [(one, _sentences(one)[0]) for one in given["related"] if one["article"] in str(passages)]
    facts += [(one, sentence) for one in passages for sentence in _sentences(one)]
    units = [
        {
            "id": f"u{number}",
            "concept": " ".join(sentence.split()[:4]),
            "description": sentence,
            "abstraction": 0.5,
            "requires": [f"u{number - 1}"] if number else [],
            "passage": passage["number"],
            "quote": sentence,
        }
        for number, (passage, sentence) in enumerate(facts)
    ]
    wrong = {"unit": units[-1]["id"], "belief": "It all happens at once.", "correction": facts[-1][1]}
    return {"units": units, "misconceptions": [wrong], "reference": " ".join(fact for _, fact in facts)}


def _sentences(passage):
    plain = re.sub(r"\]\(\S*\)|[\[*]", "", " ".join(passage["text"].split()))
    return re.split(r"(?<=\.) ", plain)
