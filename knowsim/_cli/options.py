"""Flags that every command which runs a suite shares."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

Assistants = Annotated[
    list[str] | None,
    Option("--assistant", metavar="SPEC", help="The system under test; repeat to compare. Default: local."),
]
User = Annotated[
    str | None, Option("--user", metavar="SPEC", help="The simulated user's model. Default: local.")
]
Judges = Annotated[
    list[str] | None, Option("--judge", metavar="SPEC", help="A judge's model; repeat for a panel.")
]
Debate = Annotated[
    str | None,
    Option("--debate", metavar="STRATEGY", help="Let judges debate: one-by-one, simultaneous or summarised."),
]
SystemPrompt = Annotated[
    str | None, Option("--system-prompt", metavar="TEXT", help="The assistants' system prompt, or @FILE.")
]
Seed = Annotated[int | None, Option("--seed", metavar="N", help="The seed of all cases. Default: 0.")]
Out = Annotated[
    Path | None, Option("--out", metavar="DIR", help="The run folder; the same command resumes it.")
]
Concurrency = Annotated[
    int | None, Option("--concurrency", metavar="N", help="Episodes at once. Default: 8.")
]
Budget = Annotated[float | None, Option("--budget", metavar="USD", help="Stop, resumably, at this cost.")]
MaxCalls = Annotated[
    int | None, Option("--max-calls", metavar="N", help="Stop, resumably, at this many calls.")
]
Cache = Annotated[Path | None, Option("--cache", metavar="DIR", help="Share model replies between runs.")]
Cluster = Annotated[str | None, Option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler.")]
DryRun = Annotated[bool, Option("--dry-run", help="Estimate calls, tokens and cost, and run nothing.")]
Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Topics = Annotated[
    list[str] | None,
    Option(metavar="FILE_OR_NAME", help="A built-in topic, a domain, all, a file or a folder; repeatable."),
]
Rubric = Annotated[str | None, Option(metavar="FILE_OR_NAME", help="Default: calibration.")]
Levels = Annotated[list[str] | None, Option(metavar="A,B", help="Of novice, intermediate and advanced.")]
Personas = Annotated[list[str] | None, Option(metavar="A,B", help="Names or files. Default: plain.")]
Repeats = Annotated[int | None, Option(metavar="N", min=1, help="Seeds for each case. Default: 1.")]


def given_flags(arguments: dict[str, Any], *, without: tuple[str, ...]) -> dict[str, Any]:
    """A command's flags as settings. One that was not given is left out, so that a config file's stands."""
    return {
        name: value
        for name, value in arguments.items()
        if name not in without and value is not None and value is not False and value != []
    }
