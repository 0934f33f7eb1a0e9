"""What each run brings to a comparison: the scores that it was made with, or those of one judging."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from knowsim._grading.drift import STATE_METRICS
from knowsim._grading.judging.scoring import outcome_of
from knowsim._grading.judging.sources import usual_rubric
from knowsim._grading.scores import Scored, Verdicts, chosen_rubric
from knowsim._judges.rubrics import Rubric, load_rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Episode
from knowsim._runner import Run
from knowsim._runner.scored_store import ScoredStore
from knowsim._suites.curate.evaluator import is_rating
from knowsim._suites.curate.results import rerated


@dataclass(frozen=True)
class Side:
    folder: Path
    protocol: dict[str, Any]
    episodes: list[Episode]
    rubric: Rubric
    # Why the run is not finished.
    stopped: str | None
    # Set when a judging was chosen.
    judge: str | None = None


def side_of(run: Run, rubric: RubricSource | None = None, judged_by: str | None = None) -> Side:
    protocol = run.protocol
    with ScoredStore(run.folder) as store:
        heads = list(store.episodes(full=False))
        status = store.get("status", "run", {})
        stopped = status.get("stopped")
        if not stopped and (pending := status.get("planned", 0) - len(heads)) > 0:
            stopped = f"{pending} episodes have not been run."
        if rubric is None and judged_by is None:
            return Side(run.folder, protocol, heads, load_rubric(usual_rubric(store)), stopped)
        scored = Scored.read(store)
        chosen = chosen_rubric(scored, rubric, judged_by)
        judge, verdicts = scored.under(chosen, judged_by)
        for key, later in store.documents("judge").items():
            if (later["name"], later["rubric_hash"]) == (judge, chosen.hash):
                protocol["settings"] |= store.get("protocol", key)["settings"]
    layout = protocol.setdefault("layout", {})
    ranges = {one.id: one.scale for one in chosen.criteria}
    layout |= {"tables": {"Judge": list(ranges)}, "bounds": layout.get("bounds", {}) | ranges}
    rates = layout.get("headline", ())
    layout["headline"] = list(ranges)
    episodes = list(_rescored(heads, verdicts))
    if protocol.get("suite") == "curate" and is_rating(chosen):
        episodes = [rerated(one) if one.status == "complete" else one for one in episodes]
        layout["headline"] = rates
    return Side(run.folder, protocol, episodes, chosen, stopped, judge)


def _rescored(heads: list[Episode], verdicts: Verdicts) -> Iterator[Episode]:
    """No score of the run's own judge is left. The state metrics stay, for the warning about drift."""
    for head in heads:
        verdict = verdicts.get(head.id)
        outcome = outcome_of(verdict) if verdict else {"metrics": {}, "unscored": {"judge": "Not judged."}}
        state = {name: head.metrics[name] for name in STATE_METRICS if name in head.metrics}
        yield head.model_copy(update=outcome | {"metrics": state | outcome["metrics"]})
