"""How one criterion's scores moved between two judgings of the same episodes."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean
from typing import Any, NamedTuple

from knowsim._judges.rubrics import Criterion
from knowsim._util.stats import paired_difference


class Move(NamedTuple):
    episode: str
    cluster: str
    before: float
    after: float


def movement(
    moves: Sequence[Move], old: Criterion | None, new: Criterion
) -> tuple[dict[str, Any], list[Move]]:
    """The means and the paired change, and the episodes that crossed the pass mark or moved half a point.

    Scores on different scales, or on an unknown one, are never subtracted.
    """
    before, after = [one.before for one in moves], [one.after for one in moves]
    same_scale = old is not None and old.scale == new.scale
    change = asdict(paired_difference(after, before, [one.cluster for one in moves])) if same_scale else None
    means = {"before": fmean(before) if moves else None, "after": fmean(after) if moves else None}
    changed = [
        one
        for one in moves
        if (old and old.passes(one.before) != new.passes(one.after))
        or (same_scale and abs(one.after - one.before) >= 0.5)
    ]
    return {"n": len(moves), **means, "change": change}, changed
