"""`knowsim judge`: score a saved run or transcripts."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from knowsim._cli import options

_CONFIG_KEYS = ("judge", "rubric", "kind", "debate", "rounds", "aggregate")


def register(app: typer.Typer) -> None:
    app.command()(judge)


def judge(
    sources: Annotated[
        list[Path], typer.Argument(metavar="SOURCE...", help="A run folder, or files of transcripts.")
    ],
    judges: options.Judges = None,
    rubric: Annotated[
        str | None,
        Option(metavar="NAME_OR_FILE", help="What to score. Default: the run's own, or calibration."),
    ] = None,
    kind: Annotated[
        str | None,
        Option("--kind", metavar="KIND", help="score (the default), fragments, evidence or pairwise."),
    ] = None,
    debate: options.Debate = None,
    rounds: Annotated[
        int | None, Option(metavar="N", help="A debate's rounds, with the first. Default: 2.")
    ] = None,
    aggregate: Annotated[
        str | None, Option(metavar="HOW", help="mean (the default), median or vote.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="YAML with the options above, and models' settings.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="Judge a seeded sample of this size.")] = None,
    seed: Annotated[int, Option(metavar="N", help="The seed of the sample.")] = 0,
    out: options.Out = None,
    concurrency: options.Concurrency = None,
    budget: options.Budget = None,
    max_calls: options.MaxCalls = None,
    cache: options.Cache = None,
    cluster: options.Cluster = None,
    dry_run: options.DryRun = False,
    as_json: options.Json = False,
) -> None:
    """Score a saved run or your own transcripts, with no new simulation. The default judge is local."""
    from knowsim._cli.output import printable
    from knowsim._cli.running import run_and_print
    from knowsim._grading.judging.api import plan, start
    from knowsim._runner import Run, RunOptions
    from knowsim._util.errors import RunStopped
    from knowsim._util.sync import run_sync

    def name_the_judge(run: Run) -> None:
        summary = run.summary()
        if used := summary.get("rubric"):
            print(
                printable(
                    f"Judged by {summary['judge']} on {used['name']} v{used['version']} ({used['hash']})."
                )
            )

    flags = dict(zip(_CONFIG_KEYS, (judges or None, rubric, kind, debate, rounds, aggregate), strict=True))
    how = _read_config(config) | {name: value for name, value in flags.items() if value is not None}
    asked = RunOptions(out, concurrency, budget, max_calls, cache, cluster, dry_run=dry_run)
    suite, planned = run_sync(plan(sources, how.pop("judge", None), asked, limit=limit, seed=seed, **how))
    summary = run_and_print(suite, planned, as_json=as_json, show_more=name_the_judge, start=start)
    if summary["episodes"].get("unscored") and all(mean is None for mean in summary["metrics"].values()):
        raise RunStopped("The judge gave no score at all. The warnings say why.")


def _read_config(path: Path | None) -> dict[str, Any]:
    from knowsim._util.errors import InputError, unknown_name
    from knowsim._util.files import read_document

    settings = {} if path is None else read_document(path)
    if not isinstance(settings, dict):
        raise InputError(f"{path}: expected settings by name, such as `judge: local`.")
    for name, value in settings.items():
        if name not in _CONFIG_KEYS:
            raise InputError(f"{path}: {unknown_name('setting', str(name), _CONFIG_KEYS)}")
        if name != "judge" and not isinstance(value, int if name == "rounds" else str):
            raise InputError(f"{path}: {name} should be {'a whole number' if name == 'rounds' else 'text'}.")
    return settings
