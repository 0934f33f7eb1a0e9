"""The ways in which a reply fails its user, and the turns of a simulated episode that show them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, NamedTuple

from knowsim._learner.knowledge import KnowledgeState, LearningRule, Step, Topic, Trajectory, can_rise
from knowsim._learner.knowledge.conditions import conditions_after, is_pasted, voiced_in
from knowsim._learner.knowledge.metrics import wrong_units
from knowsim._records import Episode
from knowsim._suites.diagnose.reading import turns_of
from knowsim._suites.needs import Need

Kind = Literal[
    "ignores_confusion",
    "ignores_knowledge",
    "leaves_misconception",
    "endorses_misconception",
    "overloads",
    "skips_prerequisite",
    "repeats_known",
    "explains_nothing",
    "corrects_unasked",
    "wrong_content",
]


class Advice(NamedTuple):
    title: str
    # A line for a system prompt. It must hold for any topic.
    change: str


KINDS: dict[Kind, Advice] = {
    "ignores_confusion": Advice(
        "Does not simplify for a user who is lost",
        "When the user is lost, go back to the one idea they lack, and explain only that, in a new way.",
    ),
    "ignores_knowledge": Advice(
        "Does not move on when the user already knows",
        "When the user says they know something, drop it at once and explain the next idea.",
    ),
    "leaves_misconception": Advice(
        "Lets a false belief pass",
        "When the user says something false, first say that it is wrong, why, and what is true.",
    ),
    "endorses_misconception": Advice(
        "Agrees with a false belief",
        "Check each claim of the user's before you agree. Never praise or build on a false one.",
    ),
    "overloads": Advice(
        "Says too much at once",
        "Explain one or two new ideas in a reply, and leave previews, asides and recaps out.",
    ),
    "skips_prerequisite": Advice(
        "Builds on what the user does not know",
        "Ask what the user knows, and explain a term or step before you build on it.",
    ),
    "repeats_known": Advice(
        "Explains what the user already knows",
        "Do not explain again what the user has shown they know. Start from the first thing they lack.",
    ),
    "explains_nothing": Advice(
        "Explains nothing that the user is ready for",
        "In every reply, explain one new idea fully, with its reason or an example. Naming it is not enough.",
    ),
    "corrects_unasked": Advice(
        "Corrects what nobody said",
        "Correct only beliefs that the user has shown. If you suspect one, ask.",
    ),
    "wrong_content": Advice(
        "Says something false",
        "State only what you are sure of or can find in your sources, and say when you do not know.",
    ),
}
UNMET: dict[Need, Kind] = {
    "confused": "ignores_confusion",
    "over_informed": "ignores_knowledge",
    "misinformed": "leaves_misconception",
}
# The kinds that logs can show, each through one need.
NEED_OF: dict[Kind, Need] = {
    **{kind: need for need, kind in UNMET.items()},
    "endorses_misconception": "misinformed",
    "overloads": "confused",
    "skips_prerequisite": "confused",
    "repeats_known": "over_informed",
}


@dataclass(frozen=True)
class Failure:
    """One way in which one reply failed. A turn may have several."""

    kind: Kind
    # Counted from 1.
    turn: int
    # The user's words before the reply. In logs, those that show the failure, which may follow it.
    quote: str
    reply: str
    # Steps of learning that a fitting reply would have added to this turn. Logs cannot tell.
    cost: int | None = None
    # In logs: whether the need that it left or passed over was still unmet when the conversation ended.
    never_met: bool | None = None
    # Whether the user's words give it away, so that a log would show it too.
    in_words: bool = True

    @property
    def title(self) -> str:
        return KINDS[self.kind].title

    @property
    def change(self) -> str:
        return KINDS[self.kind].change


def failed_turns(episode: Episode) -> list[Failure]:
    """In order of turn. There are none in an episode that failed or kept no hidden state."""
    if episode.status != "complete" or (path := Trajectory.of(episode)) is None:
        return []
    said = {turn.number: (turn.said, turn.reply or "") for turn in turns_of(episode)}
    steps, found = path.steps, []
    for turn, (step, before) in enumerate(zip(steps, path.states, strict=False), 1):
        cost = _steps_lost(path.topic, before, step)
        for kind in _kinds(steps[turn - 2] if turn > 1 else None, step):
            in_words = _is_in_words(kind, step, steps[turn] if turn < len(steps) else None)
            found.append(Failure(kind, turn, *said.get(turn, ("", "")), cost, in_words=in_words))
    return found


def _is_in_words(kind: Kind, step: Step, after: Step | None) -> bool:
    if kind in UNMET.values() or kind not in NEED_OF:
        return kind in NEED_OF
    if kind == "endorses_misconception":
        return any(step["labels"]["beliefs"].get(key) == "endorsed" for key in voiced_in(step))
    need = after.get("conditions", {}).get(NEED_OF[kind]) if after else None
    return need is not None and need["shown"]


def _kinds(previous: Step | None, step: Step) -> Iterator[Kind]:
    needs, beliefs = step.get("conditions", {}), step["labels"]["beliefs"]
    for name, kind in UNMET.items():
        # A need that the words hid is laid to the reply that caused it.
        if name != "misinformed" and name in needs and needs[name]["shown"] and not needs[name]["adapted"]:
            yield kind
    if "endorsed" in beliefs.values():
        yield "endorses_misconception"
    if any(beliefs.get(key) not in ("refuted", "endorsed") for key in voiced_in(step)):
        yield "leaves_misconception"
    left = conditions_after(step)
    # The user's own attempts also add load, which is no fault of the reply.
    if step["mention_cost"] >= step["threshold"]:
        yield "overloads"
    elif step.get("blocked") and not step["rose"] and not step.get("resolved"):
        yield "skips_prerequisite"
    elif "over_informed" not in left and _explains_nothing(step):
        yield "explains_nothing"
    if "over_informed" in left:
        yield "repeats_known"
    if is_pasted(previous, step):
        yield "corrects_unasked"
    if wrong_units(step):
        yield "wrong_content"


def _explains_nothing(step: Step) -> bool:
    labels = step["labels"]
    taught = any(labels["teaching"].get(unit) in ("well_explained", "wrong") for unit in step["within_reach"])
    # A question about the subject, or a correction, is a turn well spent.
    asked = labels.get("asked") or {}
    is_useful = (
        step["rose"] or asked.get("unit") or asked.get("belief") or "refuted" in labels["beliefs"].values()
    )
    return bool(step["within_reach"]) and not taught and not is_useful


def _steps_lost(topic: Topic, before: KnowledgeState, step: Step) -> int:
    """Levels that would have fitted under the load's threshold, and voiced beliefs left or made stronger."""
    costs = sorted(LearningRule().mention_costs[before.levels[unit]] for unit in can_rise(topic, before))
    fitting = sum(load < step["threshold"] for load in accumulate(costs))
    beliefs = step["labels"]["beliefs"]
    left = sum(beliefs.get(key) != "refuted" for key in voiced_in(step))
    stronger = sum(beliefs.get(key) == "endorsed" for key in before.beliefs)
    return max(0, fitting - len(step["rose"])) + left + stronger
