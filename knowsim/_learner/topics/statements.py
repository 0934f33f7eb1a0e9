"""Cut a reference answer into statements, each long enough to stand as a unit."""

import re

# Display maths is one piece, whatever line breaks and full stops it holds.
_BREAK = re.compile(
    r"(?P<keep>\$\$.{1,2000}?\$\$|\\\[.{1,2000}?\\\]|\\begin\{.{1,2000}?\\end\{[a-z*]+\}"
    r"|\b(?:e\.g|i\.e|vs|Dr|Mrs?|Ms|St|Fig|al|approx)\.)"
    r"|(?:(?<=[.!?])|(?<=\.\$)|(?<=\.\$\$)|(?<=\.\\\]))\s+(?![a-z])|(?<=[。！？])|\n[ \t]*\n",
    re.DOTALL,
)
_DRAWING = re.compile(r"\[asy\].{0,5000}?\[/asy\]", re.DOTALL)
# "[1]" after a space is a citation; "a[1]" is an index.
_CITATION = re.compile(r" (?:\[\d+\] ?)*\[\d+\](?=[.,;]|\s*$)", re.MULTILINE)
_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d+[.)]|#+)[ \t]+", re.MULTILINE)
_SHORTEST = 25


def statements(reference: str, most: int) -> list[str]:
    """Sentences in order. Neighbours are joined where one is a fragment, or there are more than `most`."""
    text = _BULLET.sub("\n\n", _CITATION.sub("", _DRAWING.sub("", reference)))
    pieces, start = [], 0
    for found in _BREAK.finditer(text):
        if not found["keep"]:
            pieces.append(text[start : found.start()])
            start = found.end()
    pieces = [" ".join(piece.split()) for piece in (*pieces, text[start:]) if piece.strip()]
    joined: list[str] = []
    for piece in dict.fromkeys(pieces):
        if joined and (len(joined[-1].encode()) < _SHORTEST or joined[-1].endswith(":")):
            joined[-1] += f" {piece}"
        else:
            joined.append(piece)
    while len(joined) > most:
        first = min(range(len(joined) - 1), key=lambda index: len(joined[index]) + len(joined[index + 1]))
        joined[first : first + 2] = [f"{joined[first]} {joined[first + 1]}"]
    return joined or [reference]
