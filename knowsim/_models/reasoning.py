"""Tell a model's private reasoning from its answer."""

import re

_NAMES = "think|thinking|thought|reasoning|scratchpad|seed:think"
OPENING = rf"<(?:{_NAMES})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
CLOSING = rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"

_OPENING = re.compile(OPENING, re.IGNORECASE)
_CLOSING = re.compile(CLOSING, re.IGNORECASE)


def end_of_reasoning(text: str, start: int) -> int:
    """Where a block that is open at `start` ends. One that never closes takes the rest."""
    closing = _CLOSING.search(text, start)
    return closing.end() if closing else len(text)


def strip_reasoning(text: str) -> str:
    """The answer alone. Tags that the answer only talks about are kept."""
    text = text.strip()
    closing = _CLOSING.search(text)
    # Some chat templates supply the opening tag, so that only the closing one is generated.
    if closing and not _OPENING.search(text, 0, closing.start()) and not _is_mentioned(closing):
        text = text[closing.end() :].lstrip()
    while _OPENING.match(text):
        text = text[end_of_reasoning(text, 0) :].lstrip()
    return text


def _is_mentioned(tag: re.Match[str]) -> bool:
    before, after = tag.string[: tag.start()], tag.string[tag.end() :]
    in_code = before.count("```") % 2 == 1 or before.endswith("`")
    in_sentence = before[-1:] in (" ", '"', "'", "(") and re.match(r"""[.,;:)"']| [a-z]""", after)
    return in_code or bool(in_sentence)
