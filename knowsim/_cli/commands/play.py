"""`knowsim play`: take a seat in a conversation."""

import sys
from contextlib import suppress

from typer import Typer

from knowsim._cli.options import Shown, with_flags
from knowsim._runner.settings.jobs import PlaySettings


def register(app: Typer) -> None:
    app.command()(with_flags(play))


def play(settings: PlaySettings, shown: Shown) -> None:
    """Be the assistant or the user yourself, and have the conversation scored."""
    from knowsim._cli.conversation import print_conversation
    from knowsim._cli.output import print_json, printable
    from knowsim._cli.running import _terminate_as_interrupt, run_and_print
    from knowsim._cli.seat import Terminal
    from knowsim._cli.summary import print_summary
    from knowsim._runner.folder import new_folder
    from knowsim._suites.play import Left, PlaySuite, hold_conversation

    # A config's folder belongs to its own experiment.
    folder = ("out" in settings._given and settings.out) or new_folder("play")
    suite = PlaySuite(settings, folder)
    if settings.dry_run:
        run_and_print(suite, suite.experiment, shown)
        return
    terminal = Terminal(suite.seat, sys.stderr if shown.as_json else sys.stdout)
    with suppress(AttributeError, OSError):  # A stray byte must not lose the line that it is in.
        sys.stdin.reconfigure(errors="replace")  # type: ignore[union-attr]

    def stop(problem: str) -> SystemExit:
        resume = f"Run the same command with --out {folder} to go on."
        print(printable(f"\n{problem.rstrip('.')}. {resume}"), file=sys.stderr)
        return SystemExit(1)

    try:
        with _terminate_as_interrupt():
            run = hold_conversation(suite, terminal.ask)
    except Left:
        raise stop("Saved, but not scored yet") from None
    # Until the conversation is complete nothing is printed, as a summary would give away the learner's level.
    summary = run.summary()
    if summary["stopped"]:
        raise stop(f"error: {summary['stopped']}")
    episode = run.episode(next(suite.jobs()).id)
    if episode.error:
        raise stop(f"error: {episode.error}")
    terminal.show(episode.messages)
    if shown.as_json:
        print_json(summary)
    else:
        print_conversation(episode, most_turns=len(episode.messages))
        print_summary(summary, run.protocol["layout"], verbose=shown.verbose)
    if episode.needs_retry:
        raise stop("error: A call failed after the conversation, so it is not fully scored")
