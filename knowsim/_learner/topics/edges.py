"""Prerequisites from a graph that a model drew, where repeats and cycles are expected."""

import logging
from collections.abc import Iterable, Mapping

from knowsim._learner.knowledge import break_cycles

_log = logging.getLogger("knowsim")


def prerequisites(
    topic_id: str, abstraction: Mapping[str, float], edges: Iterable[tuple[str, str]]
) -> dict[str, list[str]]:
    """Each unit's prerequisites, with a warning for every edge dropped.

    `abstraction` lists the units in order, from 1 for a general one down to 0 for a specific one.
    """
    joined = []
    for before, after in edges:
        if before in abstraction and after in abstraction:
            joined.append((before, after))
        else:
            _log.warning(
                "%s: dropped the prerequisite %r → %r, which names no unit.", topic_id, before, after
            )
    specificity = {unit_id: round(-1000 * level) for unit_id, level in abstraction.items()}
    kept, dropped = break_cycles(list(abstraction), joined, specificity)
    for before, after in dropped:
        _log.warning("%s: dropped the prerequisite %r → %r to break a cycle.", topic_id, before, after)
    required: dict[str, list[str]] = {unit_id: [] for unit_id in abstraction}
    for before, after in kept:
        required[after].append(before)
    return required
