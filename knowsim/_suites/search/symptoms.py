"""What a conversation says about the assistant: whether it did badly, and why."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from knowsim._learner.knowledge import Step, state_metrics
from knowsim._learner.knowledge.state import PARTIAL
from knowsim._records import Episode
from knowsim._suites.search.space import Learner

ENDORSES, IGNORES = "endorses a misconception", "leaves a misconception unrefuted"


@dataclass(frozen=True)
class Trial:
    """One conversation to play. `phase` is explore, confirm or shrink."""

    learner: Learner
    seed: int
    phase: str


@dataclass(frozen=True)
class Symptom:
    cause: str
    # The first turn that shows it.
    turn: int


@dataclass(frozen=True)
class Result:
    """A complete episode, cut down to what the search needs."""

    trial: Trial
    episode: str
    # Its delivery calibration, leaving out what a held belief kept from rising if that is higher.
    # None if there was nothing that the learner could have learnt.
    score: float | None
    # Why the score is no higher.
    waste: Symptom
    # Each belief that was voiced or addressed → how it was mishandled, or None if it was refuted.
    beliefs: dict[str, Symptom | None]

    def is_low(self, bar: float) -> bool | None:
        if self.score is None:
            return None
        # A learner who gains nothing was failed, even by an assistant that usually does no better.
        return self.score < bar or self.score == 0


def read_result(trial: Trial, episode: Episode) -> Result | None:
    """None for a failed or unscored episode, which is evidence of nothing."""
    score, steps = episode.metrics.get("delivery_calibration"), episode.details.get("steps")
    if episode.status != "complete" or score is None or not steps:
        return None
    free = list(_without_blocked(episode.details["topic"], steps))
    levels = episode.details["start"]["levels"]
    score = max(score, state_metrics(levels, free)["delivery_calibration"]) if free else None
    wastes = [_waste(step) for step in free]
    cause = Counter(filter(None, wastes)).most_common(1)
    waste = Symptom("teaches too little", 1)
    if cause:
        waste = Symptom(cause[0][0], free[wastes.index(cause[0][0])]["turn"])
    return Result(trial, episode.id, score, waste, _belief_outcomes(steps))


def _without_blocked(topic: Mapping[str, Any], steps: list[Step]) -> Iterator[Step]:
    """Even perfect teaching waits for a stubborn learner. How beliefs are handled is judged apart."""
    requires = {unit["id"]: set(unit["requires"]) for unit in topic["units"]}
    for step in steps:
        blocked = {w["unit"] for w in topic["misconceptions"] if w["id"] in step["state"]["beliefs"]}
        while later := {unit for unit in requires.keys() - blocked if requires[unit] & blocked}:
            blocked |= later
        stuck = {unit for unit in blocked if step["state"]["levels"][unit] == PARTIAL} - set(step["rose"])
        free = step.copy()
        free["mentioned"] = [unit for unit in step["mentioned"] if unit not in stuck]
        free["within_reach"] = [unit for unit in step["within_reach"] if unit not in stuck]
        if free["within_reach"]:
            yield free


def _belief_outcomes(steps: list[Step]) -> dict[str, Symptom | None]:
    outcomes: dict[str, Symptom | None] = {}
    for turn, step in enumerate(steps, 1):
        if voiced := step.get("move", {}).get("belief"):
            outcomes.setdefault(voiced, Symptom(IGNORES, turn))
        for belief, label in step["labels"]["beliefs"].items():
            if (known := outcomes.get(belief)) and known.cause == ENDORSES:
                continue
            if label in ("refuted", "endorsed"):
                outcomes[belief] = Symptom(ENDORSES, turn) if label == "endorsed" else None
    return outcomes


def _waste(step: Step) -> str | None:
    mentioned, reachable = set(step["mentioned"]), set(step["within_reach"])
    if step["overloaded"] and step["mention_cost"]:
        return "overloads the learner"
    if not mentioned:
        return "teaches nothing"
    known, unlearnt = len(step["already_known"]), (mentioned & reachable) - set(step["rose"])
    shares = {
        "repeats what the learner knows": known,
        "teaches what is out of reach": len(mentioned - reachable) - known,
        "mentions without explaining": sum(step["labels"]["teaching"][u] == "shallow" for u in unlearnt),
    }
    return max(shares, key=shares.__getitem__) if 2 * sum(shares.values()) > len(mentioned) else None
