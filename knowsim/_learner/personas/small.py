"""The embedded model drifts into teaching and cannot count words, so code starts and ends its messages."""

import math
import re

from knowsim._learner.personas.checks import fault_in, tidy
from knowsim._learner.personas.profile import USUAL_WORDS
from knowsim._learner.personas.scripted import scripted_words, variant
from knowsim._learner.personas.turn import Turn, parts_of, places
from knowsim._models import Model
from knowsim._util.prompts import phrase, render
from knowsim._util.text import content_words, tagged

_REPLY_CHARACTERS = 700
_SENTENCE_TOKENS = 36
# Lengths in words: below the first a message is a fragment, and below the second its start is brief.
_FRAGMENT, _BRIEF = 4, 18
# How far a message may miss its length, as a ratio.
_SLACK = 1.3
_MOST_SENTENCES = 5
# Said in fixed lines: the model would garble a belief, or argue for one that it has just dropped.
_FIXED = ("belief", "answer_belief", "doubted", "dropped", "answer_unknown", "own")


async def small_words(turn: Turn, model: Model, manner: str) -> str:
    """One sentence, or about as many words as the persona sets."""
    usual, parts = turn._persona.words, parts_of(turn)
    words = None if usual == USUAL_WORDS else usual if isinstance(usual, int) else turn.rng.choice(usual)
    if turn.move == "open" and not parts and (words or _BRIEF) >= _BRIEF:
        parts, brief = ["open"], render("user/small_open")
    elif parts and parts[-1] not in _FIXED:
        reply = tagged("assistant", turn.messages[-1]["content"][:_REPLY_CHARACTERS])
        move = phrase("user/small_moves", parts[-1], **places(turn))
        brief = render("user/small_brief", reply=reply, move=move)
    else:
        return scripted_words(turn, parts)
    prompt = [("system", render("user/small", question=turn.question, manner=manner)), ("user", brief)]
    public = "\n".join(message["content"] for message in turn.messages)

    def check(text: str) -> None:
        if fault := fault_in(tidy(text), turn._speaker, public):
            raise ValueError(fault)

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
        if not parts[-1].startswith(("attempt", "answer")):
            return variant("user/fragments", parts[-1], turn)
        lead = phrase("user/starters", "answer")
        return _cut((await finish(lead, words)).removeprefix(lead).strip(" :"), words) or "Not sure."
    starters = "user/brief_starters" if words and words < _BRIEF else "user/starters"
    start = f"{scripted_words(turn, parts[:-1])} {variant(starters, parts[-1], turn)}".strip()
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
