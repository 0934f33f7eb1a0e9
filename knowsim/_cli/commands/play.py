"""`knowsim play`: take a seat in a conversation."""

import sys
from contextlib import suppress
from typing import Annotated

from typer import Option, Typer

from knowsim._cli import options as shared


def register(app: Typer) -> None:
    app.command()(play)


def play(
    seat: Annotated[str, Option(metavar="ROLE", help="Your seat: assistant or user.")] = "assistant",
    topic: Annotated[str, Option(metavar="FILE_OR_NAME", help="One topic.")] = "seasons",
    level: Annotated[
        str | None, Option(metavar="NAME", help="The learner's level. Default: drawn from the seed.")
    ] = None,
    persona: Annotated[str | None, Option(metavar="FILE_OR_NAME", help="Default: plain.")] = None,
    assistant: Annotated[
        str | None, Option(metavar="SPEC", help="Who answers you, in the user's seat. Default: local.")
    ] = None,
    user: shared.User = None,
    analyst: Annotated[
        str | None, Option(metavar="SPEC", help="Labels exchanges. Default: the user's model, or local.")
    ] = None,
    judge: shared.Judges = None,
    turns: Annotated[
        int | None, Option(metavar="N", min=1, help="The turn cap. Default: 15, or 3 with the local model.")
    ] = None,
    name: Annotated[str, Option("--name", metavar="NAME", help="What the run calls you.")] = "person",
    seed: shared.Seed = None,
    out: shared.Out = None,
    as_json: shared.Json = False,
) -> None:
    """Be the assistant or the user yourself, and have the conversation scored."""
    given = dict(locals())
    from knowsim._cli.conversation import print_conversation
    from knowsim._cli.output import print_json, print_summary, printable
    from knowsim._cli.running import _terminate_as_interrupt
    from knowsim._cli.seat import Terminal
    from knowsim._runner.folder import new_folder
    from knowsim._suites.play import Left, PlaySuite, hold_conversation

    folder = (out or new_folder("play")).expanduser()
    settings = {key: value for key, value in given.items() if key not in ("seat", "name", "out", "as_json")}
    suite = PlaySuite(seat.lower(), name, folder, settings)
    terminal = Terminal(suite.seat, sys.stderr if as_json else sys.stdout)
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
    if as_json:
        print_json(summary)
    else:
        print_conversation(episode, most_turns=len(episode.messages))
        print_summary(summary, run.protocol["layout"])
    if episode.needs_retry:
        raise stop("error: A call failed after the conversation, so it is not fully scored")
