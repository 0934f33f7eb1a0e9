"""Run the suite in the background, and ask the person in this thread, where Ctrl-C arrives."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from knowsim._runner import Run, run_suite
from knowsim._suites.play.suite import Left, PlaySuite, Prompt
from knowsim._util.sync import run_sync

_Waiting = tuple[Prompt, asyncio.Future[str]]


def hold_conversation(suite: PlaySuite, ask: Callable[[Prompt], str]) -> Run:
    """Play to the end. If `ask` raises EOFError or is interrupted, all is saved and `Left` is raised."""

    async def start() -> asyncio.Task[Run]:
        return asyncio.create_task(run_suite(suite, suite.experiment))

    async def next_prompt() -> _Waiting | None:
        coming = asyncio.create_task(suite.prompts.get())
        try:
            await asyncio.wait([coming, running], return_when=asyncio.FIRST_COMPLETED)
            return coming.result() if coming.done() else None
        finally:
            coming.cancel()

    async def answer(waiting: _Waiting, text: str) -> None:
        waiting[1].set_result(text)

    async def leave(waiting: _Waiting | None) -> None:
        if waiting and not waiting[1].done():
            # The episode is then stored with its messages so far, and with no score.
            waiting[1].set_exception(left)
        else:
            running.cancel()
        with suppress(asyncio.CancelledError):
            await running

    left, waiting = Left("The person left before the end."), None
    running = run_sync(start())
    try:
        while waiting := run_sync(next_prompt()):
            run_sync(answer(waiting, ask(waiting[0])))
    except BaseException as error:
        run_sync(leave(waiting))
        if isinstance(error, EOFError | KeyboardInterrupt):
            raise left from None
        raise
    return running.result()
