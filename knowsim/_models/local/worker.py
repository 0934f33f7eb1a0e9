"""One thread runs every local call in turn, so calls neither fight for cores nor block an event loop."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, TypeVar

from knowsim._models.local.store import converted_path, ensure_converted

if TYPE_CHECKING:
    from knowsim._models.local.engine import Engine

T = TypeVar("T")
Job = Callable[["Engine", Event], T]

# Keyed by process, because threads do not survive a fork.
_executors: dict[int, ThreadPoolExecutor] = {}


@cache
def _engine(folder: Path, process: int) -> "Engine":
    from knowsim._models.local.engine import Engine

    return Engine(folder)


def _submit(folder: Path, job: Job[T], cancelled: Event) -> Future[T]:
    executor = _executors.setdefault(os.getpid(), ThreadPoolExecutor(1, "knowsim-local"))
    return executor.submit(lambda: job(_engine(folder, os.getpid()), cancelled))


def run(model: str, job: Job[T]) -> T:
    cancelled = Event()
    try:
        return _submit(ensure_converted(model), job, cancelled).result()
    finally:
        cancelled.set()


async def arun(model: str, job: Job[T]) -> T:
    if not (folder := converted_path(model)).is_dir():
        folder = await asyncio.wrap_future(_convert_in_background(model))
    cancelled = Event()
    try:
        return await asyncio.wrap_future(_submit(folder, job, cancelled))
    finally:
        cancelled.set()


def _convert_in_background(model: str) -> Future[Path]:
    # A daemon thread, since a download cannot be cancelled and must not hold up Ctrl-C.
    future: Future[Path] = Future()
    future.set_running_or_notify_cancel()

    def convert() -> None:
        try:
            future.set_result(ensure_converted(model))
        except Exception as error:
            future.set_exception(error)

    Thread(target=convert, name="knowsim-convert", daemon=True).start()
    return future
