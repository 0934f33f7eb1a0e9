"""Seeded starting states."""

import random
from collections.abc import Mapping, Sequence

from knowsim._learner.knowledge.rule import exact
from knowsim._learner.knowledge.state import (
    KNOWS_WELL,
    LEVEL_NAMES,
    PARTIAL,
    STRUGGLING,
    UNAWARE,
    KnowledgeState,
)
from knowsim._learner.knowledge.topic import Topic
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.hashing import derive_seed

# Shares of units that start known well, on the frontier, and merely heard of.
_SHARES = {"novice": (0.10, 0.10, 0.30), "intermediate": (0.55, 0.25, 0.20), "advanced": (0.80, 0.20, 0.10)}
USER_LEVELS = tuple(_SHARES)


def starting_state(
    topic: Topic,
    level: str,
    seed: int,
    *,
    levels: Mapping[str, int | str] | None = None,
    beliefs: Sequence[str] | None = None,
) -> KnowledgeState:
    """Given levels and beliefs win, then the topic's own starting state; the rest comes from the seed."""
    given = levels if levels is not None else topic.starting_states.get(level)
    if given is not None:
        start = _read_levels(topic, given)
    elif level in _SHARES:
        start = _sample_levels(topic, level, random.Random(seed))
    else:
        raise unknown_name("level", level, [*USER_LEVELS, *topic.starting_states])
    if beliefs is None:
        beliefs = _sample_beliefs(topic, start, random.Random(derive_seed(seed, "beliefs")))
    known = {wrong.id: wrong for wrong in topic.misconceptions}
    for belief_id in beliefs:
        if belief_id not in known:
            raise unknown_name("misconception", belief_id, known)
        start[known[belief_id].unit] = min(PARTIAL, start[known[belief_id].unit])
    return KnowledgeState(start, {belief_id: known[belief_id].strength for belief_id in beliefs})


def _read_levels(topic: Topic, given: Mapping[str, int | str]) -> dict[str, int]:
    ids = [unit.id for unit in topic.units]
    if odd := sorted(set(ids) ^ set(given)):
        cause = "leaves out the" if odd[0] in ids else "names the unknown"
        raise InputError(f"The starting state of {topic.id!r} {cause} unit {odd[0]!r}.")
    numbers: dict[int | str, int] = {key: n for n, name in enumerate(LEVEL_NAMES) for key in (n, name)}
    for unit_id, value in given.items():
        if value not in numbers:
            raise unknown_name(f"level of unit {unit_id!r}:", str(value), LEVEL_NAMES)
    return {unit_id: numbers[given[unit_id]] for unit_id in ids}


def _sample_levels(topic: Topic, level: str, rng: random.Random) -> dict[str, int]:
    size = len(topic.units)
    known_count, frontier_count, heard_count = (round(exact(share) * size) for share in _SHARES[level])
    levels = {unit.id: UNAWARE for unit in topic.units}
    rest = rng.sample(topic.units, size)

    def known_among(ids: Sequence[str]) -> int:
        return sum(levels[unit_id] == KNOWS_WELL for unit_id in ids)

    wanted = max(1, min(size - 1, known_count))
    while size - len(rest) < wanted:
        for unit in list(rest):
            if size - len(rest) < wanted and known_among(unit.requires) == len(unit.requires):
                levels[unit.id] = KNOWS_WELL
                rest.remove(unit)

    frontier = [unit for unit in rest if not unit.requires or known_among(unit.requires)]
    room = max(1, min(len(rest) - 1, frontier_count)) if len(rest) > 1 else 0
    for unit in rng.sample(frontier, min(room, len(frontier))):
        half_known = unit.requires and 2 * known_among(unit.requires) >= len(unit.requires)
        levels[unit.id] = PARTIAL if half_known else STRUGGLING
        rest.remove(unit)

    rest.sort(key=lambda unit: not any(levels[before] for before in unit.requires))
    for unit in rest[:heard_count]:
        levels[unit.id] = STRUGGLING
    return levels


def _sample_beliefs(topic: Topic, levels: Mapping[str, int], rng: random.Random) -> list[str]:
    if not topic.misconceptions:
        return []
    fitting = [wrong.id for wrong in topic.misconceptions if levels[wrong.unit] < KNOWS_WELL]
    held = [belief_id for belief_id in fitting if rng.random() < 0.5]
    if len(held) == len(topic.misconceptions):
        held.remove(rng.choice(held))  # The probe needs one that is not held, as a distractor.
    # One who knows every unit that has a misconception would not hold a beginner's.
    deepest = max(topic.misconceptions, key=lambda wrong: topic.depths[wrong.unit])
    return held or [rng.choice(fitting or [deepest.id])]
