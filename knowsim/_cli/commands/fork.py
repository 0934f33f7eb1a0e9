"""`knowsim fork`: ask what if."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from knowsim._cli import options as shared


def register(app: Typer) -> None:
    app.command()(fork)


def fork(
    folder: Annotated[Path, Argument(metavar="DIR", help="A run folder.")],
    episode: Annotated[
        str | None, Argument(metavar="[EPISODE]", help="An id, or how it starts. Default: every episode.")
    ] = None,
    turn: Annotated[
        int | None, Option(metavar="N", min=1, help="The turn to change, from 1. Default: each in turn.")
    ] = None,
    reply: Annotated[
        list[str] | None, Option(metavar="TEXT", help="A branch with this reply, or that of @FILE.")
    ] = None,
    assistant: Annotated[
        list[str] | None, Option(metavar="SPEC", help="A branch in which this assistant takes over.")
    ] = None,
    system_prompt: shared.SystemPrompt = None,
    add_belief: Annotated[
        list[str] | None, Option(metavar="ID", help="A branch whose learner holds this misconception.")
    ] = None,
    drop_belief: Annotated[
        list[str] | None, Option(metavar="ID", help="A branch whose learner does not hold this one.")
    ] = None,
    ahead: Annotated[
        int | None, Option(metavar="N", min=1, help="Turns to play from the fork. Default: to the end.")
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", min=1, help="Seeds for each branch. Default: 1.")
    ] = None,
    continue_with: Annotated[
        str | None, Option(metavar="SPEC", help="Who replies after a change. Default: the run's assistant.")
    ] = None,
    user: Annotated[str | None, Option(metavar="SPEC", help="Default: the run's.")] = None,
    analyst: Annotated[str | None, Option(metavar="SPEC", help="Default: the run's.")] = None,
    personas: Annotated[
        list[str] | None, Option(metavar="FILE.py", help="The run's personas, if they are Python code.")
    ] = None,
    graph: Annotated[
        str | None, Option(metavar="FILE.py:NAME", help="The run's graph, if it had its own.")
    ] = None,
    config: Annotated[
        Path | None, Option(metavar="FILE", help="The run's config file, for its keys, prices and code.")
    ] = None,
    out: shared.Out = None,
    concurrency: shared.Concurrency = None,
    budget: shared.Budget = None,
    max_calls: shared.MaxCalls = None,
    cache: shared.Cache = None,
    as_json: shared.Json = False,
) -> None:
    """Carry a saved conversation on with another reply, assistant or belief, and compare the branches."""
    given = {name: value for name, value in locals().items() if name not in ("folder", "as_json")}
    from knowsim._cli.running import run_and_print, text_or_file
    from knowsim._suites.fork.api import prepare

    given |= {"reply": list(map(text_or_file, reply or ())), "system_prompt": text_or_file(system_prompt)}
    run_and_print(*prepare(folder, given), as_json=as_json)
