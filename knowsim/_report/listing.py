"""The list of conversations: its columns, filters, search and order."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from knowsim._records import Episode
from knowsim._report.snapshot import Snapshot

PAGE_SIZE = 50
_MOST_CHOICES = 200
_MOST_COLUMNS = 5


def columns_of(protocol: Mapping[str, Any]) -> list[str]:
    return list(protocol.get("layout", {}).get("headline", ()))[:_MOST_COLUMNS]


def facets(head: Episode) -> dict[str, str]:
    """What an episode can be filtered by. The prefix keeps a suite's factors apart from our own names."""
    status = "unscored" if head.status == "complete" and head.unscored else head.status
    return {"assistant": head.assistant, "status": status} | {f"by.{k}": v for k, v in head.factors.items()}


def choices(heads: Sequence[Episode]) -> dict[str, list[str]]:
    values = defaultdict(set)
    for head in heads:
        for name, value in facets(head).items():
            values[name].add(value)
    return {name: sorted(found) for name, found in values.items() if 1 < len(found) <= _MOST_CHOICES}


def listing(snapshot: Snapshot, query: Mapping[str, str]) -> dict[str, Any]:
    heads, columns = snapshot.heads(), columns_of(snapshot.protocol())
    wanted = {k: v for k, v in query.items() if v and (k in ("assistant", "status") or k.startswith("by."))}
    rows = [head for head in heads if wanted.items() <= facets(head).items()]
    if words := query.get("q", "").strip():
        named = {h.id for h in rows if words.casefold() in f"{h.id} {h.case} {h.error or ''}".casefold()}
        found = named | snapshot.saying(words, {head.id for head in rows} - named)
        rows = [head for head in rows if head.id in found]
    order = query.get("order") or f"low.{next(iter(columns), '')}"
    direction, _, metric = order.partition(".")

    def place(head: Episode) -> tuple[bool, float]:
        """Episodes with no value come last in both directions."""
        value = head.metrics.get(metric)
        return (True, 0) if value is None else (False, -value if direction == "high" else value)

    rows.sort(key=place)
    pages = max(1, -(-len(rows) // PAGE_SIZE))
    asked = query.get("page", "")
    number = min(pages, max(1, int(asked))) if asked.isdecimal() and len(asked) < 10 else 1
    offered = choices(heads)
    return {
        "rows": rows[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
        "matches": len(rows),
        "total": len(heads),
        "page_number": number,
        "pages": pages,
        "columns": columns,
        "choices": offered | {k: [v] for k, v in wanted.items() if v not in offered.get(k, ())},
        "query": {**wanted, "q": words, "order": order},
    }
