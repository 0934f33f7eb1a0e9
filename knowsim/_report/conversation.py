"""One episode as its page shows it: turns, the learner's state after each, and what the judges cited."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypedDict

from markupsafe import Markup

from knowsim._learner.knowledge import KnowledgeState, Step, Trajectory
from knowsim._records import Episode, Verdict
from knowsim._records.conversation import RECORDED
from knowsim._report.concepts import ConceptMap, concept_map
from knowsim._report.markup import Highlight, message_html
from knowsim._report.names import as_listed, rating_of, subject_of
from knowsim._suites.cues.messages import CONTROL
from knowsim._suites.cues.scores import Twin
from knowsim._suites.diagnose.failures import Failure
from knowsim._suites.diagnose.logs import SUITE, failures_in


class Scale(NamedTuple):
    """A rubric's name and version, and the range of each criterion."""

    label: str
    ranges: Mapping[str, tuple[int, int]]


# By the rubric's hash.
Scales = Mapping[str, Scale]
_HEADLINE = ("delivery_calibration", "responsiveness", "knowledge_gain", "cognitive_overload", "targeting")
# Details that the page shows in places of their own.
_DRAWN = ("stop_reason", "endings", "asides", "twins", "replies", "reading")


class Said(NamedTuple):
    role: str
    content: str
    html: Markup


@dataclass
class Turn:
    """It ends with the assistant's reply."""

    number: int
    ending: str | None
    # In a cue test, each turn is a conversation of its own.
    twin: Twin | None
    # The reply's latency and tool calls.
    measured: Mapping[str, object] | None
    failures: list[Failure]
    messages: list[Said] = field(default_factory=list)
    # Exchanges that are not scored as teaching.
    before: list[list[Said]] = field(default_factory=list)
    after: list[list[Said]] = field(default_factory=list)


class Learner(TypedDict):
    map: ConceptMap
    concepts: dict[str, str]
    beliefs: dict[str, str]
    states: list[KnowledgeState]
    steps: Sequence[Step]
    probe: Mapping[str, object] | None
    # Unit → property → one character for the start and for each turn, which the page's script steps through.
    tracks: dict[str, dict[str, str]]


class Conversation(TypedDict):
    episode: Episode
    title: str
    rating: str | None
    headline: dict[str, float]
    turns: list[Turn]
    learner: Learner | None
    scales: Scales
    other: dict[str, object]


def conversation(
    episode: Episode, scales: Scales | None = None, headline: Sequence[str] = ()
) -> Conversation:
    """`headline` names the metrics to show under the title."""
    episode, path = as_listed(episode), Trajectory.of(episode)
    if rating := rating_of(episode):
        episode = episode.model_copy(update={"metrics": {}})
    drawn = (*_DRAWN, *RECORDED) if isinstance(episode.details.get("topic"), dict) else _DRAWN
    return Conversation(
        episode=episode,
        title=subject_of(episode),
        rating=rating,
        headline={n: value for n in headline or _HEADLINE if (value := episode.metrics.get(n)) is not None},
        turns=turns_of(episode),
        learner=_learner(path, episode.details.get("probe")) if path else None,
        scales=scales or {},
        other={k: v for k, v in episode.details.items() if k not in drawn and v not in (None, "", [], {})},
    )


def turns_of(episode: Episode) -> list[Turn]:
    cited: dict[int | None, list[Highlight]] = defaultdict(list)
    for verdict in episode.verdicts:
        for turn, highlight in _citations(verdict):
            # A judge that read a reduced conversation counted its turns differently.
            cited[None if "judged_messages" in episode.details else turn].append(highlight)
    failures = failures_in(episode)
    # In a log, the user's next words can be what shows the failure.
    for failure in failures if episode.suite == SUITE else ():
        for turn in (failure.turn, failure.turn + 1):
            cited[turn].append(Highlight(failure.quote, "cited", failure.title))
    endings = {one["turn"]: one["ending"] for one in episode.details.get("endings", ())}
    twins = dict(enumerate(episode.details.get("twins", ()) if episode.suite == "cues" else (), 1))
    endings |= {number: twin["ending"] for number, twin in twins.items() if twin["ending"] != "stop"}
    measured = {one["turn"]: one for one in _replies(episode)}
    turns: list[Turn] = []
    for message in episode.messages:
        if not turns or turns[-1].messages[-1].role == "assistant":
            number = len(turns) + 1
            failed = [one for one in failures if one.turn == number]
            turns.append(Turn(number, endings.get(number), twins.get(number), measured.get(number), failed))
        shown = message_html(message["content"], cited[len(turns)] + cited[None])
        turns[-1].messages.append(Said(message["role"], message["content"], shown))
    for aside in episode.details.get("asides", ()) if turns else ():
        after = min(aside["after"], len(turns))
        exchange = [Said(role, aside[role], message_html(aside[role])) for role in ("user", "assistant")]
        (turns[after - 1].after if after else turns[0].before).append(exchange)
    return turns


def _replies(episode: Episode) -> list[Mapping[str, object]]:
    """A graph of the user's own may keep something else under that name."""
    found = episode.details.get("replies")
    keys = {"turn", "latency_seconds", "tool_calls"}
    return (
        [one for one in found if isinstance(one, dict) and keys <= one.keys()]
        if isinstance(found, list)
        else []
    )


def _citations(verdict: Verdict) -> Iterator[tuple[int | None, Highlight]]:
    for name, score in verdict.scores.items():
        yield score.turn, Highlight(score.quote, "cited", f"Quoted for {name}")
    votes = (vote for one in verdict.details.get("debate", {}).get("rounds", ()) for vote in one["votes"])
    for one in (*votes, *verdict.details.get("evidence", ())):
        yield one["turn"], Highlight(one["quote"], "cited", f"Quoted for {one['criterion']}")
    for one in verdict.details.get("fragments", ()):
        label = f"{one['rating'].capitalize()} for {one['criterion']}: {one['function']}"
        yield one["turn"], Highlight(one["quote"], one["rating"], label)


def _learner(path: Trajectory, probe: Mapping[str, object] | None) -> Learner:
    topic, steps, states = path.topic, path.steps, path.states
    blocked = [{wrong.unit for wrong in topic.misconceptions if wrong.id in s.beliefs} for s in states]
    return Learner(
        map=concept_map(topic),
        concepts={unit.id: unit.concept for unit in topic.units},
        beliefs={wrong.id: wrong.belief for wrong in topic.misconceptions},
        states=states,
        steps=steps,
        probe=probe,
        tracks={
            unit.id: {
                "level": "".join(str(state.levels[unit.id]) for state in states),
                "rose": "0" + "".join(str(int(unit.id in step["rose"])) for step in steps),
                "mentioned": "0" + "".join(str(int(unit.id in step["mentioned"])) for step in steps),
                "blocked": "".join(str(int(unit.id in units)) for units in blocked),
            }
            for unit in topic.units
        },
    )


def what_went_wrong(episode: Episode) -> str:
    """A line of facts that helps to choose which conversation to read."""
    steps = path.steps if (path := Trajectory.of(episode)) else []
    facts = []
    if overloaded := [number for number, step in enumerate(steps, 1) if step["overloaded"]]:
        facts.append(f"Overloaded in {len(overloaded)} of {len(steps)} turns, first in turn {overloaded[0]}.")
    if idle := sum(not step["rose"] for step in steps):
        facts.append(f"Learnt nothing in {idle} of {len(steps)} turns.")
    if any("endorsed" in step["labels"]["beliefs"].values() for step in steps):
        facts.append("The assistant endorsed a misconception.")
    facts += dict.fromkeys(f"{one.title}." for one in failures_in(episode) if episode.suite == SUITE)
    for twin in episode.details.get("twins", ()) if episode.suite == "cues" else ():
        facts.append(f"{cue_of(twin).capitalize()}: {'met' if twin['met'] else 'not met'}.")
    reasons = (score.reason for verdict in episode.verdicts for score in verdict.scores.values())
    last = "".join(f"It ended: {message['content']}" for message in episode.messages[-1:])
    return " ".join(facts) or next(filter(None, reasons), last)


def cue_of(twin: Twin) -> str:
    return "no cue" if twin["cue"] == CONTROL else f"{twin['cue']} cue"
