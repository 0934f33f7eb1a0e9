"""Ask a model for better guidance, from the turns in which the assistant failed."""

import re
from collections.abc import Sequence

from knowsim._judges.excerpt import clip
from knowsim._models import Message, Model
from knowsim._records import Episode
from knowsim._suites.diagnose.failures import failed_turns
from knowsim._suites.improve.recitation import Content
from knowsim._util.prompts import phrase, render
from knowsim._util.text import tagged

MOST_WORDS = 200
_TURNS_SHOWN, _USER_CHARACTERS, _REPLY_CHARACTERS = 3, 400, 700
_FENCED = re.compile(r"```[^\n`]*\n(.*?)```", re.DOTALL)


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
    return next(iter(reversed(_FENCED.findall(said))), said).strip()
