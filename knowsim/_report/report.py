"""The report: one page that needs no server and no network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from knowsim._records import Episode
from knowsim._report.conversation import conversation
from knowsim._report.judging import all_scales
from knowsim._report.listing import choices, columns_of
from knowsim._report.overview import details, headline, worst_first
from knowsim._report.pages import CHARTS, page, render
from knowsim._report.snapshot import Snapshot
from knowsim._runner import Run
from knowsim._util.errors import InputError
from knowsim._util.files import write_text
from knowsim._util.files.text import FilePath
from knowsim._util.hashing import digest

MAX_BYTES = 14_000_000
MOST_CONVERSATIONS = 1000
_WORST_FIRST, _FAILED_FIRST = 60, 20
_MOST_MISFITS = 20


def write_report(run: FilePath | Run, path: FilePath) -> Path:
    """Write a run's report as one HTML file of under 15 MB. The page says which conversations it left out."""
    build_report(run, path)
    return Path(path).expanduser()


def build_report(run: FilePath | Run, path: FilePath) -> dict[str, Any]:
    snapshot = Snapshot((run if isinstance(run, Run) else Run(Path(run))).folder)
    target = Path(path).expanduser()
    if target.resolve().parent == snapshot.folder.resolve() and target.name.startswith("run.sqlite"):
        raise InputError(f"{path}: this file holds the run. Give the report another name.")
    heads, protocol = snapshot.heads(), snapshot.protocol()
    context: dict[str, Any] = {
        "top": headline(snapshot),
        "rest": details(snapshot),
        "columns": columns_of(protocol),
    }

    context["indicative"] = protocol.get("indicative")

    def whole_page(kept: dict[str, str]) -> str:
        rows = [head for head in ordered if head.id in kept]
        anchors = {head.id: f"#c-{digest(head.id)}" for head in rows}
        listing = {"rows": rows, "choices": choices(rows), "total": len(heads), "conversations": kept}
        return page(
            "report.html", scripts=(*CHARTS, "report.js"), live=False, link=anchors.get, **context, **listing
        )

    ordered = _most_telling_first(heads, context["top"]["ranked_by"])
    kept = _conversations(snapshot, ordered, MAX_BYTES - _size(whole_page({})))
    # Each conversation also adds a row to the list, which the first estimate leaves out.
    while (excess := _size(text := whole_page(kept)) - MAX_BYTES) > 0 and kept:
        while excess > 0 and kept:
            excess -= _size(kept.popitem()[1])
    write_text(path, str(text))
    return {
        "path": str(path),
        "bytes": _size(text),
        "conversations": len(kept),
        "left_out": len(heads) - len(kept),
    }


def _size(text: str) -> int:
    return len(text.encode("utf-8"))


def _most_telling_first(heads: Sequence[Episode], metric: str | None) -> list[Episode]:
    """The worst, some failures, then a sample in which every assistant's reply to a case comes together."""
    shuffled = sorted(heads, key=lambda head: digest(head.case or head.id))
    failed = [head for head in shuffled if head.status == "failed"]
    first = [*worst_first(heads, metric)[:_WORST_FIRST], *failed[:_FAILED_FIRST]]
    return list({head.id: head for head in (*first, *shuffled)}.values())


def _conversations(snapshot: Snapshot, ordered: Sequence[Episode], room: int) -> dict[str, str]:
    kept: dict[str, str] = {}
    misfits = 0
    with snapshot.store() as store:
        known = all_scales(store, snapshot.scores())
        for head in ordered:
            text = render("embedded.html", view=conversation(store.episode(head.id) or head, known))
            if _size(text) <= room:
                kept[head.id], room = text, room - _size(text)
            else:
                misfits += 1
            if misfits == _MOST_MISFITS or len(kept) == MOST_CONVERSATIONS:
                break
    return kept
