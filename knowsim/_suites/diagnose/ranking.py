"""Failures counted over many conversations, ranked, and set beside those of a simulation."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Literal, TypedDict, cast
from urllib.parse import urlencode

from knowsim._learner.knowledge import Trajectory
from knowsim._records import Episode
from knowsim._runner.summary import Mean
from knowsim._suites.diagnose.columns import Columns, columns_of
from knowsim._suites.diagnose.failures import KINDS, NEED_OF, Failure, Kind
from knowsim._suites.diagnose.logs import failures_in, reading_in, unread_needs
from knowsim._suites.diagnose.reading import shortened
from knowsim._suites.needs import Need
from knowsim._util.stats import rate_interval

# Where `knowsim view` serves a run, unless that port is taken.
VIEWER = "http://127.0.0.1:7428"
_EXAMPLES, _LONGEST_TEXT = 3, 600
_RATING = re.compile(r"(^|[._])(rating|stars|csat|satisfaction|thumbs(_up)?|feedback|score)$")

Match = Literal[
    "both", "rarer in the simulation", "commoner in the simulation", "logs only", "simulation only"
]


class Example(TypedDict):
    episode: str
    turn: int
    quote: str
    reply: str
    link: str


class Rating(TypedDict):
    column: str
    with_it: float
    without_it: float


class Cost(TypedDict):
    text: str
    # In a run. Failures of one turn share its loss, so these do not add up.
    steps_lost: int | None
    # In logs: conversations that ended with the need unmet.
    never_met: int | None
    rating: Rating | None


class Recurring(TypedDict):
    """One assistant's failures of one kind. `count` is of turns, and `share` of conversations."""

    assistant: str
    kind: Kind
    title: str
    count: int
    conversations: int
    share: Mean
    cost: Cost
    examples: list[Example]
    change: str


class Matched(TypedDict):
    kind: Kind
    title: str
    # The simulated assistant.
    assistant: str
    logs: Mean
    simulation: Mean
    found_in: Match


@dataclass(frozen=True)
class Conversation:
    """What a diagnosis keeps of an episode."""

    id: str
    assistant: str
    cluster: str
    columns: Columns
    failures: list[Failure]
    unread: set[Need]

    @classmethod
    def of(cls, episode: Episode) -> "Conversation | None":
        """None if it has neither a reading nor a hidden state, and so is evidence of nothing."""
        if episode.status != "complete" or not (reading_in(episode) or Trajectory.of(episode)):
            return None
        names = (episode.id, episode.assistant, episode.cluster or episode.id)
        return cls(*names, columns_of(episode), failures_in(episode), unread_needs(episode))

    def having(self, kind: Kind) -> list[Failure]:
        return [one for one in self.failures if one.kind == kind]


def ranked(conversations: Iterable[Conversation]) -> list[Recurring]:
    """By the learning lost in a run, and in logs by the conversations that have the failure."""
    found = [
        _recurring(kind, _read_for(kind, own))
        for own in _by_assistant(conversations).values()
        for kind in KINDS
        if any(one.having(kind) for one in own)
    ]
    return sorted(
        found, key=lambda one: (-(one["cost"]["steps_lost"] or 0), -one["conversations"], -one["count"])
    )


def _by_assistant(conversations: Iterable[Conversation]) -> dict[str, list[Conversation]]:
    found = defaultdict(list)
    for one in conversations:
        found[one.assistant].append(one)
    return dict(sorted(found.items()))


def _read_for(kind: Kind, conversations: Iterable[Conversation]) -> list[Conversation]:
    return [one for one in conversations if NEED_OF.get(kind) not in one.unread]


def _share(has_it: Iterable[bool], conversations: Sequence[Conversation]) -> Mean:
    return cast(Mean, asdict(rate_interval(has_it, [one.cluster for one in conversations])))


def _recurring(kind: Kind, conversations: Sequence[Conversation]) -> Recurring:
    hit = [(one, failures) for one in conversations if (failures := one.having(kind))]
    return Recurring(
        assistant=conversations[0].assistant,
        kind=kind,
        title=KINDS[kind].title,
        count=sum(len(failures) for _, failures in hit),
        conversations=len(hit),
        share=_share((bool(one.having(kind)) for one in conversations), conversations),
        cost=_cost(kind, [failures for _, failures in hit], conversations),
        examples=_examples(hit),
        change=KINDS[kind].change,
    )


def _cost(kind: Kind, hit: Sequence[Sequence[Failure]], conversations: Sequence[Conversation]) -> Cost:
    if losses := [one.cost for failures in hit for one in failures if one.cost is not None]:
        text = f"{sum(losses)} step{'s' * (sum(losses) != 1)} of learning lost in those turns"
        return Cost(text=text, steps_lost=sum(losses), never_met=None, rating=None)
    never_met = sum(any(one.never_met for one in failures) for failures in hit)
    text = f"the need was never met in {never_met} of them" if never_met else "a later reply made up for each"
    if rating := next(_ratings(kind, conversations), None):
        text += (
            f"; {rating['column']} {rating['with_it']:.2f}, against {rating['without_it']:.2f} in the rest"
        )
    return Cost(text=text, steps_lost=None, never_met=never_met, rating=rating)


def _ratings(kind: Kind, conversations: Sequence[Conversation]) -> Iterator[Rating]:
    names = {name for one in conversations for name in one.columns if _RATING.search(name)}
    for name in sorted(names, key=lambda name: ("rating" not in name, name)):
        sides: dict[bool, list[float]] = defaultdict(list)
        for one in conversations:
            if isinstance(value := one.columns.get(name), float):
                sides[bool(one.having(kind))].append(value)
        if len(sides) == 2:
            yield Rating(column=name, with_it=fmean(sides[True]), without_it=fmean(sides[False]))


def _examples(hit: Sequence[tuple[Conversation, Sequence[Failure]]]) -> list[Example]:
    """The costliest, from different topics and conversations where there are enough."""
    every = sorted(
        ((one, failure) for one, failures in hit for failure in failures),
        key=lambda pair: -(pair[1].cost or pair[1].never_met or 0),
    )
    taken: list[tuple[Conversation, Failure]] = []
    while every and len(taken) < _EXAMPLES:
        repeats = [
            sum(
                (one.cluster == other.cluster) + (one is other) + (new.quote == old.quote)
                for other, old in taken
            )
            for one, new in every
        ]
        taken.append(every.pop(repeats.index(min(repeats))))
    return [
        Example(
            episode=one.id,
            turn=failure.turn,
            quote=failure.quote,
            reply=shortened(failure.reply, _LONGEST_TEXT),
            link=f"{VIEWER}/conversation?{urlencode({'id': one.id}, errors='replace')}#turn-{failure.turn}",
        )
        for one, failure in taken
    ]


def matched(logs: Sequence[Conversation], simulated: Iterable[Conversation]) -> list[Matched]:
    """Each failure that either source has. Of the simulated ones, only those that a log would show count."""
    found = []
    for assistant, own in _by_assistant(simulated).items():
        for kind in NEED_OF:
            if not (read := _read_for(kind, logs)):
                continue
            real = _share((bool(one.having(kind)) for one in read), read)
            played = _share((any(failure.in_words for failure in one.having(kind)) for one in own), own)
            if real["mean"] or played["mean"]:
                found.append(
                    Matched(
                        kind=kind,
                        title=KINDS[kind].title,
                        assistant=assistant,
                        logs=real,
                        simulation=played,
                        found_in=_match(real, played),
                    )
                )
    return sorted(found, key=lambda one: (one["assistant"], -one["logs"]["mean"]))


def _match(real: Mean, played: Mean) -> Match:
    if not (real["mean"] and played["mean"]):
        return "logs only" if real["mean"] else "simulation only"
    if _is_below(played, real):
        return "rarer in the simulation"
    return "commoner in the simulation" if _is_below(real, played) else "both"


def _is_below(one: Mean, other: Mean) -> bool:
    return one["high"] is not None and other["low"] is not None and one["high"] < other["low"]
