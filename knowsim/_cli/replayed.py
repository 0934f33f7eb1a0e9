"""What `knowsim replay` prints."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean

from knowsim._cli.brief import Titled, print_brief
from knowsim._cli.output import quoted
from knowsim._grading.judging.sources import is_run
from knowsim._records import Episode, Store
from knowsim._runner.standing import standing_of
from knowsim._suites.replay import Replayed

_SHOWN = (
    "delivery_calibration",
    "knowledge_gain",
    "gain_steps",
    "published_calibration",
    "targeting",
    "cognitive_overload",
)
_BRIEF = ("id", "stop_turn", "delivery_calibration", "published_calibration", "knowledge_gain")


def print_replayed(results: Iterable[Replayed], source: Path, *, verbose: bool) -> None:
    rows, metrics = [], {}
    for one in results:
        scores = metrics[one["id"]] = {name: one["metrics"][name] for name in _SHOWN}
        ending = {"turns": len(one["states"]), "stop_turn": one["stop_turn"], "stop": one["stop_reason"]}
        rows.append({"id": one["id"], **ending, **scores})
    verdict, title = [f"Replayed {len(rows)} conversations."], "Replayed, over all recorded turns"
    tables: list[Titled] = [(title, rows)] * verbose
    if is_run(source):
        ranking, means = _by_assistant(source, metrics)
        verdict.append(ranking)
        tables.insert(0, means)
    elif not verbose:
        tables = [(title, [{name: row[name] for name in _BRIEF} for row in rows])]
    print_brief(
        warnings=[],
        verdict=verdict,
        tables=tables,
        closing=[
            "--verbose lists every conversation and metric." * (not verbose),
            f"Next, try another rule: knowsim replay {quoted(source)} --rule bkt",
        ],
        verbose=verbose,
    )


def _by_assistant(folder: Path, metrics: dict[str, dict[str, float]]) -> tuple[str, Titled]:
    """The run's verdict under the replayed scores, and a table of their means."""
    with Store(folder) as store:
        protocol = store.get("protocol", "run", {})
        heads = [
            one.model_copy(update={"metrics": metrics.get(one.id, {})}) for one in store.episodes(full=False)
        ]
    standing = standing_of(heads, protocol | {"layout": protocol.get("layout", {}) | {"headline": _SHOWN}})
    replayed: dict[str, list[Episode]] = defaultdict(list)
    for one in (one for one in heads if one.metrics):
        replayed[one.assistant].append(one)
    means = [
        {"": name}
        | {
            who: f"{fmean(metrics[one.id][name] for one in some):.2f}"
            for who, some in sorted(replayed.items())
        }
        for name in _SHOWN
    ]
    return standing["text"] if standing else "", ("Means, over all recorded turns", means)
