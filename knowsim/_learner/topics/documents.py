"""Markdown, text, HTML and PDF files as blocks of text."""

import io
import logging
import re
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from knowsim._util.errors import InputError
from knowsim._util.files.text import MEGABYTE, decode, read_bytes

if TYPE_CHECKING:
    from bs4 import Tag

_MOST_TEXT, _MOST_PDF, _MOST_PAGES = 5 * MEGABYTE, 100 * MEGABYTE, 2000
# YAML or TOML. Its first line tells it from text between two rules.
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n(?=(?:[ \t]*(?:#.*)?\n)*[ \t]*(?:[\w\"' .-]{1,60}[:=]|[\[{]|\1))"
    r"(?:.*\n)*?(?:\1|\.\.\.)[ \t]*(?:\n|\Z)"
)
_COMMENT = re.compile(r"<!--.{0,5000}?-->", re.DOTALL)
_UNDERLINE = re.compile(r"\s*([=~^*#-])\1{2,}\s*")
_ENDS = tuple(".!?:;,。！？")
_HEADINGS = {f"h{level}" for level in range(1, 7)}
_BLOCKS = {*_HEADINGS, "p", "li", "pre", "tr", "dt", "dd", "div", "section", "blockquote", "summary"}
_FURNITURE = (
    "title, script, style, noscript, template, svg, nav, footer, select, .headerlink, [hidden], "
    "[role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog], "
    "body > header, body > aside"
)
_log = logging.getLogger("knowsim")


class Block(NamedTuple):
    """A heading, paragraph, list item, table row or piece of code."""

    # As the file has it, so that a quote can be found there.
    text: str
    # With no markup. Empty for code, and for a block that is only links.
    prose: str
    is_heading: bool = False
    links: tuple[str, ...] = ()


def read_blocks(path: Path) -> list[Block]:
    return list(READERS[path.suffix.lower()](path))


def has_front_matter(text: str) -> bool:
    return bool(_FRONT_MATTER.match(text))


def _body(path: Path) -> str:
    text = decode(read_bytes(path, _MOST_TEXT), path)
    return text[found.end() :] if (found := _FRONT_MATTER.match(text)) else text


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _prose(text: str, linked: str) -> str:
    return "" if len(_one_line(linked)) > 0.7 * len(_one_line(text)) else _one_line(text)


def _markdown(path: Path) -> Iterator[Block]:
    from markdown_it import MarkdownIt

    text = _COMMENT.sub("", _body(path))
    lines, opened, in_row = text.split("\n"), "", False
    for token in MarkdownIt().enable("table").parse(text):
        written = "\n".join(lines[slice(*token.map)]).strip() if token.map else ""
        if token.type in ("tr_open", "tr_close"):
            if in_row := token.type == "tr_open":
                yield Block(written, _one_line(written.strip("|")))
        elif token.type == "html_block":
            yield from _html_blocks(token.content)
        elif token.type in ("fence", "code_block"):
            yield Block(written, "")
        elif token.type == "inline" and not in_row:
            words, linked, links, in_link = "", "", [], False
            for child in token.children or ():
                if child.type in ("link_open", "link_close") and (in_link := child.type == "link_open"):
                    links.append(str(child.attrGet("href")))
                piece = child.content if child.type in ("text", "code_inline") else ""
                words += " " if child.type.endswith("break") else piece
                linked += piece * in_link
            is_heading = opened == "heading_open"
            yield Block(written, _prose(words, "" if is_heading else linked), is_heading, tuple(links))
        opened = token.type


def _html(path: Path) -> Iterator[Block]:
    from bs4.dammit import EncodingDetector

    data = read_bytes(path, _MOST_TEXT)
    try:
        text = decode(data.decode("utf-8").encode(), path)
    except UnicodeDecodeError:
        try:
            text = data.decode(EncodingDetector.find_declared_encoding(data, is_html=True) or "utf-8")
        except (UnicodeDecodeError, LookupError):
            text = decode(data, path)
    return _html_blocks(text[found.end() :] if (found := _FRONT_MATTER.match(text)) else text)


def _html_blocks(markup: str) -> Iterator[Block]:
    from bs4 import BeautifulSoup

    # The opening tag keeps the library from warning of text that looks like a file name or XML.
    page = BeautifulSoup(f"<html>{markup}", "html.parser")
    for tag in page.select(_FURNITURE):
        tag.extract()
    articles = page.select("article")
    root = page.select_one("main, [role=main]") or (articles[0] if len(articles) == 1 else page)
    for _, group in groupby(_pieces(root), key=lambda piece: id(piece[0])):
        pieces = list(group)
        name, text = pieces[0][0].name, "".join(words for _, words, _ in pieces)
        linked = "".join(words for _, words, link in pieces if link and name not in _HEADINGS)
        links = tuple(dict.fromkeys(link for _, _, link in pieces if link))
        if name == "pre" and text.strip():
            yield Block(text.replace("\r\n", "\n").strip(), "")
        elif text := _one_line(text).strip("| "):
            yield Block(text, _prose(text, linked), name in _HEADINGS, links)


def _pieces(root: "Tag") -> Iterator[tuple["Tag", str, str]]:
    """Each run of text, with the block and the link that it lies in."""
    from bs4 import NavigableString, Tag

    inside = {id(root): (root, "")}
    for node in root.descendants:
        block, link = inside[id(node.parent)]
        if isinstance(node, Tag):
            starts = node.name in _BLOCKS and block.name != "pre"
            inside[id(node)] = (node if starts else block, str(node.get("href") or link))
            if node.name in ("br", "td", "th"):
                yield block, "\n" if node.name == "br" else " | ", ""
        elif type(node) is NavigableString:
            yield block, str(node), link


def _paragraphs(text: str) -> Iterator[Block]:
    """A heading is a short line between sentences that does not end as one. Two in a row are a list."""
    lines = [line.strip() for line in text.split("\n") if not _UNDERLINE.fullmatch(line)]
    short = min(70, 0.7 * max(map(len, lines), default=0))
    held: list[str] = []

    def is_label(line: str) -> bool:
        return 0 < len(line) < short and line[0].isalnum() and not line.endswith(_ENDS)

    for line, following in pairwise([*lines, "", ""]):
        is_heading = (
            is_label(line.rstrip("?？"))
            and (not held or held[-1].endswith(tuple(".!?。！？")))
            and not (is_label(following) or following[:1].islower())
        )
        if held and (is_heading or not line):
            yield Block("\n".join(held), _one_line(" ".join(held)))
            held = []
        if is_heading:
            yield Block(line, _one_line(line), True)
        elif line:
            held.append(line)


def _pdf(path: Path) -> Iterator[Block]:
    import pypdf

    data = read_bytes(path, _MOST_PDF)
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # It logs each flaw that it steps over.
    try:
        reader = pypdf.PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise InputError(f"{path}: this PDF is encrypted. Save a copy with no password.")
        if len(reader.pages) > _MOST_PAGES:
            raise InputError(f"{path}: longer than the limit of {_MOST_PAGES:,} pages. Split it.")
        pages = [page.extract_text().replace("\0", "").strip() for page in reader.pages]
    except InputError:
        raise
    except pypdf.errors.DependencyError:
        raise InputError(
            f"{path}: this PDF is encrypted. Save a copy with no protection; "
            "if it opens with no password, `pip install cryptography` also helps."
        ) from None
    except Exception:  # A damaged file raises errors of any kind.
        raise InputError(f"{path}: this PDF is damaged, or is not a PDF. Export it again.") from None
    if not any(pages):
        raise InputError(f"{path}: this PDF holds no text, so it may be a scan. Run OCR on it first.")
    if blank := pages.count(""):
        _log.warning("%s: %d of %d pages hold no text. If they are scans, run OCR.", path, blank, len(pages))
    return _paragraphs("\n".join(pages).encode(errors="replace").decode())


READERS: dict[str, Callable[[Path], Iterator[Block]]] = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), _markdown),
    **dict.fromkeys((".txt", ".text", ".rst"), lambda path: _paragraphs(_body(path))),
    **dict.fromkeys((".html", ".htm", ".xhtml"), _html),
    ".pdf": _pdf,
}
