"""Post JSON to a server, and turn whatever goes wrong on the way into a fault."""

import asyncio
import json
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

from knowsim._models.backend import Backend
from knowsim._models.clients import current_pool, proxy_for, tls_context
from knowsim._models.faults import Fault, classify
from knowsim._models.limits import limiter_for

FIRST_CONNECT_SECONDS = 4.0
_LARGEST_BODY = 32 * 2**20
_HEADERS = {"Content-Type": "application/json", "User-Agent": "knowsim"}


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    content: bytes


def split_url(url: str) -> SplitResult | None:
    """None unless it is a web address."""
    try:
        parts = urlsplit(url)
        valid = bool(parts.hostname) and parts.port != 0 and parts.scheme in ("http", "https")
    except ValueError:
        return None
    return parts if valid and not any(character.isspace() for character in url) else None


class Poster(Backend):
    def __init__(self, name: str, url: str) -> None:
        super().__init__(name, limiter_for(url))
        self.url, self._proxy = url, proxy_for(url)
        self._has_answered = False

    async def _post(
        self,
        url: str,
        headers: Mapping[str, str],
        body: object,
        timeout: float,
        until: re.Pattern[bytes] | None = None,
    ) -> Response:
        """A GET if there is no body. `until` matches the end of a stream whose connection may stay open."""
        import aiohttp

        http = (await current_pool()).http
        connect = None if self._has_answered else FIRST_CONNECT_SECONDS
        try:
            async with (
                asyncio.timeout(timeout),
                http.request(
                    "GET" if body is None else "POST",
                    url,
                    data=None if body is None else json.dumps(body).encode(),
                    headers={**_HEADERS, **headers},
                    allow_redirects=False,  # A key must not follow one.
                    proxy=self._proxy,
                    ssl=tls_context() if self.url.startswith("https") else True,
                    timeout=aiohttp.ClientTimeout(sock_connect=connect),
                ) as response,
            ):
                self._has_answered = True
                content = bytearray()
                while chunk := await response.content.readany():
                    content += chunk
                    if len(content) > _LARGEST_BODY:
                        raise Fault("unavailable", f"the response is over {_LARGEST_BODY // 2**20} MB")
                    if until and until.search(content[-64:]):
                        break
                return Response(response.status, response.headers, bytes(content))
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.InvalidURL) as error:
            why = "timed out" if isinstance(error, TimeoutError) else getattr(error, "os_error", "bad URL")
            fault = Fault("unavailable", f"cannot connect ({why}). Is the server running?", passing=True)
            fault.down, fault.unreachable = True, not self._has_answered
            raise fault from None
        except TimeoutError:
            raise Fault("unavailable", f"no reply within {timeout:g} s", passing=True) from None
        except aiohttp.ClientHttpProxyError as error:
            raise classify(error.status, f"the proxy refused: {error.message}") from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError) as error:
            fault = Fault("unavailable", f"the connection broke ({type(error).__name__})", passing=True)
            fault.down = True
            raise fault from None
