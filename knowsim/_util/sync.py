"""Run the async core from ordinary code, including a notebook whose own loop is running."""

import asyncio
import concurrent.futures
import contextvars
import os
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_THREADS = 4096
_lock = threading.Lock()
_loops: dict[int, asyncio.AbstractEventLoop] = {}


def _shared_loop() -> asyncio.AbstractEventLoop:
    # One lasting loop per process, so HTTP clients are never reused on a closed one.
    with _lock:
        if os.getpid() not in _loops:
            loop = _loops[os.getpid()] = asyncio.new_event_loop()
            # Blocking nodes wait in this pool. A small one would cap a run's concurrency, and would leave
            # no thread to look up the host of the model that they are waiting for.
            loop.set_default_executor(concurrent.futures.ThreadPoolExecutor(_MOST_THREADS))
            threading.Thread(target=loop.run_forever, name="knowsim-loop", daemon=True).start()
        return _loops[os.getpid()]


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def run_sync(coroutine: Coroutine[Any, Any, T]) -> T:
    """Wait for a coroutine, in the caller's context. Ctrl-C cancels it and waits for its clean-up."""
    loop = _shared_loop()
    if _running_loop() is loop:
        coroutine.close()
        raise RuntimeError("A blocking knowsim call was made in async code: await its async form instead.")
    context = contextvars.copy_context()
    done: concurrent.futures.Future[asyncio.Task[T]] = concurrent.futures.Future()
    tasks: list[asyncio.Task[T]] = []

    def start() -> None:
        tasks.append(loop.create_task(coroutine, context=context))
        tasks[0].add_done_callback(done.set_result)

    loop.call_soon_threadsafe(start)
    try:
        return done.result().result()
    except KeyboardInterrupt:
        loop.call_soon_threadsafe(lambda: tasks[0].cancel())
        concurrent.futures.wait([done])
        raise
