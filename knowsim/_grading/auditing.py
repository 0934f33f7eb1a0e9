"""Does a judge's verdict change with order, length or polish when the substance does not?"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

from knowsim._grading.audit_suite import AuditSuite
from knowsim._grading.biases import TESTS, any_bias, findings
from knowsim._grading.judging.sources import import_logs, is_run, refuse_naming, usual_rubric
from knowsim._grading.versions import Stamp, stamp
from knowsim._judges import Judge, Member
from knowsim._judges.building import build_kind
from knowsim._judges.material import applicable, material_of
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._judges.panel import Panel
from knowsim._judges.rubrics.families import family_warnings
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import SingleJudge
from knowsim._records import Episode, Store
from knowsim._runner import Run, run_suite
from knowsim._runner.settings.jobs import AuditSettings
from knowsim._runner.settings.keywords import AuditKeywords
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files.reading import Reading, input_findings
from knowsim._util.files.text import FilePath
from knowsim._util.hashing import derive_seed
from knowsim._util.sync import run_sync


class Audit(TypedDict, total=False):
    judge: str
    rubric: Stamp
    tests: Sequence[Mapping[str, Any]]
    biased: bool | None
    notes: list[str]
    warnings: list[str]
    # How a file of transcripts was read.
    inputs: Sequence[Mapping[str, object]]
    problem: str | None
    calls: int
    cost: float | None
    folder: str


async def aaudit(
    source: FilePath | Run,
    judge: Any = None,
    *,
    config: FilePath | None = None,
    **settings: Unpack[AuditKeywords],
) -> Audit:
    """The async form of `audit`."""
    return await run_audit(source, AuditSettings.read(config, {**settings, "judge": judge}))


def audit(
    source: FilePath | Run,
    judge: Any = None,
    *,
    config: FilePath | None = None,
    **settings: Unpack[AuditKeywords],
) -> Audit:
    """Audit a judge for order, length and polish bias, on a run or a file of transcripts.

    The judge defaults to local. The same `out` resumes.
    """
    return run_sync(aaudit(source, judge, config=config, **settings))


async def run_audit(source: FilePath | Run, settings: AuditSettings) -> Audit:
    tests, limit = " ".join(settings.tests).lower().split(), settings.limit
    for name in tests or [""]:
        if name not in TESTS:
            raise unknown_name("test", name, TESTS)
    episodes, usual, readings = _read(source.folder if isinstance(source, Run) else source, settings)
    built = build_kind(
        settings.judge[0] if len(settings.judge) == 1 else settings.judge,
        usual=usual,
        rubric=settings.rubric,
        debate=settings.debate,
        rounds=settings.debate_rounds,
    )
    if not isinstance(built, Judge):
        raise InputError("Give a judge that scores. The audit has its models compare pairs too.")
    comparer = _comparer(built) if "order" in tests else None
    styles = [name for name in TESTS[1:] if name in tests]
    notes = (
        []
        if comparer or "order" not in tests
        else [f"{built.name} cannot compare a pair, so order was not tested."]
    )
    if not (styles or comparer):
        raise InputError(notes[0])
    pool = [one for one in episodes if applicable(built.rubric, material_of(one))]
    if not pool:
        raise InputError(
            f"{source}: has no complete episode that the rubric {built.rubric.name!r} applies to."
        )
    pool.sort(key=lambda one: derive_seed(settings.seed, one.id))
    suite = AuditSuite(built, comparer, styles, pool[:limit], _pairs(pool, limit) if comparer else [])
    suite.readings = readings
    run = await run_suite(suite, settings)
    if settings.dry_run:
        return cast(Audit, run.summary())  # The estimate, as for any dry run.
    with Store(run.folder) as store:
        played = suite.played(store)
    done = [one for one in played if one and one.status == "complete"]
    rows = findings(done, built.rubric)
    notes += [
        f"No episode could be used to test {name}."
        for name in (*styles, *["order"] * bool(comparer))
        if len(done) == len(played) and all(row["test"] != name for row in rows)
    ]
    errors = [error for one in played if one and (error := one.error or one.details.get("error"))]
    problem = f"{len(errors)} cases failed: {errors[0]}" if errors else None
    if rows and not any(row["effect"]["n"] for row in rows):
        problem = problem or "The judge gave no score at all. `knowsim judge` on the same source says why"
    summary = run.summary()
    report = {
        "judge": built.name,
        "rubric": stamp(built.rubric),
        "tests": rows,
        "biased": any_bias(rows),
        "notes": notes,
        **input_findings(
            readings, family_warnings((one.assistant for one in pool), (m.name for m in built.models()))
        ),
        "problem": summary["stopped"] or problem,
        **{name: summary[name] for name in ("calls", "cost", "folder")},
    }
    return cast(Audit, report)


def _read(path: FilePath, settings: AuditSettings) -> tuple[list[Episode], RubricSource, list[Reading]]:
    """The complete episodes, and the rubric to use if none is named."""
    if not is_run(path):
        episodes, readings = import_logs([path], settings.format, settings.columns)
        return episodes, "calibration", readings
    refuse_naming(path, settings.format, settings.columns)
    with Store(Path(path).expanduser()) as store:
        return [one for one in store.episodes() if one.status == "complete"], usual_rubric(store), []


def _comparer(judge: Judge) -> PairwiseJudge | None:
    """The judge's own models and personas, asked to compare."""
    members = list(judge.members.values()) if isinstance(judge, Panel) else [judge]
    members = [one.member if isinstance(one, SingleJudge) else one for one in members]
    models = [one for one in members if isinstance(one, Member)]
    return PairwiseJudge(models, judge.rubric) if len(models) == len(members) else None


def _pairs(pool: list[Episode], limit: int) -> list[tuple[Episode, Episode]]:
    """No episode twice. Replies to one case or topic go together, since a close call shows the bias best."""
    free = list(pool)
    pairs: list[tuple[Episode, Episode]] = []
    while len(free) > 1 and len(pairs) < limit:
        first = free.pop(0)
        near = [(one.case == first.case != "", one.cluster == first.cluster != "") for one in free]
        pairs.append((first, free.pop(near.index(max(near)))))
    return pairs
