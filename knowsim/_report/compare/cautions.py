"""What a reader must know before trusting a comparison."""

from collections.abc import Iterator, Sequence
from statistics import fmean

from knowsim._grading.drift import STATE_METRICS, drift_warnings
from knowsim._judges.rubrics import Rubric
from knowsim._records import Store
from knowsim._report.compare.sides import Side
from knowsim._runner.pairs import Entrant, Pair, Row, paired
from knowsim._runner.standing import Reversal
from knowsim._runner.summary import INDICATIVE
from knowsim._util.stats.intervals import MIN_CLUSTERS


def cautions(runs: Sequence[Side], pairs: Sequence[Pair], rows: Sequence[Row]) -> list[str]:
    found = [warning for run in runs for warning in _about_run(run)]
    for row in rows:
        for why in ("failed", "unscored"):
            if count := row["left_out"][why]:
                found.append(
                    f"{row['a']} against {row['b']}: {count} cases are left out as {why}. "
                    "If those are the hard ones, the difference is biased."
                )
    for row in rows:
        if row["missing_could_overturn"]:
            found.append(
                f"{row['a']} against {row['b']}: the shared cases differ, but the missing ones could "
                "overturn that, so it is not settled."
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


def reversal_warnings(reversals: Sequence[Reversal], *, pooled: bool) -> list[str]:
    """One for each pair and factor, on the first metric whose leader changes."""
    alike: dict[tuple[str, str, str], list[Reversal]] = {}
    for one in reversals:
        alike.setdefault((one["a"], one["b"], one["factor"]), []).append(one)
    return [
        first["text"]
        + f" It changes for {', '.join(one['metric'] for one in rest)} too." * bool(rest)
        + f" The pooled figures hide that: see --by {first['factor']}." * pooled
        for first, *rest in alike.values()
    ]


def _about_run(run: Side) -> Iterator[str]:
    protocol = run.protocol
    if run.stopped:
        yield f"{run.folder} is not finished. {run.stopped}"
    with Store(run.folder) as store:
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
