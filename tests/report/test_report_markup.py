import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowsim._report.markup import MAX_MARKDOWN, Highlight, message_html


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(str(text))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


def marked(text, *quotes):
    shown = message_html(text, [Highlight(quote, "cited", "why") for quote in quotes])
    assert Parsed(shown).text == Parsed(message_html(text)).text
    return re.findall(r"<mark[^>]*>(.*?)</mark>", shown)


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        "![a](/a.png) [b](/b) <mailto:c@d>",
        "[a]: /b",
        "{{ 7 * 7 }} {% if %} &amp;",
        "It costs $5 and then $10, or $3/$4.",
        "שלום עולם",
    ],
)
def test_text_stays_text(text):
    shown = Parsed(message_html(text))
    assert (shown.tags, shown.text.strip()) == ({"p"}, text)


@pytest.mark.parametrize(
    ("text", "display"),
    [
        (r"So $\frac{a}{b}$ holds", "inline"),
        (r"So \(\frac{a}{b}\) holds", "inline"),
        (r"So \[\frac{a}{b}\] holds", "block"),
        (r"So $$\frac{a}{b}$$ holds", "block"),
        ("So\n\n$$\n\\frac{a}{b}\n$$\n\nholds", "block"),
        ("So\n\n\\[\nx\n=\n\\frac{a}{b}\n\\]\n\nholds", "block"),
        ("So:\n\\[ \\frac{a}{b} \\]\nholds", "block"),
        ("So\n\n\\[ \\frac{a}{b} \\] holds", "block"),
        ("So\n\n$$\\frac{a}{b}$$ holds\n\n$$c$$", "block"),
    ],
)
def test_maths_becomes_mathml_and_keeps_the_words_around_it(text, display):
    shown = message_html(text)
    assert f'<math display="{display}">' in shown and "<mfrac>" in shown
    assert re.search(r"So.*<mfrac>.*holds", shown, re.DOTALL)


def test_maths_carries_no_markup_link_or_style():
    shown = Parsed(message_html(r"$\text{<img src=x>} \href{/x}{y} \style{color:red}{z} a<b$"))
    assert "math" in shown.tags and "img" not in shown.tags
    assert not shown.attributes & {"href", "style", "src"}
    assert "<img" in shown.text


def test_a_formula_that_cannot_be_read_is_shown_as_written():
    assert "<code>x^&lt;^^</code>" in message_html("$x^<^^$")


def test_nothing_vanishes_from_a_very_deep_or_very_long_message():
    assert "the end" in message_html("> " * 200 + "the end")
    assert "the end" in message_html("- " * 200 + "the end")
    assert "the end" in message_html("|a|\n|-|\n|b|the end|")
    assert "**the end**" in message_html("a" * MAX_MARKDOWN + "**the end**")


def test_a_quote_is_highlighted_across_emphasis_case_and_paragraphs():
    assert marked("The **axis** tilts. It stays.", "the axis TILTS") == ["The ", "axis", " tilts"]
    assert marked("One & two.\n\nThree.", "two.\n\nThree") == ["two.", "Three"]
    assert marked("Straße und Weg", "STRASSE") == ["Straße"]
    assert marked("The axis tilts.", "The Sun moves", "...") == []


_PARTS = [
    "<",
    ">",
    "&",
    '"',
    "$",
    "$$",
    "\\(",
    "\\)",
    "\\[",
    "\\]",
    "\\text{",
    "}",
    "*",
    "`",
    "```",
    "\n",
    "|-|",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*_PARTS, "<script>", "<a href=x>", "![x](y)", "x", " "]), max_size=14))
def test_no_message_or_quote_makes_an_active_element(parts):
    text = "".join(parts)
    shown = Parsed(message_html(text, [Highlight(text, "cited", text)]))
    assert not shown.tags & {"script", "a", "img"}
    assert not shown.attributes & {"href", "src", "style"}
