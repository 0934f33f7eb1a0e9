"""Ask a model for better guidance, from the turns in which the assistant failed."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress

from knowsim._judges.excerpt import clip
from knowsim._models import Message, Model
from knowsim._records import Episode
from knowsim._suites.diagnose.failures import failed_turns
from knowsim._suites.improve.recitation import Content
from knowsim._util.prompts import phrase, render
from knowsim._util.text import tagged

MOST_WORDS = 200
_TURNS_SHOWN, _USER_CHARACTERS, _REPLY_CHARACTERS = 3, 400, 700
_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})([^`]*)")
_TAGGED = re.compile(r"<guidance>(.*?)(?:</guidance>|\Z)", re.DOTALL | re.IGNORECASE)


def feedback_on(episode: Episode, held_out: Content) -> str:
    """A conversation's scores and failed turns. Topics may overlap, so what a held-out one says is cut."""
    if episode.status != "complete":
        return tagged("conversation", phrase("improve/lines", "failed"))
    scores = {name: f"{episode.metrics[name]:.2f}" for name in ("delivery_calibration", "cognitive_overload")}
    lines = [phrase("improve/lines", "scores", level=episode.factors["level"], **scores)]
    first_of_each_kind = {one.kind: one for one in reversed(failed_turns(episode))}
    for one in sorted(first_of_each_kind.values(), key=lambda one: one.turn)[:_TURNS_SHOWN]:
        lines += [
            phrase("improve/lines", "turn", turn=one.turn, failure=one.title, change=one.change),
            tagged("user", clip(held_out.cut_from(one.quote), _USER_CHARACTERS)),
            tagged("reply", clip(held_out.cut_from(one.reply), _REPLY_CHARACTERS)),
        ]
    return tagged("conversation", "\n".join(lines))


def writer_prompt(original: str, guidance: str, feedback: Sequence[str]) -> str:
    return render(
        "improve/write",
        original=tagged("fixed_instructions", original),
        guidance=tagged("guidance", guidance),
        feedback="\n".join(feedback),
        words=MOST_WORDS,
    )


async def write_guidance(model: Model, prompt: str) -> str:
    said = await model.aask([Message(role="user", content=prompt)], role="writer")
    return guidance_in(said)


def guidance_in(said: str) -> str:
    """Without the fence, tags or JSON that it came in."""
    text = _last_block(said)
    text = next(iter(reversed(_TAGGED.findall(text))), text).strip()
    with suppress(ValueError):
        value = json.loads(text)
        fields = list(value.values()) if isinstance(value, dict) else [value]
        if len(fields) == 1 and isinstance(fields[0], str):
            return fields[0].strip()
    return text


def _last_block(said: str) -> str:
    """A block may be left open, and may hold blocks that name a language or have another fence."""
    block: list[str] | None = None
    fences: list[str] = []
    for line in re.sub(r"(?<=[^`\s])(`{3,})[ \t]*$", r"\n\1", said, flags=re.MULTILINE).splitlines():
        is_inside = bool(fences)
        if found := _FENCE.fullmatch(line):
            if fences and found[1] == fences[-1] and not found[2].strip():
                fences.pop()
            else:
                fences.append(found[1])
        if fences and not is_inside:
            block = []
        elif fences and block is not None:
            block.append(line)
    return said if block is None else "\n".join(block)


def added_to(original: str, guidance: str) -> str:
    """Without the lines of the original, which stays in front of it, and at most twice the length asked."""
    known = {line.strip() for line in original.splitlines() if re.search(r"\w", line)}
    lines = guidance.removeprefix(original.strip()).splitlines()
    text = "\n".join(line for line in lines if line.strip() not in known).strip()
    if len(words := list(re.finditer(r"\S+", text))) <= 2 * MOST_WORDS:
        return text
    text = text[: words[2 * MOST_WORDS].start()]
    return (re.match(r"(?s).*(?:[.!?。]\s|\n)", text) or [text])[0].strip()
