"""A transcript short enough for the embedded model. Every cut is marked, and the end is always kept."""

from knowsim._judges.material import Material
from knowsim._text import tagged

MAX_CHARACTERS = 2400
_SHORTEST = 160
_REFERENCE = 300


def clip(text: str, most: int) -> str:
    """One line, without its middle if it is too long."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    head, tail = text[: most // 2], text[-(most // 2) :]
    return f"{head.rsplit(' ', 1)[0]} […] {tail.split(' ', 1)[-1]}"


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
