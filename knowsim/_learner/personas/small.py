"""The embedded model drifts into teaching and cannot count words, so code starts and ends its messages."""

import math
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from knowsim._learner.personas.move_phrases import checker, move_parts, move_phrases
from knowsim._models import Model
from knowsim._util.prompts import phrase, render
from knowsim._util.text import content_words, tagged

if TYPE_CHECKING:
    from knowsim._learner.personas.view import LearnerView

_REPLY_CHARACTERS = 700
_SENTENCE_TOKENS = 36
# Lengths in words: below the first a message is a fragment, and below the second its start is brief.
_FRAGMENT, _BRIEF = 4, 18
# How far a message may miss its length, as a ratio.
_SLACK = 1.3
_MOST_SENTENCES = 5


async def small_words(view: "LearnerView", model: Model, manner: str, words: int | None) -> str:
    """One sentence, or about `words` words."""
    known = [concept for concept, level in view.knows.items() if level == 3]
    if view.move == "open" and known and not view.belief and (words or _BRIEF) >= _BRIEF:
        view, parts, brief = (
            replace(view, concept=view.rng.choice(known)),
            ["open"],
            render("user/small_open"),
        )
    elif parts := move_parts(view):
        reply = tagged("assistant", view.messages[-1]["content"][:_REPLY_CHARACTERS])
        brief = render("user/small_brief", reply=reply, move=move_phrases("user/moves", view, parts)[-1])
    else:
        return ""
    prompt = [("system", render("user/small", question=view.question, manner=manner)), ("user", brief)]
    check = checker(view)

    async def finish(start: str, room: int | None) -> str:
        limit = _SENTENCE_TOKENS if room is None else min(_SENTENCE_TOKENS, 2 * room + 4)
        text = await model.aask(
            prompt,
            role="user",
            prefill=start,
            stop=["\n"],
            max_tokens=limit,
            check=lambda text: check(_one_more_sentence(start, text)),
        )
        return _one_more_sentence(start, text)

    if words and words < _FRAGMENT:
        if view.move != "attempt":
            return " ".join(move_phrases("user/fragments", view, parts))
        lead = phrase("user/starters", "answer")
        return _cut((await finish(lead, words)).removeprefix(lead).strip(" :"), words) or "Not sure."
    starters = "user/brief_starters" if words and words < _BRIEF else "user/starters"
    start = " ".join(
        [*move_phrases("user/lines", view, parts[:-1]), *move_phrases(starters, view, parts[-1:])]
    )
    text = await finish(start, words)
    for number in range(1, _MOST_SENTENCES):
        if not words or len(text.split()) * _SLACK >= words:
            break
        text = await finish(f"{text} {phrase('user/starters', f'more_{number}')}", words - len(text.split()))
    return _cut(text, max(words, len(start.split()) + 1)) if words else text


def _one_more_sentence(start: str, text: str) -> str:
    rest = text.removeprefix(start)
    ended = re.match(r".*?[.?!](?=[\s\"”]|$)", rest)
    return start + (ended[0] if ended else f"{rest.rstrip()}...")


def _cut(text: str, words: int) -> str:
    """The text, ended near its length: at a pause if there is one, or else after a word that has content."""
    tokens = text.split()
    if len(tokens) <= words * _SLACK:
        return text
    near = sorted(range(math.ceil(words / _SLACK), int(words * _SLACK) + 1), key=lambda end: abs(end - words))
    pauses = [end for end in near if tokens[end - 1][-1] in ".?!,;"]
    end = (pauses or [end for end in near if content_words(tokens[end - 1])] or [words])[0]
    kept = " ".join(tokens[:end]).rstrip(",;")
    return kept if kept[-1] in ".?!" else kept + ("?" if text.endswith("?") else "...")
