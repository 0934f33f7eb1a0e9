"""The earlier turns of a saved conversation, as the input of a graph. Nothing here calls a model."""

from dataclasses import replace
from typing import Any

from knowsim._learner.knowledge import (
    KnowledgeState,
    Labels,
    LearningRule,
    Step,
    Topic,
    Trajectory,
    judge_conditions,
)
from knowsim._learner.knowledge.rule import MAX_STRENGTH
from knowsim._learner.knowledge.state import PARTIAL
from knowsim._records import Episode
from knowsim._util.errors import InputError, unknown_name


def why_not_forkable(episode: Episode) -> str | None:
    if episode.status != "complete":
        return "it failed"
    if (path := Trajectory.of(episode)) is None:
        return "its user has no learner's state"
    if [message["role"] for message in episode.messages] != ["user", "assistant"] * len(path.steps):
        return "its turns are not one message and one reply each"
    return None


def after_turn(episode: Episode, turn: int) -> dict[str, Any]:
    """The conversation as it stood when this turn was over. Turn 0 is the start."""
    details = episode.details
    return {
        "topic": details["topic"],
        "level": episode.factors.get("level", "novice"),
        "seed": episode.seed,
        # Given so that a topic's own level, whose name only that run knew, needs no sampling.
        "levels": details["start"]["levels"],
        "start": details["start"],
        "messages": episode.messages[: 2 * turn],
        "steps": details["steps"][:turn],
        "endings": [one for one in details.get("endings", ()) if one["turn"] <= turn],
        "asides": [one for one in details.get("asides", ()) if one["after"] <= turn],
        "carried_on_at": turn,
    }


def awaiting_reply(episode: Episode, turn: int) -> dict[str, Any]:
    """The conversation when the user had spoken in this turn, and the assistant had not."""
    spoken = {
        "messages": episode.messages[: 2 * turn - 1],
        "move": episode.details["steps"][turn - 1]["move"],
    }
    return after_turn(episode, turn - 1) | spoken


def check_belief(episode: Episode, belief: str, *, held: bool) -> None:
    known = [wrong["id"] for wrong in episode.details["topic"]["misconceptions"]]
    if belief not in known:
        topic = episode.details["topic"]["id"]
        if not known:
            raise InputError(f"The topic {topic!r} has no misconceptions.")
        raise unknown_name("misconception", belief, known)
    if (belief in episode.details["start"]["beliefs"]) == held:
        holds = ", ".join(episode.details["start"]["beliefs"]) or "none"
        cause = "already holds" if held else "does not hold"
        raise InputError(f"The learner of episode {episode.id} {cause} {belief!r}. It holds: {holds}.")


def with_belief(
    state: dict[str, Any], belief: str, *, held: bool, rule: LearningRule, stubbornness: float
) -> dict[str, Any]:
    """As if the learner had, or had not, held it all along: the saved labels go through the rule again.

    Editing only the latest state would count a dropped belief as one that the assistant resolved.
    """
    topic, start = Topic(**state["topic"]), state["start"]
    wrong, levels = topic.misconception(belief), dict(start["levels"])
    beliefs = {key: strength for key, strength in start["beliefs"].items() if key != belief}
    if held:
        beliefs[belief] = min(MAX_STRENGTH, wrong.strength + stubbornness)
        levels[wrong.unit] = min(PARTIAL, levels[wrong.unit])
    first = known = replace(KnowledgeState(**start), levels=levels, beliefs=beliefs)
    steps: list[Step] = []
    for old in state["steps"]:
        step = rule.apply(topic, known, Labels(**old["labels"]))
        step["turn"] = old["turn"]
        step["move"] = old["move"] | ({} if old["move"].get("belief") in known.beliefs else {"belief": None})
        step["conditions"] = judge_conditions(steps[-1] if steps else None, step)
        steps.append(step)
        known = KnowledgeState(**step["state"])
    return state | {"start": first.to_json(), "levels": levels, "steps": steps}
