"""The needs that a user's words can show, in the order in which results list them."""

from typing import Literal, get_args

Need = Literal["confused", "over_informed", "misinformed"]
NEEDS: tuple[Need, ...] = get_args(Need)


def for_each_need(*endings: str) -> tuple[str, ...]:
    return tuple(f"{need}_{ending}" for need in NEEDS for ending in endings)
