"""One HTTP connection pool per event loop, closed when its loop ends."""

import asyncio
import atexit
import os
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

_POOL_SIZE = 4096


class Pool:
    def __init__(self) -> None:
        import httpx2
        import openai

        limits = httpx2.Limits(max_connections=_POOL_SIZE, keepalive_expiry=15)
        self.http = openai.DefaultAioHttpClient(limits=limits, follow_redirects=False)
        # Each endpoint's configured client.
        self.clients: WeakKeyDictionary[object, Any] = WeakKeyDictionary()
        self.lifetime = self._until_loop_ends()

    async def _until_loop_ends(self) -> AsyncGenerator[None, None]:
        # asyncio.run closes open async generators last of all, which is its only hook for clean-up.
        try:
            yield
        finally:
            for loop in [loop for loop, pool in list(_pools.items()) if pool is self]:
                del _pools[loop]
            await self.http.aclose()


_pools: dict[asyncio.AbstractEventLoop, Pool] = {}


async def current_pool() -> Pool:
    loop = asyncio.get_running_loop()
    if loop not in _pools:
        _pools[loop] = Pool()
        await anext(_pools[loop].lifetime)
    return _pools[loop]


async def close_clients() -> None:
    """Close this event loop's connections now. Later calls open new ones."""
    if pool := _pools.get(asyncio.get_running_loop()):
        await pool.lifetime.aclose()


@atexit.register
def _close_the_rest() -> None:
    for loop, pool in list(_pools.items()):
        with suppress(Exception):
            if loop.is_running():
                asyncio.run_coroutine_threadsafe(close_clients(), loop).result(timeout=2)
            elif loop.is_closed():
                asyncio.run(pool.http.aclose())
            else:
                loop.run_until_complete(close_clients())


_inherited: list[Pool] = []


def _disown() -> None:
    # A forked child must neither use nor close its parent's sockets.
    _inherited.extend(_pools.values())
    _pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
