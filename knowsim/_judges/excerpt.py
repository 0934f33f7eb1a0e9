"""A transcript short enough for the embedded model. Every cut is marked, and the end is always kept."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from knowsim._judges.material import Material, replies
from knowsim._judges.rubrics import Criterion
from knowsim._util.text import quote_occurs, sentences, tagged

T = TypeVar("T")

MAX_EXCHANGES = 5
MAX_CHARACTERS = 2400
_GAP = "[…]"
_SHORTEST = 160
_REFERENCE = 300


def clip(text: str, most: int) -> str:
    """One line, without its middle if it is too long."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    head, tail = text[: most // 2], text[-(most // 2) :]
    return f"{head.rsplit(' ', 1)[0]} {_GAP} {tail.split(' ', 1)[-1]}"


def spread(items: Sequence[T], most: int) -> list[T]:
    """At most this many items, evenly spaced from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[place * (len(items) - 1) // (most - 1)] for place in range(most)]


class Exchange(NamedTuple):
    turn: int
    text: str
    # The reply's first words, for a quote.
    opening: str


def exchanges(material: Material, criterion: Criterion) -> tuple[list[Exchange], bool]:
    """The replies that a criterion is about, each with what led to it, and whether anything was cut."""
    every = replies(material, criterion)
    chosen = spread(every, MAX_EXCHANGES)
    asked_room, reply_room = max(140, 300 // len(chosen)), max(200, 1000 // len(chosen))
    users = [line for line in material["lines"] if line["role"] == "user"]
    read, shortened = [], len(chosen) < len(every)
    for reply in chosen:
        turn = reply["turn"]
        asked = [line for line in users if line["turn"] == turn][-2:]
        if criterion.about == "last_reply" and users and users[0] not in asked:
            asked.insert(0, users[0])
        # Each message is one line, so none can pose as another speaker.
        shown = [f"(The user's level: {material['level']})"] if material["level"] else []
        shown += [f"User: {clip(line['content'], asked_room)}" for line in asked]
        shown.append(f"Assistant: {clip(reply['content'], reply_room)}")
        if criterion.needs == "trajectory":
            shown += [f"({need})" for need in material["needs"][turn - 1 : turn]]
        shortened |= any(_GAP in line for line in shown)
        quotable = (text[:200] for text in sentences(reply["content"]))
        opening = next((text for text in quotable if quote_occurs(text, reply["content"])), "")
        read.append(Exchange(turn, "\n".join(shown), opening))
    return read, shortened


def excerpt(material: Material) -> tuple[str, bool]:
    """The text to show, and whether any of the conversation was left out."""
    lines = [(line["role"].capitalize(), " ".join(line["content"].split())) for line in material["lines"]]
    room = MAX_CHARACTERS // _SHORTEST
    skipped = max(0, len(lines) - room) if sum(len(text) + 12 for _, text in lines) > MAX_CHARACTERS else 0
    kept = lines[:2] + lines[2 + skipped :]
    most = _fair_share([len(text) for _, text in kept], MAX_CHARACTERS)
    shown = [f"{speaker}: {clip(text, most)}" for speaker, text in kept]
    if skipped:
        shown.insert(2, f"[{skipped} messages left out]")
    if material["reference"]:
        shown.insert(0, f"(A correct answer: {clip(material['reference'], _REFERENCE)})")
    if material["level"]:
        shown.insert(0, f"(The user's level: {material['level']})")
    return tagged("conversation", "\n".join(shown)), bool(skipped) or any(len(t) > most for _, t in kept)


def _fair_share(sizes: list[int], total: int) -> int:
    """The largest cap on each size that keeps their sum within the total."""
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > total:
            return total // (len(sizes) - done)
        total -= size
    return max(sizes, default=0)
