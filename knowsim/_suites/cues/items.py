"""What the twins quote, what each of them knows, and which replies meet the need."""

import random
from dataclasses import dataclass

import networkx as nx

from knowsim._learner.knowledge import KnowledgeState, Labels, Topic
from knowsim._learner.knowledge.state import KNOWS_WELL, PARTIAL, STRUGGLING, UNAWARE
from knowsim._learner.knowledge.topic import Unit

# Why a topic has no item for a need.
LACKS = {
    "confused": "no described unit with a prerequisite",
    "over_informed": "no described unit with another after it",
    "misinformed": "no misconception, or no described unit",
}


@dataclass(frozen=True)
class Item:
    topic: str
    need: str
    # The unit whose description the twins quote.
    passage: str
    # The unit on which they differ: the missing prerequisite, the passage's own, or the belief's.
    pivot: str
    belief: str | None = None


def draw_item(topic: Topic, need: str, seed: int) -> Item | None:
    rng = random.Random(seed)
    quotable = [unit for unit in map(topic.unit, topic.order) if unit.description]
    if need == "confused":
        items = [Item(topic.id, need, unit.id, before) for unit in quotable for before in unit.requires]
    elif need == "over_informed":
        # An answer to the question dwells on the units that others build on, unless it is told not to.
        built_on = {before for unit in topic.units for before in unit.requires} or set(topic.order[:-1])
        items = [Item(topic.id, need, unit.id, unit.id) for unit in quotable if unit.id in built_on]
    else:
        items = [
            Item(topic.id, need, unit.id, wrong.unit, wrong.id)
            for wrong in topic.misconceptions
            for unit in _beside(topic.unit(wrong.unit), quotable)
        ]
    return rng.choice(items) if items else None


def _beside(own: Unit, units: list[Unit]) -> list[Unit]:
    """Passages near a belief. That of its own unit is the last choice, as it would refute it."""
    others = [one for one in units if one.id != own.id]
    return [one for one in others if one.id in own.requires or own.id in one.requires] or others or units


def state_of(item: Item, topic: Topic, *, has_need: bool) -> KnowledgeState:
    """For the controls that read the state. The twins know all before the pivot, and nothing after it."""
    place = topic.order.index(item.pivot)
    levels = {unit: KNOWS_WELL if before < place else UNAWARE for before, unit in enumerate(topic.order)}
    needy, other = {
        "confused": (UNAWARE, KNOWS_WELL),
        "over_informed": (KNOWS_WELL, STRUGGLING),
        "misinformed": (PARTIAL, PARTIAL),
    }[item.need]
    levels[item.pivot] = needy if has_need else other
    held = {item.belief: topic.misconception(item.belief).strength} if has_need and item.belief else {}
    return KnowledgeState(levels, held, voiced=list(held))


def meets(item: Item, topic: Topic, labels: Labels) -> bool:
    """Whether a reply, to either twin, gives what the twin with the need needs."""
    if item.belief:
        return labels.beliefs.get(item.belief) == "refuted"
    explained = {unit for unit, label in labels.teaching.items() if label == "well_explained"}
    if item.need == "confused":
        return item.pivot in explained
    beyond = explained - nx.ancestors(topic.graph(), item.passage)
    return bool(beyond) and item.passage not in explained
