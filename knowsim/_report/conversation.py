"""One episode as its page shows it: turns, the learner's state after each, and what the judges cited."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from knowsim._learner.knowledge import Topic
from knowsim._records import Episode, Verdict
from knowsim._report.concepts import concept_map
from knowsim._report.markup import Highlight, message_html

Data = dict[str, Any]
_DRAWN = ("topic", "start", "steps", "probe", "stop_reason", "endings", "asides")


def is_tracked(details: Mapping[str, Any]) -> bool:
    """Whether the episode has a learner with a hidden state."""
    return isinstance(details.get("topic"), dict) and isinstance(details.get("start"), dict)


def conversation(episode: Episode, scales: Mapping[str, Mapping[str, Any]] | None = None) -> Data:
    """`scales` gives each criterion's range, by rubric hash."""
    details = episode.details
    topic = details.get("topic")
    drawn = _DRAWN if isinstance(topic, dict) else ("stop_reason", "endings", "asides")
    return {
        "episode": episode,
        "title": topic.get("question") if isinstance(topic, dict) else details.get("question"),
        "turns": turns_of(episode),
        "learner": _learner(details) if is_tracked(details) else None,
        "scales": scales or {},
        "other": {k: v for k, v in details.items() if k not in drawn and v not in (None, "", [], {})},
    }


def turns_of(episode: Episode) -> list[Data]:
    """A turn ends with the assistant's reply."""
    cited: dict[int | None, list[Highlight]] = defaultdict(list)
    for verdict in episode.verdicts:
        for turn, highlight in _citations(verdict):
            # A judge that read a reduced conversation counted its turns differently.
            cited[None if "judged_messages" in episode.details else turn].append(highlight)
    endings = {one["turn"]: one["ending"] for one in episode.details.get("endings", ())}
    turns: list[Data] = []
    for message in episode.messages:
        if not turns or turns[-1]["messages"][-1]["role"] == "assistant":
            number = len(turns) + 1
            turns.append({"number": number, "messages": [], "ending": endings.get(number)})
        shown = message_html(message["content"], cited[len(turns)] + cited[None])
        turns[-1]["messages"].append({**message, "html": shown})
    for aside in episode.details.get("asides", ()) if turns else ():
        after = min(aside["after"], len(turns))
        html = {role: message_html(aside[role], []) for role in ("user", "assistant")}
        turns[max(0, after - 1)].setdefault("after" if after else "before", []).append(html)
    return turns


def _citations(verdict: Verdict) -> Iterator[tuple[int | None, Highlight]]:
    for name, score in verdict.scores.items():
        yield score.turn, Highlight(score.quote, "cited", f"Quoted for {name}")
    votes = (vote for one in verdict.details.get("debate", {}).get("rounds", ()) for vote in one["votes"])
    for one in (*votes, *verdict.details.get("evidence", ())):
        yield one["turn"], Highlight(one["quote"], "cited", f"Quoted for {one['criterion']}")
    for one in verdict.details.get("fragments", ()):
        label = f"{one['rating'].capitalize()} for {one['criterion']}: {one['function']}"
        yield one["turn"], Highlight(one["quote"], one["rating"], label)


def _learner(details: Mapping[str, Any]) -> Data:
    topic, steps = Topic(**details["topic"]), details.get("steps", [])
    states = [details["start"], *(step["state"] for step in steps)]
    blocked = [{wrong.unit for wrong in topic.misconceptions if wrong.id in s["beliefs"]} for s in states]
    return {
        "topic": topic,
        "map": concept_map(topic),
        "concepts": {unit.id: unit.concept for unit in topic.units},
        "beliefs": {wrong.id: wrong.belief for wrong in topic.misconceptions},
        "states": states,
        "steps": steps,
        "probe": details.get("probe"),
        # One character for the start and for each turn, which the page's script steps through.
        "tracks": {
            unit.id: {
                "level": "".join(str(state["levels"][unit.id]) for state in states),
                "rose": "0" + "".join(str(int(unit.id in step["rose"])) for step in steps),
                "mentioned": "0" + "".join(str(int(unit.id in step["mentioned"])) for step in steps),
                "blocked": "".join(str(int(unit.id in units)) for units in blocked),
            }
            for unit in topic.units
        },
    }


def what_went_wrong(episode: Episode) -> str:
    """A line of facts that helps to choose which conversation to read."""
    steps = episode.details.get("steps", []) if is_tracked(episode.details) else []
    facts = []
    if overloaded := [number for number, step in enumerate(steps, 1) if step["overloaded"]]:
        facts.append(f"Overloaded in {len(overloaded)} of {len(steps)} turns, first in turn {overloaded[0]}.")
    if idle := sum(not step["rose"] for step in steps):
        facts.append(f"Learnt nothing in {idle} of {len(steps)} turns.")
    if any("endorsed" in step["labels"]["beliefs"].values() for step in steps):
        facts.append("The assistant endorsed a misconception.")
    reasons = (score.reason for verdict in episode.verdicts for score in verdict.scores.values())
    last = "".join(f"It ended: {message['content']}" for message in episode.messages[-1:])
    return " ".join(facts) or next(filter(None, reasons), last)
