"""From a source and a judge to a judged run."""

import os
import shutil
import weakref
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from knowsim._grading.judging.comparing import ComparingPass, pairs_of
from knowsim._grading.judging.passes import Pass, run_pass
from knowsim._grading.judging.scoring import ImportSuite, ScoringPass
from knowsim._grading.judging.sources import SUITE, import_episodes, is_run, sample, usual_rubric
from knowsim._judges import Judge
from knowsim._judges.building import build_kind, listed
from knowsim._judges.material import applicable, material_of
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._records import Episode, Store
from knowsim._runner import Run, RunOptions, Suite, run_suite
from knowsim._runner.folder import new_folder
from knowsim._util.errors import InputError
from knowsim._util.sync import run_sync


async def plan(
    source: Any, judge: Any, options: RunOptions, *, limit: int | None, seed: int, **how: Any
) -> tuple[Suite, RunOptions]:
    """The suite to run, and the options with its folder. Transcripts to be compared are imported first."""
    paths = [one.folder if isinstance(one, Run) else one for one in listed(source)]
    if not paths or not all(isinstance(one, str | os.PathLike) for one in paths):
        raise InputError("Give a run, its folder, or files of transcripts to judge.")
    if any(map(is_run, paths)):
        if len(paths) > 1:
            raise InputError("Judge one saved run at a time, with no other source beside it.")
        with Store(Path(paths[0]).expanduser()) as store:
            if options.out and Path(options.out).expanduser().resolve() != store.folder.resolve():
                raise InputError(f"{paths[0]}: a saved run keeps its new verdicts in place. Leave out --out.")
            built = build_kind(judge, usual=usual_rubric(store), **how)
            return _pass(store, built, limit, seed), replace(options, out=store.folder)
    built, episodes = build_kind(judge, usual="calibration", **how), import_episodes(paths)
    _check_fit(built, episodes)
    options = replace(options, out=options.out or new_folder(SUITE))
    if isinstance(built, Judge):
        return ImportSuite(sample(((one.id, one) for one in episodes), limit, seed), built), options
    sample(pairs_of(episodes).items(), limit, seed)  # Bad input is refused before anything is written.
    # Pairs are made from imported transcripts, and a dry run must leave nothing behind.
    folder = mkdtemp() if options.dry_run else options.out
    imported = await run_suite(ImportSuite(episodes, None), RunOptions(out=folder, progress=False))
    with Store(imported.folder) as store:
        suite = _pass(store, built, limit, seed)
    if options.dry_run:
        weakref.finalize(suite, shutil.rmtree, imported.folder, ignore_errors=True)
    return suite, options


def _pass(store: Store, judge: Judge | PairwiseJudge, limit: int | None, seed: int) -> Pass:
    heads = [one for one in store.episodes(full=False) if one.status == "complete"]
    if not heads:
        raise InputError(f"{store.folder}: this run has no complete episode to judge.")
    _check_fit(judge, store.episodes())
    if isinstance(judge, PairwiseJudge):
        return ComparingPass(store, judge, heads, limit, seed)
    return ScoringPass(store, judge, sample(((one.id, one.id) for one in heads), limit, seed))


def _check_fit(judge: Judge | PairwiseJudge, episodes: Iterable[Episode]) -> None:
    if not any(applicable(judge.rubric, material_of(one)) for one in episodes):
        raise InputError(
            f"Every criterion of {judge.rubric.name!r} needs the simulated user's hidden state, "
            "and these conversations have none. Choose another rubric."
        )


async def start(suite: Suite, options: RunOptions) -> Run:
    return await (run_pass(suite, options) if isinstance(suite, Pass) else run_suite(suite, options))


async def ajudge_run(
    source: Any,
    judge: Any = None,
    *,
    rubric: RubricSource | None = None,
    kind: str = "score",
    debate: str | None = None,
    rounds: int = 2,
    aggregate: str = "mean",
    limit: int | None = None,
    seed: int = 0,
    **options: Any,
) -> Run:
    """Judge a saved run in place, or import files of transcripts into a new one and judge that.

    The result's `summary()` is about this judging. `options` are those of any run: out, concurrency, budget,
    max_calls, cache, cluster, dry_run and progress. The same call again resumes.
    """
    how = {"rubric": rubric, "kind": kind, "debate": debate, "rounds": rounds, "aggregate": aggregate}
    return await start(*await plan(source, judge, RunOptions(**options), limit=limit, seed=seed, **how))


def judge_run(source: Any, judge: Any = None, **settings: Any) -> Run:
    """The blocking form of `ajudge_run`."""
    return run_sync(ajudge_run(source, judge, **settings))
