"""What a reader must know before trusting a comparison."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from knowsim._grading.drift import STATE_METRICS, drift_warnings
from knowsim._judges.rubrics import Rubric
from knowsim._records import Store
from knowsim._report.compare.pairs import Entrant, Pair, paired
from knowsim._report.compare.sides import Side
from knowsim._runner.summary import INDICATIVE
from knowsim._util.stats.intervals import MIN_CLUSTERS


def cautions(runs: Sequence[Side], pairs: Sequence[Pair], rows: Sequence[Mapping[str, Any]]) -> list[str]:
    found = [warning for run in runs for warning in _about_run(run)]
    for row in rows:
        for why in ("failed", "unscored"):
            if count := row["left_out"][why]:
                found.append(
                    f"{row['a']} against {row['b']}: {count} cases are left out as {why}. "
                    "If those are the hard ones, the difference is biased."
                )
    if any(row["n"] and row["clusters"] < MIN_CLUSTERS for row in rows):
        found.append(f"A test needs shared cases from at least {MIN_CLUSTERS} topics or other clusters.")
    rubrics = [run.rubric for run in runs]
    for a, b in pairs:
        if rubrics[a.run].hash == rubrics[b.run].hash:
            # Across runs there is an earlier and a later one. Within a run, either may be the flatterer.
            for before, after in [(b, a), (a, b)][: 1 + (a.run == b.run)]:
                found += _drift(before, after, rubrics[a.run])
    return list(dict.fromkeys(found))


def _about_run(run: Side) -> Iterator[str]:
    protocol = run.protocol
    with Store(run.folder) as store:
        if stopped := store.get("status", "run", {}).get("stopped"):
            yield f"{run.folder} is not finished. {stopped}"
        if not run.judge and (later := store.documents("judge").values()):
            listed = ", ".join(f"{one['name']} under {one['rubric_hash']}" for one in later)
            yield (
                f"These are the scores that {run.folder} was made with. It was judged again by {listed}: "
                "choose that with --rubric or --judged-by."
            )
    if "search" in protocol.get("settings", {}):
        yield f"{run.folder} is a search, whose cases were picked because its assistant did badly on them."
    if protocol.get("indicative"):
        yield INDICATIVE


def _drift(before: Entrant, after: Entrant, rubric: Rubric) -> list[str]:
    names = (*STATE_METRICS, *(criterion.id for criterion in rubric.criteria))
    shared = {name: values for name in names if (values := paired(before, after, name)).a}
    old = {"metrics": {name: fmean(values.a) for name, values in shared.items()}}
    new = {"metrics": {name: fmean(values.b) for name, values in shared.items()}}
    return [f"From {before.label} to {after.label}: {one}" for one in drift_warnings(old, new, rubric=rubric)]
