"""`knowsim fit`: personas from real conversations."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from knowsim._cli import options as shared


def register(app: Typer) -> None:
    app.command()(fit)


def fit(
    transcripts: Annotated[
        list[Path], Argument(help="Chat JSON Lines, CSV, or HALIE's or SimulatorArena's files.")
    ],
    save: Annotated[Path, Option(metavar="FILE", help="The persona file to write.")] = Path("fitted.yaml"),
    personas: Annotated[int, Option(metavar="N", help="How many personas to fit.")] = 3,
    quote: Annotated[int, Option(metavar="N", help="Copy this many real messages into each persona.")] = 0,
    export_turns: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the users' turns, for fine-tuning a simulator.")
    ] = None,
    user: shared.User = None,
    samples: Annotated[
        int, Option(metavar="N", help="Messages to simulate before and after fitting; 0 calls no model.")
    ] = 48,
    seed: shared.Seed = None,
    out: shared.Out = None,
    concurrency: shared.Concurrency = None,
    budget: shared.Budget = None,
    max_calls: shared.MaxCalls = None,
    dry_run: shared.DryRun = False,
    as_json: shared.Json = False,
) -> None:
    """Fit personas to real people's conversations, and measure how close they come."""
    from knowsim._cli.output import print_json
    from knowsim._cli.running import run_and_print
    from knowsim._runner import RunOptions
    from knowsim._suites.fit import prepare_fit

    options = RunOptions(out=out, concurrency=concurrency, budget=budget, max_calls=max_calls)
    suite = prepare_fit(
        transcripts,
        save,
        personas=personas,
        quote=quote,
        export_turns=export_turns,
        user=user,
        samples=samples,
        seed=seed or 0,
        write=not dry_run,
    )
    if not dry_run:
        print(f"Wrote {save}. Use it: knowsim run --personas {save}", file=sys.stderr)
    if suite:
        run_and_print(suite, options, as_json=as_json, dry_run=dry_run)
    elif as_json:
        print_json({"episodes": {"complete": 0, "failed": 0}, "calls": 0, "metrics": {}, "distance": None})
