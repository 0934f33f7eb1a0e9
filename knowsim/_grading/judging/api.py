"""From a source and a judge to a judged run."""

import os
import shutil
import weakref
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from knowsim._grading.judging.comparing import ComparingPass, pairs_of
from knowsim._grading.judging.scoring import ImportSuite, ScoringPass
from knowsim._grading.judging.sources import SUITE, import_logs, is_run, refuse_naming, sample, usual_rubric
from knowsim._judges import Judge
from knowsim._judges.building import build_kind, listed
from knowsim._judges.material import applicable, material_of
from knowsim._judges.pairwise import PairwiseJudge
from knowsim._records import Episode, Store
from knowsim._runner import Run, Settings, Suite, run_suite
from knowsim._runner.folder import new_folder
from knowsim._runner.passes import Pass
from knowsim._runner.settings.jobs import JudgeSettings
from knowsim._util.errors import InputError


async def plan(source: Any, settings: JudgeSettings) -> tuple[Suite, JudgeSettings]:
    """The suite to run, and the settings with its folder. Transcripts to be compared are imported first."""
    paths = [one.folder if isinstance(one, Run) else one for one in listed(source)]
    if not paths or not all(isinstance(one, str | os.PathLike) for one in paths):
        raise InputError("Give a run, its folder, or files of transcripts to judge.")
    limit, seed = settings.limit, settings.seed
    build = partial(
        build_kind,
        settings.judge[0] if len(settings.judge) == 1 else settings.judge,
        rubric=settings.rubric,
        kind=settings.kind,
        debate=settings.debate,
        rounds=settings.debate_rounds,
        aggregate=settings.aggregate,
    )
    if any(map(is_run, paths)):
        if len(paths) > 1:
            raise InputError("Judge one saved run at a time, with no other source beside it.")
        refuse_naming(paths[0], settings.format, settings.columns)
        with Store(Path(paths[0]).expanduser()) as store:
            if settings.out and settings.out.resolve() != store.folder.resolve():
                raise InputError(f"{paths[0]}: a saved run keeps its new verdicts in place. Leave out --out.")
            built = build(usual=usual_rubric(store))
            return _pass(store, built, limit, seed), settings.but(out=store.folder)
    built = build(usual="calibration")
    episodes, readings = import_logs(paths, settings.format, settings.columns)
    _check_fit(built, episodes)
    settings = settings.but(out=settings.out or new_folder(SUITE))
    if isinstance(built, Judge):
        suite: Suite = ImportSuite(sample(((one.id, one) for one in episodes), limit, seed), built)
        suite.readings = readings
        return suite, settings
    sample(pairs_of(episodes).items(), limit, seed)  # Bad input is refused before anything is written.
    # Pairs are made from imported transcripts, and a dry run must leave nothing behind.
    folder = Path(mkdtemp()) if settings.dry_run else settings.out
    imported = await run_suite(ImportSuite(episodes, None), Settings(out=folder, progress=False))
    with Store(imported.folder) as store:
        suite = _pass(store, built, limit, seed)
    suite.readings = readings
    if settings.dry_run:
        weakref.finalize(suite, shutil.rmtree, imported.folder, ignore_errors=True)
    return suite, settings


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
