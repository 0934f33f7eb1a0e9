"""A panel's graph: read, vote, close the round, then vote again or decide. Its state is plain JSON."""

import operator
from itertools import product
from typing import Annotated, Any, Protocol

from langgraph.graph import END, START
from langgraph.types import Send

from knowsim._judges.graphs import JudgeState, branch, check_stop, concluded, episode_in, new_builder, node
from knowsim._judges.judge import Judge, failure, verdict_or_failure
from knowsim._judges.material import applicable, by_needs, material_of
from knowsim._judges.member import Member, Rating, Remark
from knowsim._judges.prompted_scores import remarks_text
from knowsim._judges.rubrics import Criterion, Rubric
from knowsim._judges.single import rate, way_of
from knowsim._judges.votes import Summary, Vote, combine, record, split, spoilt, values
from knowsim._models import ModelError
from knowsim._records import Score, Verdict
from knowsim._util.prompts import render


class Panel(Protocol):
    """What the graph reads of the panel that builds it."""

    members: dict[str, Member | Judge]
    speakers: dict[str, Member]
    summariser: Member | None
    rubric: Rubric
    strategy: str | None
    rounds: int
    aggregate: str

    def verdict(self, scores: dict[str, Score], *, errors: Any, details: Any) -> Verdict: ...


class DebateState(JudgeState, total=False):
    round: int
    # The criteria that this round is about.
    open: list[str]
    votes: Annotated[list[Vote], operator.add]
    summaries: Annotated[list[Summary], operator.add]
    member: str


class Debate:
    def __init__(self, panel: Panel) -> None:
        self.panel = panel

    def builder(self) -> Any:
        graph = new_builder(DebateState)
        speaking = ["vote", "take_turns"] if self.panel.strategy == "one-by-one" else ["vote"]
        for name in ("read", *speaking, "close_round", "decide"):
            graph.add_node(name, (branch if name in speaking else node)(getattr(self, name)))
        graph.add_edge(START, "read")
        for name in ("read", "close_round"):
            graph.add_conditional_edges(name, node(self.route), [*speaking, "decide"])
        for name in speaking:
            graph.add_edge(name, "close_round")
        return graph.add_edge("decide", END)

    async def read(self, state: DebateState) -> DebateState:
        material = material_of(episode_in(state))
        return {
            "material": material,
            "round": 1,
            "open": [c.id for c in applicable(self.panel.rubric, material)],
        }

    async def route(self, state: DebateState) -> Any:
        if not state["open"]:
            return "decide"
        if state["round"] > 1 and self.panel.strategy == "one-by-one":
            return "take_turns"
        voters = self.panel.members if state["round"] == 1 else self.panel.speakers
        return [Send("vote", {**state, "member": name}) for name in voters]

    async def vote(self, state: DebateState) -> DebateState:
        return {"votes": await self._speak(state["member"], state, state["votes"])}

    async def take_turns(self, state: DebateState) -> DebateState:
        said: list[Vote] = []
        for name in self.panel.speakers:
            said += await self._speak(name, state, state["votes"] + said)
        return {"votes": said}

    async def close_round(self, state: DebateState) -> DebateState:
        check_stop(state)
        goes_on = state["round"] < self.panel.rounds
        votes = state["votes"]
        disputed = [
            name for name in state["open"] if goes_on and split(votes, name) and not spoilt(votes, name)
        ]
        groups = self._groups(disputed) if self.panel.summariser else []
        summaries = [await self._summarise(group, state) for group in groups]
        waiting = {one["needs"] for one in summaries if one.get("error")}
        disputed = [name for name in disputed if self.panel.rubric.criterion(name).needs not in waiting]
        return {"round": state["round"] + 1, "open": disputed, "summaries": summaries}

    async def decide(self, state: DebateState) -> DebateState:
        panel, votes = self.panel, state["votes"]
        criteria = [one.id for one in applicable(panel.rubric, state["material"])]
        scores = {name: combine(votes, name, len(panel.members), panel.aggregate) for name in criteria}
        unheard = [one for one in state["summaries"] if one.get("error")]
        for summary, name in product(unheard, criteria):
            if panel.rubric.criterion(name).needs == summary["needs"] and split(votes, name):
                scores[name] = Score(value=None, reason=f"The summariser failed. {summary['reason']}")
        about = {
            "strategy": panel.strategy or "panel",
            "aggregate": panel.aggregate,
            "members": [*panel.members],
        }
        details: dict[str, object] = {"debate": about | record(votes, state["summaries"], criteria)}
        if any(vote["shortened"] for vote in votes):
            details["shortened"] = True
        errors = [*(vote["error"] for vote in votes), *(one["error"] for one in unheard)]
        return concluded(panel.verdict(scores, errors=errors, details=details), state)

    def _groups(self, names: list[str]) -> list[list[Criterion]]:
        return by_needs([one for one in self.panel.rubric.criteria if one.id in names])

    async def _speak(self, name: str, state: DebateState, heard: list[Vote]) -> list[Vote]:
        member, number = self.panel.members[name], state["round"]
        if isinstance(member, Judge):
            verdict = await verdict_or_failure(member, episode_in(state))
            absent = Score(value=None, reason=verdict.error or "It gave no score.")
            scores = {criterion: verdict.scores.get(criterion, absent) for criterion in state["open"]}
            return _votes(name, number, Rating(scores, verdict.error, "shortened" in verdict.details))
        votes = []
        for group in self._groups(state["open"]):
            remarks = self._remarks(name, group, heard, state["summaries"])
            votes += _votes(name, number, await rate(member, state["material"], group, remarks))
        return votes

    def _remarks(
        self, listener: str, group: list[Criterion], heard: list[Vote], summaries: list[Summary]
    ) -> list[Remark]:
        """Only talk of this group's criteria is passed on, or the hidden state could leak through it."""
        if self.panel.summariser:
            kept = [one for one in summaries if one["needs"] == group[0].needs]
            return [Remark(f"Summary of round {one['round']}", one["text"]) for one in kept]
        return self._said(listener, group, heard)

    def _said(self, listener: str, group: list[Criterion], heard: list[Vote]) -> list[Remark]:
        # Numbers, because judges defer to famous model names.
        labels = {name: f"Judge {place}" for place, name in enumerate(self.panel.members, 1)} | {
            listener: "You"
        }
        wanted = {criterion.id for criterion in group}
        return [
            Remark(labels[vote["member"]], vote["reason"], vote["criterion"], vote["value"])
            for vote in heard
            if vote["criterion"] in wanted and vote["value"] is not None
        ]

    async def _summarise(self, group: list[Criterion], state: DebateState) -> Summary:
        summariser, number = self.panel.summariser, state["round"]
        assert summariser
        scores = {one.id: sorted(values(state["votes"], one.id).values()) for one in group}
        tally = " ".join(
            f"{name} got {', '.join(f'{v:.2g}' for v in given)}." for name, given in scores.items()
        )
        summary = Summary(round=number, needs=group[0].needs, text=tally)
        if not way_of(summariser).synthesises:
            return summary
        said = self._said("", group, [vote for vote in state["votes"] if vote["round"] == number])
        try:
            prompt = summariser.prompt(render("judges/summarise", said=remarks_text("discussion", said)))
            return (
                summary | {"text": await summariser.model.aask(prompt, role="summariser")}
                if said
                else summary
            )
        except ModelError as error:
            summary["reason"], summary["error"] = failure(error)
            return summary


def _votes(member: str, number: int, rating: Rating) -> list[Vote]:
    return [
        Vote(
            round=number,
            member=member,
            criterion=criterion,
            value=score.value,
            reason=score.reason,
            turn=score.turn,
            quote=score.quote,
            error=rating.error,
            shortened=rating.shortened,
        )
        for criterion, score in rating.scores.items()
    ]
