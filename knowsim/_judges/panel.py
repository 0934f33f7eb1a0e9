"""Several judges: an independent panel, or a debate in ChatEval's three strategies (arXiv 2308.07201)."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, TypeVar

from knowsim._judges.judge import Expected, ExpectedCalls, GraphJudge, Judge
from knowsim._judges.material import by_needs
from knowsim._judges.member import Member
from knowsim._judges.rubrics import Rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import SingleJudge, prompts_of, rating_calls, way_of
from knowsim._judges.votes import AGGREGATES
from knowsim._models import Model
from knowsim._util.errors import InputError, unknown_name

M = TypeVar("M", bound=Member | Judge)
STRATEGIES = ("one-by-one", "simultaneous", "summarised")
# Two graph steps a round keep a debate within LangGraph's lowest recursion limit, 25.
MAX_ROUNDS = 10


def strategy_named(name: str) -> str:
    spelled = str(name).strip().lower().replace("_", "-").replace("summarized", "summarised")
    if spelled not in STRATEGIES:
        raise unknown_name("debate strategy", str(name), STRATEGIES)
    return spelled


def check_aggregate(name: str) -> None:
    if name not in AGGREGATES:
        raise unknown_name("aggregate", str(name), AGGREGATES)


def check_rubric(judge: Any, rubric: Rubric) -> None:
    if judge.rubric.hash != rubric.hash:
        raise InputError(
            f"The judge {judge.name} scores version {judge.rubric.version} of {judge.rubric.name!r}, but "
            f"version {rubric.version} of {rubric.name!r} is needed here. Give that rubric to the judge."
        )


def by_name(members: Sequence[M]) -> dict[str, M]:
    seen: Counter[str] = Counter()
    named: dict[str, M] = {}
    for member in members:
        name = member.name
        while name in named:
            seen[member.name] += 1
            name = f"{member.name} #{seen[member.name] + 1}"
        named[name] = member
    return named


class Panel(GraphJudge):
    """The first round is always independent. With a strategy, members then discuss what they disagree on."""

    def __init__(
        self,
        members: Sequence[Member | Judge],
        rubric: RubricSource,
        *,
        strategy: str | None = None,
        rounds: int = 1,
        aggregate: str = "mean",
        summariser: Member | None = None,
    ) -> None:
        check_aggregate(aggregate)
        if len(members) < 2:
            raise InputError(f"A panel or debate needs at least two members, not {len(members)}.")
        self.strategy = None if strategy is None else strategy_named(strategy)
        if self.strategy and not (isinstance(rounds, int) and 2 <= rounds <= MAX_ROUNDS):
            raise InputError(f"A debate has 2 to {MAX_ROUNDS} rounds, the first independent, not {rounds}.")
        self.rounds, self.aggregate = rounds, aggregate
        self.members: dict[str, Member | Judge] = by_name(
            [one.member if isinstance(one, SingleJudge) else one for one in members]
        )
        # A whole judge, such as a function, cannot listen: it votes once, and the others hear it.
        self.speakers = {name: one for name, one in self.members.items() if isinstance(one, Member)}
        if self.strategy and not self.speakers:
            raise InputError("A debate needs at least one member that is a model.")
        if summariser and self.strategy != "summarised":
            raise InputError("A summariser is used only by the strategy 'summarised'.")
        self.summariser = None
        if self.strategy == "summarised":
            self.summariser = summariser or Member(next(iter(self.speakers.values())).model)
        self.prompts = prompts_of(*self.speakers.values()) + ("judges/summarise",) * bool(self.summariser)
        kind = f"{self.strategy} debate" if self.strategy else "panel"
        whose = (one.model.name if isinstance(one, Member) else one.name for one in self.members.values())
        how = "" if aggregate == "mean" else f" by {aggregate}"
        super().__init__(f"{kind} of {len(members)}{how} ({', '.join(dict.fromkeys(whose))})", rubric)
        for member in members:
            if isinstance(member, Judge):
                check_rubric(member, self.rubric)

    def _build(self) -> Any:
        from knowsim._judges.debate import Debate

        return Debate(self).builder()

    def settings(self) -> dict[str, object]:
        return super().settings() | {
            "members": [member.settings() for member in self.members.values()],
            "strategy": self.strategy,
            "rounds": self.rounds,
            "aggregate": self.aggregate,
            "summariser": self.summariser and self.summariser.settings(),
        }

    def models(self) -> list[Model]:
        everyone = filter(None, [*self.members.values(), self.summariser])
        return [
            model for one in everyone for model in ([one.model] if isinstance(one, Member) else one.models())
        ]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        expected: ExpectedCalls = []
        for one in self.members.values():
            if isinstance(one, Member):
                expected += rating_calls(one, self.rubric, input_tokens, self.rounds)
            else:
                expected += one.expected_calls(input_tokens)
        if self.summariser and way_of(self.summariser).synthesises:
            calls = (self.rounds - 1) * len(by_needs(self.rubric.criteria))
            expected.append(Expected("summariser", self.summariser.model, calls, calls * 800, calls * 150))
        return expected
