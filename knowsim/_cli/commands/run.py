"""`knowsim run`: the main job."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from knowsim._cli import options as shared


def register(app: Typer) -> None:
    app.command()(run)


def run(
    topics: shared.Topics = None,
    assistant: shared.Assistants = None,
    strategy: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Test each assistant as minimal, adaptive, comprehensive or socratic."),
    ] = None,
    system_prompt: shared.SystemPrompt = None,
    user: shared.User = None,
    analyst: Annotated[
        str | None, Option(metavar="SPEC", help="The model that labels exchanges. Default: the user's.")
    ] = None,
    judge: shared.Judges = None,
    debate: shared.Debate = None,
    rubric: shared.Rubric = None,
    levels: shared.Levels = None,
    personas: shared.Personas = None,
    repeats: shared.Repeats = None,
    turns: Annotated[
        int | None, Option(metavar="N", min=1, help="The turn cap. Default: 15, or 3 with the local user.")
    ] = None,
    no_early_stop: Annotated[
        bool, Option("--no-early-stop", help="Go on after mastery or overload.")
    ] = False,
    no_probe: Annotated[bool, Option("--no-probe", help="Leave out the detection probe.")] = False,
    metric: Annotated[list[str] | None, Option(metavar="FILE.py:NAME", help="A metric of your own.")] = None,
    graph: Annotated[str | None, Option(metavar="FILE.py:NAME", help="A graph of your own.")] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A YAML experiment; flags override it.")
    ] = None,
    seed: shared.Seed = None,
    out: shared.Out = None,
    concurrency: shared.Concurrency = None,
    budget: shared.Budget = None,
    max_calls: shared.MaxCalls = None,
    cache: shared.Cache = None,
    cluster: shared.Cluster = None,
    dry_run: shared.DryRun = False,
    as_json: shared.Json = False,
) -> None:
    """Simulate learners, let them talk to an assistant, and score its calibration."""
    given = shared.given_flags(locals(), without=("config", "dry_run", "as_json"))
    from knowsim._cli.conversation import print_example
    from knowsim._cli.running import run_and_print, text_or_file
    from knowsim._suites.tutoring.api import load_suite

    for name in ("no_early_stop", "no_probe"):
        if given.pop(name, False):
            given[name.removeprefix("no_")] = False
    suite = load_suite(config, given | {"system_prompt": text_or_file(system_prompt)})
    run_and_print(
        suite, suite.experiment.options(), as_json=as_json, dry_run=dry_run, show_more=print_example
    )
