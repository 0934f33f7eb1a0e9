"""The report: one page that needs no server and no network."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict

from knowsim._records import Episode
from knowsim._report.conversation import conversation
from knowsim._report.judging import all_scales
from knowsim._report.links import report_link
from knowsim._report.listing import Row, controls_of, row_of, searched_names
from knowsim._report.overview import details, headline, worst_first
from knowsim._report.pages import CHARTS, page, render
from knowsim._report.snapshot import Snapshot
from knowsim._runner import Run
from knowsim._runner.results import RunProtocol
from knowsim._util.errors import InputError
from knowsim._util.files import write_text
from knowsim._util.files.text import FilePath
from knowsim._util.hashing import digest

MAX_BYTES = 14_000_000
MOST_CONVERSATIONS = 1000
_WORST_FIRST, _FAILED_FIRST = 60, 20
_MOST_MISFITS = 20


class Kept(NamedTuple):
    row: Row
    names: str
    html: str


class Written(TypedDict):
    path: str
    bytes: int
    conversations: int
    left_out: int


def write_report(run: FilePath | Run, path: FilePath) -> Path:
    """Write a run's report as one HTML file of under 15 MB. The page says which conversations it left out."""
    build_report(run, path)
    return Path(path).expanduser()


def build_report(run: FilePath | Run, path: FilePath) -> Written:
    snapshot = Snapshot((run if isinstance(run, Run) else Run(Path(run))).folder)
    target = Path(path).expanduser()
    if target.resolve().parent == snapshot.folder.resolve() and target.name.startswith("run.sqlite"):
        raise InputError(f"{path}: this file holds the run. Give the report another name.")
    heads, protocol = snapshot.heads(), snapshot.protocol()
    top, rest, controls = headline(snapshot), details(snapshot), controls_of(heads, protocol)

    def whole_page(kept: dict[str, Kept]) -> str:
        def link(episode_id: str, turn: int | None = None, beside: str = "") -> str | None:
            is_kept = episode_id in kept and (not beside or beside in kept)
            return report_link(episode_id, turn, beside) if is_kept else None

        by_case = defaultdict(list)
        for one in kept.values():
            by_case[one.row.episode.case].append(one.row.episode)
        return page(
            "report.html",
            scripts=(*CHARTS, "report.js"),
            live=False,
            indicative=protocol.get("indicative"),
            link=link,
            top=top,
            rest=rest,
            controls=controls,
            kept=list(kept.values()),
            by_case=by_case,
            total=len(heads),
        )

    cited = {name for gap in top["gaps"] for name in gap.example or ()}
    cited |= {one["episode"] for found in rest["diagnosis"]["failures"] for one in found["examples"]}
    cited |= {str(row["episode"]) for found in top["findings"] for row in found.rows if "episode" in row}
    ordered = _most_telling_first(heads, protocol, cited)
    kept = _conversations(snapshot, ordered, controls["columns"], MAX_BYTES - _size(whole_page({})))
    # Each conversation also adds a row to the list, which the first estimate leaves out.
    while (excess := _size(text := whole_page(kept)) - MAX_BYTES) > 0 and kept:
        while excess > 0 and kept:
            excess -= _size(kept.popitem()[1].html)
    write_text(path, str(text))
    return {
        "path": str(path),
        "bytes": _size(text),
        "conversations": len(kept),
        "left_out": len(heads) - len(kept),
    }


def _size(text: str) -> int:
    return len(text.encode("utf-8"))


def _most_telling_first(
    heads: Sequence[Episode], protocol: RunProtocol, cited: Collection[str]
) -> list[Episode]:
    """The worst, those that the results cite, some failures, and then whole cases: theirs, and a sample."""
    shuffled = sorted(heads, key=lambda head: digest(head.case or head.id))
    failed = [head for head in shuffled if head.status == "failed"]
    first = [
        *worst_first(heads, protocol)[:_WORST_FIRST],
        *(head for head in shuffled if head.id in cited),
        *failed[:_FAILED_FIRST],
    ]
    places = {head.case: place for place, head in enumerate(first)}
    shuffled.sort(key=lambda head: places.get(head.case, len(first)))
    return list({head.id: head for head in (*first, *shuffled)}.values())


def _conversations(
    snapshot: Snapshot, ordered: Sequence[Episode], metrics: Sequence[str], room: int
) -> dict[str, Kept]:
    kept: dict[str, Kept] = {}
    misfits = 0
    with snapshot.store() as store:
        known = all_scales(snapshot, snapshot.scores())
        for head in ordered:
            episode = store.episode(head.id) or head
            text = render("embedded.html", view=conversation(episode, known, metrics))
            if _size(text) <= room:
                kept[head.id] = Kept(row_of(episode), searched_names(episode), text)
                room -= _size(text)
            else:
                misfits += 1
            if misfits == _MOST_MISFITS or len(kept) == MOST_CONVERSATIONS:
                break
    return kept
