"""A message as HTML: Markdown, maths and highlighted quotes. Nothing in it can run, load or link."""

import html
import re
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from markupsafe import Markup

# Longer messages and formulas are shown as they were written.
MAX_MARKDOWN, MAX_FORMULA = 100_000, 2_000
_TAGS = """
    math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mroot mrow ms mspace
    msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"""
_ATTRIBUTES = """
    accent accentunder columnalign display displaystyle fence form largeop linethickness
    mathvariant movablelimits notation scriptlevel separator stretchy width"""
_MATH_TAGS, _MATH_ATTRIBUTES = frozenset(_TAGS.split()), frozenset(_ATTRIBUTES.split())
# Our own output only, in which every "<" and ">" of the text is already escaped.
_PIECE = re.compile(r"<[^>]*>|&#?\w+;|.", re.DOTALL)
_MOST_FORMULA_LINES = 60
_BODY = rf"(.{{1,{MAX_FORMULA}}}?)"
_DISPLAY = re.compile(rf"\$\${_BODY}\$\$|\\\[{_BODY}\\\]", re.DOTALL)
# Pandoc's rule for dollars, which leaves prices such as "$5 or $10" alone.
_INLINE = re.compile(rf"\$(?!\s)([^$\n]{{1,{MAX_FORMULA}}})(?<![\s\\])\$(?!\d)|\\\({_BODY}\\\)", re.DOTALL)


class Highlight(NamedTuple):
    quote: str
    # cited, positive, negative or excluded.
    kind: str
    label: str


def message_html(text: str, highlights: Iterable[Highlight] = ()) -> Markup:
    rendered = _render(text)
    highlights = [one for one in highlights if one.quote]
    return Markup(_highlighted(rendered, highlights) if highlights else rendered)


def _render(text: str) -> str:
    parser = _markdown()
    tokens = parser.parse(text) if len(text) <= MAX_MARKDOWN else []
    # Markdown drops a row's extra cells and what is nested too deeply, but nothing that was said may vanish.
    if not tokens or _count_letters("".join(t.content + t.info for t in tokens)) < _count_letters(text):
        return f'<p class="plain">{html.escape(text)}</p>'
    return str(parser.renderer.render(tokens, parser.options, {})).replace(
        ' style="text-align:', ' class="align-'
    )


def _count_letters(text: str) -> int:
    return sum(map(str.isalpha, text))


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.disable(["link", "image", "autolink", "reference", "entity"])
    parser.inline.ruler.before("escape", "formula", _formula_in_a_line)
    parser.block.ruler.before("fence", "formula", _formula_on_its_own, {"alt": ["paragraph"]})
    parser.add_render_rule("formula", _render_formula)
    return parser


def _formula_in_a_line(state: Any, silent: bool) -> bool:
    for display, pattern in (("block", _DISPLAY), ("inline", _INLINE)):
        if found := pattern.match(state.src, state.pos, state.posMax):
            if not silent:
                token = state.push("formula", "math", 0)
                token.content, token.markup = found[1] or found[2], display
            state.pos = found.end()
            return True
    return False


def _formula_on_its_own(state: Any, first: int, end: int, silent: bool) -> bool:
    """Taken before Markdown can read its lines as a list or a heading."""
    if not state.src.startswith(("$$", r"\["), state.bMarks[first] + state.tShift[first]):
        return False
    lines = state.getLines(first, min(end, first + _MOST_FORMULA_LINES), state.blkIndent, False).lstrip()
    found = _DISPLAY.match(lines)
    if not found or lines[found.end() :].partition("\n")[0].strip():
        return False
    if not silent:
        token = state.push("formula", "math", 0)
        token.content, token.markup = found[1] or found[2], "block"
        state.line = first + found[0].count("\n") + 1
    return True


def _render_formula(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    from latex2mathml.converter import convert_to_element

    source = tokens[index].content.strip()
    try:
        return _mathml(convert_to_element(source, display=tokens[index].markup))
    except Exception:  # The converter has no common base for its errors.
        return f"<code>{html.escape(source)}</code>"


def _mathml(element: Element) -> str:
    """The converter's own serialiser leaves text unescaped, and passes on links and styles."""
    tag = element.tag if element.tag in _MATH_TAGS else "mrow"
    kept = (f' {name}="{html.escape(value)}"' for name, value in element.items() if name in _MATH_ATTRIBUTES)
    inside = html.escape(html.unescape(element.text or "")) + "".join(map(_mathml, element))
    return f"<{tag}{''.join(kept)}>{inside}</{tag}>"


def _letters(pieces: list[str]) -> tuple[str, list[int]]:
    """The letters and digits alone, and the piece that each came from."""
    found = [(c, at) for at, piece in enumerate(pieces) if piece.isalnum() for c in piece.casefold()]
    return "".join(letter for letter, _ in found), [at for _, at in found]


def _highlighted(rendered: str, highlights: list[Highlight]) -> str:
    """Quotes are matched by their letters, as a judge quotes the Markdown and not what it becomes."""
    pieces = _PIECE.findall(rendered)
    letters, places = _letters(pieces)
    over: list[tuple[Highlight, ...]] = [()] * len(pieces)
    for highlight in dict.fromkeys(highlights):
        for form in (_render(highlight.quote), html.escape(highlight.quote)):
            wanted = _letters(_PIECE.findall(form))[0]
            if wanted and (start := letters.find(wanted)) >= 0:
                for at in range(places[start], places[start + len(wanted) - 1] + 1):
                    over[at] += (highlight,)
                break
    parts: list[str] = []
    current: tuple[Highlight, ...] = ()
    for at, piece in enumerate(pieces):
        between_blocks = piece == "\n" and pieces[at - 1].startswith("<")
        wanted_here = () if piece.startswith("<") or between_blocks else over[at]
        if wanted_here != current:
            parts += ["</mark>" * bool(current), _opening(wanted_here)]
            current = wanted_here
        parts.append(piece)
    return "".join(parts)


def _opening(highlights: tuple[Highlight, ...]) -> str:
    if not highlights:
        return ""
    kinds = {one.kind for one in highlights} - {"cited"}
    kind = kinds.pop() if len(kinds) == 1 else "cited"
    return f'<mark class="{html.escape(kind)}" title="{html.escape("; ".join(h.label for h in highlights))}">'
