"""One HTTP connection pool per event loop, closed when its loop ends."""

import asyncio
import atexit
import ipaddress
import os
import ssl
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import cache
from urllib.parse import urlsplit


@cache
def tls_context() -> ssl.SSLContext:
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # Some Python builds come with no authorities.
    return context


def proxy_for(url: str) -> str | None:
    """The proxy that the environment sets for a URL. This machine is always reached directly."""
    parts = urlsplit(url)
    with suppress(ValueError):
        address = ipaddress.ip_address(parts.hostname or "")
        if address.is_loopback or address.is_unspecified:
            return None
    from urllib.request import getproxies, proxy_bypass

    if parts.hostname == "localhost" or proxy_bypass(parts.netloc):
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


class Pool:
    def __init__(self) -> None:
        import aiohttp

        # Concurrency is the limiter's job. Servers commonly drop an idle connection after 5 s.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=4)
        self.http = aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())
        self.lifetime = self._until_loop_ends()

    async def _until_loop_ends(self) -> AsyncGenerator[None, None]:
        # asyncio.run closes open async generators last of all, which is its only hook for clean-up.
        try:
            yield
        finally:
            for loop in [loop for loop, pool in list(_pools.items()) if pool is self]:
                del _pools[loop]
            await self.http.close()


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
                asyncio.run(pool.http.close())
            else:
                loop.run_until_complete(close_clients())


_inherited: list[Pool] = []


def _disown() -> None:
    # A forked child must neither use nor close its parent's sockets.
    _inherited.extend(_pools.values())
    _pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
