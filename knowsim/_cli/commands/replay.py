"""`knowsim replay`: apply the learning rule again to recorded labels."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from knowsim._cli import options as shared


def register(app: Typer) -> None:
    app.command()(replay)


def replay(
    file: Annotated[Path, Argument(help="A run folder, its export, a file of signals or published records.")],
    rule: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[=VALUE]",
            help="Another rule (published, bkt, forgetting or file.py:name), or a change to a setting, "
            "as in keep_carry=true; repeatable. By default, the rule that was recorded.",
        ),
    ] = None,
    verbose: shared.Verbose = False,
    as_json: shared.Json = False,
) -> None:
    """Apply the learning rule again to recorded labels, with no model call."""
    from knowsim._cli.replayed import print_replayed
    from knowsim._learner.rules import rule_from_flags
    from knowsim._suites.replay import replay_lazily

    results = replay_lazily(file, rule_from_flags(rule or ()))
    if as_json:
        for result in results:
            print(json.dumps(result))
        return
    print_replayed(results, file, verbose=verbose)
