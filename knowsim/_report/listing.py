"""The list of conversations: its columns, filters, search and order."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypedDict

from knowsim._records import Episode
from knowsim._report.names import as_listed, circumstances_of, question_of, rating_of, short_names, subject_of
from knowsim._report.overview import ranked_by
from knowsim._report.snapshot import Snapshot
from knowsim._runner.pairs import Scale
from knowsim._runner.results import RunProtocol

PAGE_SIZE = 50
_MOST_CHOICES = 200
_MOST_COLUMNS = 6
_MOST_TERMS = 20
_AROUND_A_MATCH = 70
# A word, or several in quotes. page.js reads a search alike.
_TERM = re.compile(r'"([^"]+)"|([^\s"]+)')


class Row(NamedTuple):
    episode: Episode
    subject: str
    circumstances: list[str]
    facets: dict[str, str]
    # The first turn that has a word of the search, and the words around it.
    turn: int | None = None
    excerpt: str = ""


class Controls(TypedDict):
    columns: list[str]
    # Facet → value → its label.
    choices: dict[str, dict[str, str]]
    # The order when none is chosen, which puts the worst first.
    order: str


class Listing(Controls):
    rows: list[Row]
    matches: int
    total: int
    page_number: int
    pages: int
    query: dict[str, str]


def columns_of(heads: Sequence[Episode], protocol: RunProtocol) -> list[str]:
    """The metrics that describe one conversation."""
    layout = protocol.get("layout", {})
    # The others follow from CURATe's rating, and a cue's sensitivity is given again under its need's name.
    names = {"curate": ["pass_rate"], "cues": ["cue_sensitivity", "noticed"]}.get(protocol.get("suite", ""))
    names = names or layout.get("headline") or [n for some in layout.get("tables", {}).values() for n in some]
    return [n for n in names if any(as_listed(h).metrics.get(n) is not None for h in heads)][:_MOST_COLUMNS]


def controls_of(heads: Sequence[Episode], protocol: RunProtocol) -> Controls:
    first = ranked_by(protocol) or ""
    values: dict[str, set[str]] = defaultdict(set)
    for head in map(as_listed, heads):
        values["status"].add(head.status)
        for name, value in facets(head).items():
            values[name].add(value)
    offered = {name: sorted(filter(None, found)) for name, found in values.items()}
    return Controls(
        columns=columns_of(heads, protocol),
        choices={
            name: short_names(offered[name])
            for name in sorted(offered, key=lambda name: name != "assistant")
            if 1 < len(offered[name]) <= _MOST_CHOICES
        },
        order=f"{'high' if Scale.of(first, protocol).better == 'lower' else 'low'}.{first}",
    )


def facets(head: Episode) -> dict[str, str]:
    """What an episode can be filtered by. The prefix keeps a suite's factors apart from our own names."""
    status = "unscored" if head.status == "complete" and head.unscored else head.status
    ours = {"assistant": head.assistant, "status": status}
    if rating := rating_of(head):
        ours["rating"] = rating
    return ours | {f"by.{name}": value for name, value in head.factors.items()}


def row_of(episode: Episode, terms: Sequence[str] = ()) -> Row:
    episode = as_listed(episode)
    found = next(_excerpts(episode, terms), (None, "")) if terms else (None, "")
    head = episode.model_copy(update={"messages": [], "details": {}, "verdicts": []})
    return Row(head, subject_of(episode), circumstances_of(episode), facets(episode), *found)


def listing(snapshot: Snapshot, query: Mapping[str, str]) -> Listing:
    heads = snapshot.heads()
    controls = controls_of(heads, snapshot.protocol())
    wanted = {
        name: value
        for name, value in query.items()
        if value and (name in ("assistant", "status", "rating") or name.startswith("by."))
    }
    rows = [head for head in map(as_listed, heads) if _fits(head, wanted)]
    words = query.get("q", "").strip()
    if terms := [(phrase or word).casefold() for phrase, word in _TERM.findall(words)[:_MOST_TERMS]]:
        found = {one.id for one in snapshot.with_text(rows) if _has_all(one, terms)}
        rows = [head for head in rows if head.id in found]
    order = query.get("order") or controls["order"]
    direction, _, metric = order.partition(".")

    def place(head: Episode) -> tuple[bool, float]:
        """Episodes with no value come last in both directions."""
        value = head.metrics.get(metric)
        return (True, 0) if value is None else (False, -value if direction == "high" else value)

    rows.sort(key=place)
    pages = max(1, -(-len(rows) // PAGE_SIZE))
    asked = query.get("page", "")
    number = min(pages, max(1, int(asked))) if asked.isdecimal() and len(asked) < 10 else 1
    for name, value in wanted.items():
        controls["choices"].setdefault(name, {}).setdefault(value, value)
    return {
        **controls,
        "rows": [row_of(one, terms) for one in snapshot.whole(rows[(number - 1) * PAGE_SIZE :][:PAGE_SIZE])],
        "matches": len(rows),
        "total": len(heads),
        "page_number": number,
        "pages": pages,
        "query": {**wanted, "q": words, "order": order},
    }


def _fits(head: Episode, wanted: Mapping[str, str]) -> bool:
    """An episode that lacks a score is complete too, as in every count."""
    own = facets(head)
    return wanted.items() <= own.items() or wanted.items() <= (own | {"status": head.status}).items()


def searched_names(episode: Episode) -> str:
    """What a search covers, apart from what was said."""
    names = episode.id, episode.case, episode.assistant, episode.error or "", *episode.factors.values()
    return "\n".join((*names, question_of(episode)))


def _said(episode: Episode) -> Iterator[tuple[int, str]]:
    """Each message and its turn."""
    turn = 1
    for message in episode.messages:
        yield turn, message["content"]
        turn += message["role"] == "assistant"
    for aside in episode.details.get("asides", ()):
        yield from ((aside["after"], aside[role]) for role in ("user", "assistant"))


def _has_all(episode: Episode, terms: Sequence[str]) -> bool:
    text = "\n".join((searched_names(episode), *(said for _, said in _said(episode)))).casefold()
    return all(term in text for term in terms)


def _excerpts(episode: Episode, terms: Sequence[str]) -> Iterator[tuple[int | None, str]]:
    """Messages with more of the terms come first."""
    pattern = re.compile("|".join(map(re.escape, terms)), re.IGNORECASE)
    texts = [*_said(episode), (None, episode.error or "")]
    for turn, text in sorted(texts, key=lambda one: -sum(term in one[1].casefold() for term in terms)):
        if found := pattern.search(text):
            start, end = max(0, found.start() - _AROUND_A_MATCH), found.end() + _AROUND_A_MATCH
            yield turn, "…" * bool(start) + text[start:end].replace("**", "") + "…" * (end < len(text))
