"""Run a suite for a command, print its results, and set the exit status."""

import signal
import sys
import threading
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, TypeVar

from knowsim._cli.options import Shown
from knowsim._cli.output import print_json, print_usage, printable
from knowsim._cli.summary import print_summary
from knowsim._runner import Run, Settings, Suite, run_suite
from knowsim._runner.folder import new_folder
from knowsim._util.sync import run_sync

_OPEN_FILES = 10_240
_MEND_FIRST = "Running it again will not help until that is mended."
S = TypeVar("S", bound=Suite)


def run_and_print(
    suite: S,
    settings: Settings,
    shown: Shown,
    *,
    show: Callable[..., None] = print_summary,
    show_more: Callable[[Run], None] | None = None,
    start: Callable[[S, Settings], Coroutine[Any, Any, Run]] = run_suite,
) -> dict[str, Any]:
    """The summary, unless the run had a problem, which ends the command."""
    settings = settings.but(out=settings.out or new_folder(suite.name))
    resume = f"Run the same command with --out {settings.out} to go on."
    _allow_many_connections()
    try:
        # What a plug-in prints must not mix with the results.
        with _terminate_as_interrupt(), redirect_stdout(sys.stderr):
            run = run_sync(start(suite, settings))
    except KeyboardInterrupt:
        print(f"Interrupted. {resume}", file=sys.stderr)
        raise SystemExit(1) from None
    summary = run.summary()
    if settings.dry_run:
        (print_json if shown.as_json else print_estimate)(summary)
        return summary
    if shown.as_json:
        print_json(summary)
    else:
        show(summary, run.protocol.get("layout", {}), verbose=shown.verbose)
        if show_more and shown.verbose:
            show_more(run)
    if problem := _problem(summary):
        advice = resume if summary["stopped"] or summary["rerun_helps"] else _MEND_FIRST
        print(printable(f"error: {problem} {advice}"), file=sys.stderr)
        raise SystemExit(1)
    return summary


def _allow_many_connections() -> None:
    """Each call in flight is an open file, and a shell on macOS allows only 256."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """A job scheduler's SIGTERM ends a run as tidily as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, usual)


def print_estimate(estimate: Mapping[str, Any]) -> None:
    print_usage(estimate["usage"], "Estimate")
    counts, cost = estimate["episodes"], estimate["cost"]
    unpriced = dict.fromkeys(row["model"] for row in estimate["usage"] if row["cost"] is None)
    left = f"{counts['pending']} episodes to run, and {counts['complete']} done already: about"
    left = left if any(counts.values()) else "About"
    lines = [
        f"{left} {estimate['calls']} calls" + ("." if cost is None else f" and ${cost:.2f}."),
        *(f"No price is known for {name}. Give its `price` to see the cost." for name in unpriced),
        "This assumes replies of typical length, no early stop and no retry. Nothing was run or saved.",
    ]
    print(printable("\n".join(lines)))


def _shortened(why: str) -> str:
    """The middle goes, as the end often says what to do."""
    why = " ".join(why.split()).rstrip(".")
    return why if len(why) <= 280 else f"{why[:170]} … {why[-100:]}"


def _problem(summary: Mapping[str, Any]) -> str | None:
    """Failures among episodes that this command did not ask for are not its failures."""
    failed, unjudged = (
        summary["episodes"][state] - summary.get("other_episodes", {}).get(state, 0)
        for state in ("failed", "needs_retry")
    )
    if summary["stopped"]:
        return f"Stopped early. {_shortened(summary['stopped'])}."
    if failed:
        return f"{failed} episodes failed, most often with {_shortened(next(iter(summary['failures'])))}."
    if unjudged:
        return f"{unjudged} episodes are not fully scored, because a call failed after the conversation."
    return None
