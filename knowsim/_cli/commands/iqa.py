"""`knowsim iqa`: interactive question answering."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from knowsim._cli import options as shared


def register(app: Typer) -> None:
    app.command()(iqa)


def iqa(
    questions: Annotated[
        list[Path] | None,
        Argument(
            metavar="[FILE]...",
            help="MMLU, HotpotQA, AmbigQA, NQ-open, HALIE or your own; files or folders. Default: built-in.",
        ),
    ] = None,
    assistant: shared.Assistants = None,
    system_prompt: shared.SystemPrompt = None,
    history: Annotated[
        bool, Option("--history", help="Send the assistant the conversation, not only the latest query.")
    ] = False,
    user: shared.User = None,
    personas: Annotated[
        list[str] | None, Option(metavar="A,B", help="Names, files or all. Default: standard.")
    ] = None,
    mix: Annotated[
        str | None, Option(metavar="A=W,B=W", help="The personas' weights, such as expert=2,standard=1.")
    ] = None,
    turns: Annotated[
        int | None, Option(metavar="N", min=1, help="The most queries. Default: 5, or 2 with the local user.")
    ] = None,
    judge: shared.Judges = None,
    debate: shared.Debate = None,
    debias: Annotated[bool, Option("--debias", help="Warn the raters of their usual biases.")] = False,
    baselines: Annotated[
        bool, Option("--baselines", help="Also have the assistant answer directly, and the agent alone.")
    ] = False,
    halie_model: Annotated[
        list[str] | None, Option(metavar="A,B", help="The HALIE model that each assistant stands for.")
    ] = None,
    rate_transcripts: Annotated[
        bool, Option("--rate-transcripts", help="Rate the sessions of HALIE's people, and correlate.")
    ] = False,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="A seeded sample of this many questions or sessions.")
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", min=1, help="Conversations for each case. Default: 1.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Settings in YAML; flags override them.")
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
    """Let an agent question an assistant, give its own answer, and rate the help (IQA-Eval)."""
    given = shared.given_flags(locals(), without=("config", "as_json"))
    from knowsim._cli.running import run_and_print, text_or_file
    from knowsim._suites.iqa.api import suite_for
    from knowsim._suites.iqa.plan import Plan

    plan = Plan.read(config, given | {"system_prompt": text_or_file(system_prompt)})
    run_and_print(suite_for(plan), plan.options(), as_json=as_json)
