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
_TAGS = """math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mroot mrow ms mspace msqrt
    mstyle msub msubsup msup mtable mtd mtext mtr munder munderover"""
_ATTRIBUTES = """accent accentunder columnalign display displaystyle fence form largeop linethickness mathvariant
    movablelimits notation scriptlevel separator stretchy width"""
_MATH_TAGS, _MATH_ATTRIBUTES = frozenset(_TAGS.split()), frozenset(_ATTRIBUTES.split())
# Our own output only, in which every "<" and ">" of the text is already escaped.
_PIECE = re.compile(r"<[^>]*>|&#?\w+;|.", re.DOTALL)
_INLINE_DISPLAY = re.compile(rf"\\\[(.{{1,{MAX_FORMULA}}}?)\\\]", re.DOTALL)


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
    rendered = _markdown().render(text) if len(text) <= MAX_MARKDOWN else ""
    # The parser drops what is nested too deeply, and nothing that was said may vanish.
    if not rendered or _too_deep(rendered):
        return f'<p class="plain">{html.escape(text)}</p>'
    return rendered.replace(' style="text-align:', ' class="align-')


def _too_deep(rendered: str) -> bool:
    depth = 0
    for closing in re.findall(r"<(/?)(?:blockquote|ul|ol|li)\b", rendered):
        depth += -1 if closing else 1
        if depth >= _markdown().options["maxNesting"] - 1:
            return True
    return False


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.texmath import texmath_plugin

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.disable(["link", "image", "autolink", "reference", "entity"])
    parser.use(texmath_plugin, delimiters="brackets")
    # These settings leave prices such as "$5 or $10" alone.
    parser.use(
        dollarmath_plugin, allow_labels=False, allow_space=False, allow_digits=False, double_inline=True
    )
    parser.inline.ruler.before("escape", "math_brackets", _display_within_a_line)
    for rule in ("math_inline", "math_inline_double", "math_block", "math_block_eqno"):
        parser.add_render_rule(rule, _render_formula)
    return parser


def _display_within_a_line(state: Any, silent: bool) -> bool:
    if not (found := _INLINE_DISPLAY.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.push("math_inline_double", "math", 0).content = found[1]
    state.pos = found.end()
    return True


def _render_formula(renderer: Any, tokens: Any, index: int, options: Any, env: Any) -> str:
    from latex2mathml.converter import convert_to_element

    token = tokens[index]
    source = token.content.strip() + (rf" \quad ({token.info})" if token.info else "")
    try:
        if len(source) <= MAX_FORMULA:
            display = "inline" if token.type == "math_inline" else "block"
            return _mathml(convert_to_element(source, display=display))
    except Exception:  # The converter has no common base for its errors.
        pass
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
