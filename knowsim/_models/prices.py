"""List prices, from the table bundled with genai-prices. Nothing is fetched."""

from functools import lru_cache

_STEP = 1000


def listed_cost(listing: tuple[str, str], input_tokens: int, output_tokens: int) -> float | None:
    """US dollars, without any discount for cached input. None if the model is not listed."""
    if _rates(*listing, _STEP) is None:
        return None
    # Rates depend on the prompt's size only in steps, and looking them up is slow.
    rates = _rates(*listing, max(1, -(-input_tokens // _STEP)) * _STEP)
    return rates and rates[0] * input_tokens + rates[1] * output_tokens


@lru_cache(maxsize=4096)
def _rates(model: str, provider: str, input_tokens: int) -> tuple[float, float] | None:
    if provider.startswith("http://"):
        return None  # No listed provider serves plain HTTP, so the table need not be loaded.
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=input_tokens, output_tokens=_STEP)
    try:
        if "://" in provider:
            price = calc_price(usage, model, provider_api_url=provider)
        else:
            price = calc_price(usage, model, provider_id=provider)
    except LookupError:
        return None
    return float(price.input_price) / input_tokens, float(price.output_price) / _STEP
