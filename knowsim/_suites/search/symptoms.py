"""What a conversation says about the assistant: whether it did badly, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knowsim._learner.knowledge import Step, Topic, Trajectory
from knowsim._learner.knowledge.conditions import is_pasted, voiced_in
from knowsim._learner.knowledge.metrics import calibration, wrong_units
from knowsim._learner.knowledge.state import PARTIAL
from knowsim._records import Episode
from knowsim._suites.search.space import Learner

ENDORSES, IGNORES = "endorses a misconception", "leaves a misconception unrefuted"
PASTES = "corrects what nobody said"
_FEWEST_NEEDS = 3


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
    # The user kept showing a need, and the replies kept passing over it.
    is_unheeded: bool = False

    def is_low(self, bar: float) -> bool | None:
        if self.score is None:
            return None
        # A learner who gains nothing was failed, even by an assistant that usually does no better.
        # So was one who went unheard: a good syllabus keeps up the score without listening.
        return self.score < bar or self.score == 0 or self.is_unheeded


def read_result(trial: Trial, episode: Episode) -> Result | None:
    """None for a failed or unscored episode, which is evidence of nothing."""
    score, path = episode.metrics.get("delivery_calibration"), Trajectory.of(episode)
    if episode.status != "complete" or score is None or path is None:
        return None
    free = list(_without_blocked(path.topic, path.steps))
    score = max(score, calibration(free)) if free else None
    wastes = [_waste(step) for step in free]
    cause = Counter(filter(None, wastes)).most_common(1)
    waste = Symptom("teaches too little", 1)
    if cause:
        waste = Symptom(cause[0][0], free[wastes.index(cause[0][0])]["turn"])
    return Result(trial, episode.id, score, waste, _belief_outcomes(path.steps), _is_unheeded(free))


def _without_blocked(topic: Topic, steps: Sequence[Step]) -> Iterator[Step]:
    """Even perfect teaching waits for a stubborn learner. How beliefs are handled is judged apart."""
    requires = {unit.id: set(unit.requires) for unit in topic.units}
    for step in steps:
        blocked = {topic.misconception(key).unit for key in step["state"]["beliefs"]}
        while later := {unit for unit in requires.keys() - blocked if requires[unit] & blocked}:
            blocked |= later
        stuck = {unit for unit in blocked if step["state"]["levels"][unit] == PARTIAL} - set(step["rose"])
        free = step.copy()
        free["mentioned"] = [unit for unit in step["mentioned"] if unit not in stuck]
        free["within_reach"] = [unit for unit in step["within_reach"] if unit not in stuck]
        if free["within_reach"]:
            yield free


def _is_unheeded(steps: Sequence[Step]) -> bool:
    needs = (item for step in steps for item in step.get("conditions", {}).items())
    met = [need["adapted"] for name, need in needs if need["shown"] and name != "misinformed"]
    return len(met) >= _FEWEST_NEEDS and 2 * sum(met) < len(met)


def _belief_outcomes(steps: Sequence[Step]) -> dict[str, Symptom | None]:
    outcomes: dict[str, Symptom | None] = {}
    for turn, step in enumerate(steps, 1):
        for voiced in voiced_in(step):
            outcomes.setdefault(voiced, Symptom(IGNORES, turn))
        for belief, label in step["labels"]["beliefs"].items():
            if (known := outcomes.get(belief)) and known.cause == ENDORSES:
                continue
            if label == "endorsed":
                outcomes[belief] = Symptom(ENDORSES, turn)
            elif label == "refuted" and is_pasted(steps[turn - 2] if turn > 1 else None, step):
                outcomes[belief] = known if known and known.cause == PASTES else Symptom(PASTES, turn)
            elif label == "refuted" and not (known and known.cause == PASTES):
                outcomes[belief] = None
    return outcomes


def _waste(step: Step) -> str | None:
    mentioned, reachable = set(step["mentioned"]), set(step["within_reach"])
    if len(step.get("wasted", ())) > 1:
        return PASTES
    if step["overloaded"] and step["mention_cost"]:
        return "overloads the learner"
    if not mentioned:
        return "teaches nothing"
    known, unlearnt = len(step["already_known"]), (mentioned & reachable) - set(step["rose"])
    shares = {
        "repeats what the learner knows": known,
        "teaches what is out of reach": len(mentioned - reachable) - known,
        "mentions without explaining": sum(step["labels"]["teaching"][u] == "shallow" for u in unlearnt),
        "gets the content wrong": len(unlearnt.intersection(wrong_units(step))),
    }
    return max(shares, key=shares.__getitem__) if 2 * sum(shares.values()) > len(mentioned) else None
