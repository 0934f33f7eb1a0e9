"""Tell a model's private reasoning from its answer."""

import json
import re
from collections.abc import Mapping

_NAMES = "think|thinking|thought|reasoning|scratchpad|seed:think"
OPENING = rf"<(?:{_NAMES})>|\[THINK\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
CLOSING = rf"</(?:{_NAMES})>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"

_OPENING = re.compile(OPENING, re.IGNORECASE)
_CLOSING = re.compile(CLOSING, re.IGNORECASE)
# Families that reason unless told not to, and the settings that turn it on or off.
_REASONERS = re.compile(
    r"\b(o\d|r1|qwq|qwen3|gpt-([5-9]|oss)|gemini-(2\.5|[3-9])|grok-(3-mini|[4-9])|claude-[a-z]+-[5-9]\b)"
    r"|magistral|reason|think",
    re.IGNORECASE,
)
_PLAIN = re.compile(r"non-reasoning|-chat\b|-instruct|-coder", re.IGNORECASE)
_SETTING = re.compile(r'"\w*(reasoning|think)\w*": (?P<off>(\{"\w+": )?("none"|"disabled"|false|0\b))?')


def is_reasoner(name: str, params: Mapping[str, object]) -> bool:
    """A guess, for estimates, at whether a model spends tokens on private reasoning."""
    if setting := _SETTING.search(json.dumps(params)):
        return not setting["off"]
    served = name.partition("@")[0]
    return bool(_REASONERS.search(served)) and not _PLAIN.search(served)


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
