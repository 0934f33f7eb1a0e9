"""Run a suite for a command, print its results, and set the exit status."""

import sys
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from knowsim._cli.output import print_json, print_summary
from knowsim._files import read_text
from knowsim._runner import Run, RunOptions, Suite, run_suite
from knowsim._runner.folder import new_folder
from knowsim._sync import run_sync


def run_and_print(
    suite: Suite,
    options: RunOptions,
    *,
    as_json: bool,
    dry_run: bool = False,
    show_more: Callable[[Run], None] | None = None,
) -> None:
    options = replace(options, out=options.out or new_folder(suite.name))
    resume = f"Run the same command with --out {options.out} to go on."
    try:
        run = run_sync(run_suite(suite, options))
    except KeyboardInterrupt:
        print(f"Interrupted. {resume}", file=sys.stderr)
        raise SystemExit(1) from None
    summary = run.summary()
    if as_json:
        print_json(summary)
    else:
        print_summary(summary, run.protocol.get("layout", {}))
        if show_more:
            show_more(run)
    if problem := _problem(summary):
        print(f"error: {problem} {resume}", file=sys.stderr)
        raise SystemExit(1)


def _problem(summary: dict[str, Any]) -> str | None:
    counts = summary["episodes"]
    if summary["stopped"]:
        return f"Stopped early. {summary['stopped']}"
    if counts["failed"]:
        return f"{counts['failed']} episodes failed, most often with {next(iter(summary['failures']))}"
    if counts["needs_retry"]:
        return f"{counts['needs_retry']} episodes could not be scored, because a judge or the probe failed."
    return None


def text_or_file(value: str | None) -> str | None:
    """A flag's text, or the text of the file that `@FILE` names."""
    return read_text(value[1:]).strip() if value and value.startswith("@") else value
