"""List prices, from the table bundled with genai-prices. Nothing is fetched."""

from functools import lru_cache
from typing import NamedTuple

_STEP = 1000


class Tokens(NamedTuple):
    """Of one request. `read` includes those that came from, or went into, the provider's cache."""

    read: int
    written: int
    cache_read: int = 0
    cache_write: int = 0


def listed_cost(listing: tuple[str, str], tokens: Tokens) -> float | None:
    """US dollars, or None if the model is not listed."""
    if _rates(*listing, _STEP) is None:
        return None
    # Rates depend on the prompt's size only in steps, and looking them up is slow.
    rates = _rates(*listing, max(1, -(-tokens.read // _STEP)) * _STEP)
    fresh = max(0, tokens.read - tokens.cache_read - tokens.cache_write)
    return rates and sum(rate * count for rate, count in zip(rates, (fresh, *tokens[1:]), strict=True))


@lru_cache(maxsize=4096)
def _rates(model: str, provider: str, size: int) -> tuple[float, float, float, float] | None:
    """Dollars a token, in the order of `Tokens`, for a prompt of this size."""
    if provider.startswith("http://"):
        return None  # No listed provider serves plain HTTP, so the table need not be loaded.
    from genai_prices import Usage, calc_price

    def prices(**cached: int) -> tuple[float, float]:
        usage = Usage(input_tokens=size, output_tokens=_STEP, **cached)
        if "://" in provider:
            price = calc_price(usage, model, provider_api_url=provider)
        else:
            price = calc_price(usage, model, provider_id=provider)
        return float(price.input_price) / size, float(price.output_price) / _STEP

    try:
        return *prices(), prices(cache_read_tokens=size)[0], prices(cache_write_tokens=size)[0]
    except LookupError:
        return None
