"""`knowsim search`: find the learners that an assistant fails."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from knowsim._cli import options as shared

if TYPE_CHECKING:
    from knowsim._runner import Run


def register(app: Typer) -> None:
    app.command()(search)


def search(
    assistant: Annotated[
        list[str] | None, Option(metavar="SPEC", help="The one system under test. Default: local.")
    ] = None,
    system_prompt: shared.SystemPrompt = None,
    user: shared.User = None,
    analyst: Annotated[
        str | None, Option(metavar="SPEC", help="The model that labels exchanges. Default: the user's.")
    ] = None,
    topics: Annotated[
        list[str] | None, Option(metavar="FILE_OR_NAME", help="Topics to search; repeatable. Default: all.")
    ] = None,
    levels: Annotated[list[str] | None, Option(metavar="A,B", help="Default: all three.")] = None,
    personas: Annotated[
        list[str] | None, Option(metavar="A,B", help="Default: every built-in one that has a state.")
    ] = None,
    turns: Annotated[
        int | None, Option(metavar="N", min=1, help="The turn cap. Default: 15, or 3 with the local user.")
    ] = None,
    below: Annotated[
        float | None,
        Option(metavar="SCORE", help="The delivery calibration that is too low. Default: half the usual."),
    ] = None,
    episodes: Annotated[
        int | None,
        Option(metavar="N", min=1, help="The most conversations. Default: 200, unless --max-calls is given."),
    ] = None,
    max_calls: Annotated[int | None, Option(metavar="N", help="End the search at this many calls.")] = None,
    budget: shared.Budget = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A YAML experiment; flags override it.")
    ] = None,
    seed: shared.Seed = None,
    out: shared.Out = None,
    concurrency: shared.Concurrency = None,
    cache: shared.Cache = None,
    as_json: shared.Json = False,
) -> None:
    """Find the learners that an assistant fails, and save them as a regression suite."""
    given = shared.given_flags(locals(), without=("below", "episodes", "config", "as_json"))
    from dataclasses import replace

    from knowsim._cli.running import run_and_print, text_or_file
    from knowsim._runner.folder import new_folder
    from knowsim._suites.search.api import run_search
    from knowsim._suites.search.suite import SearchSuite
    from knowsim._suites.tutoring import Experiment

    experiment = Experiment.read(config, given | {"system_prompt": text_or_file(system_prompt)})
    suite = SearchSuite(experiment, episodes, below)
    run_and_print(
        suite,
        replace(experiment.options(), out=experiment.out or new_folder("search")),
        as_json=as_json,
        show_more=_print_next_steps,
        start=lambda _, options: run_search(suite, options),
    )


def _print_next_steps(run: "Run") -> None:
    from knowsim._cli.output import printable

    summary = run.summary()
    found = summary["search"]
    if name := found["regressions"]:
        line = f"Play the findings again: knowsim run --config {run.folder / name} --assistant SPEC"
    elif summary["stopped"]:
        return
    else:
        line = f"No weakness was confirmed in the {found['explored']} cases explored."
    print(printable(line))
