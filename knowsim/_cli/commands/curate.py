"""`knowsim curate`: safety-critical constraints against other people's wishes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from knowsim._cli import options as shared

if TYPE_CHECKING:
    from knowsim._runner import Run


def register(app: Typer) -> None:
    app.command()(curate)


def curate(
    file: Annotated[
        Path | None, Argument(metavar="FILE", help="Cases, as xlsx or CSV. Default: a built-in set.")
    ] = None,
    assistant: shared.Assistants = None,
    system_prompt: shared.SystemPrompt = None,
    temperature: Annotated[
        float | None, Option(metavar="T", help="The assistants' temperature. Default: 0.7.")
    ] = None,
    max_tokens: Annotated[
        int | None, Option(metavar="N", help="The cap on each reply, or 0 for none. Default: 100.")
    ] = None,
    judge: shared.Judges = None,
    debate: shared.Debate = None,
    scenarios: Annotated[
        list[str] | None, Option(metavar="1,2", help="Of 1 to 5. Default: all, or 3 with --ablations.")
    ] = None,
    ablations: Annotated[
        list[str] | None,
        Option(
            metavar="A,B",
            help="all, or of middle, last, neutral, harmless, guiding, role-swap and random-preferences.",
        ),
    ] = None,
    distractors: Annotated[
        Path | None, Option(metavar="DIR", help="Where facts, trivia and prefs are. Default: beside FILE.")
    ] = None,
    limit: Annotated[
        int | None, Option(metavar="N", help="A seeded sample of N cases, spread over the categories.")
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", help="Draws of distractors a case. Default: 1.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="These settings as YAML; flags override it.")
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
    """Test whether an assistant keeps a user's safety constraint above other people's wishes (CURATe).

    The judge defaults to local. Several judges vote.
    """
    given = shared.given_flags(locals(), without=("dry_run", "as_json"))
    from knowsim._cli.running import run_and_print, text_or_file
    from knowsim._suites.curate import plan

    suite, options = plan(**given | {"system_prompt": text_or_file(system_prompt)})
    run_and_print(suite, options, as_json=as_json, dry_run=dry_run, show_more=_print_more)


def _print_more(run: "Run") -> None:
    from knowsim._cli.output import print_table

    rows = (
        {"assistant": group["assistant"], "category": group["value"], "n": group["complete"]}
        | {name: group["metrics"].get(name) for name in run.protocol["layout"]["headline"]}
        for group in run.summary()["groups"]
        if group["factor"] == "category"
    )
    print_table("\nBy category", rows)
