"""A judge that examines each turn in a step of its own, then scores from what it found."""

import operator
from statistics import fmean
from typing import Annotated, Any

from knowsim._judges.graphs import JudgeState, branch, check_stop, concluded, episode_in, new_builder, node
from knowsim._judges.judge import ExpectedCalls, GraphJudge, unscored
from knowsim._judges.material import Material, applicable, by_needs, material_of, replies, up_to
from knowsim._judges.member import Member, Rating, Remark
from knowsim._judges.rubrics import Criterion
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._judges.single import prompts_of, rate, rating_calls, way_of
from knowsim._judges.votes import Rated
from knowsim._models import Model
from knowsim._records import Score

_TOKENS_A_TURN = 300


class Finding(Rated):
    """One turn's score."""

    step: int
    cut: bool


class EvidenceState(JudgeState, total=False):
    turn: int
    found: Annotated[list[Finding], operator.add]


class EvidenceJudge(GraphJudge):
    """Steps do not see each other's results, so one that errs cannot mislead the rest."""

    def __init__(self, member: Member, rubric: RubricSource = "calibration") -> None:
        self.member, self.prompts = member, prompts_of(member)
        super().__init__(f"evidence ({member.name})", rubric)

    def _build(self) -> Any:
        from langgraph.graph import END, START
        from langgraph.types import Send

        async def plan(state: EvidenceState) -> Any:
            material = state["material"]
            return [
                Send("gather", {"material": material, "turn": r["turn"]}) for r in replies(material)
            ] or "score"

        graph = new_builder(EvidenceState)
        graph.add_node("read", node(self._read)).add_node("gather", branch(self._gather))
        graph.add_node("score", node(self._score))
        graph.add_edge(START, "read").add_conditional_edges("read", node(plan), ["gather", "score"])
        return graph.add_edge("gather", "score").add_edge("score", END)

    async def _read(self, state: EvidenceState) -> EvidenceState:
        return {"material": material_of(episode_in(state))}

    async def _gather(self, state: EvidenceState) -> EvidenceState:
        material, turn = state["material"], state["turn"]
        criteria = [
            one.model_copy(update={"cite": True, "about": "last_reply"})
            for one in applicable(self.rubric, material)
            if any(reply["turn"] == turn for reply in replies(material, one))
        ]
        found: list[Any] = []
        for group in by_needs(criteria):
            rating = await rate(self.member, up_to(material, turn), group)
            found += [
                {
                    "step": turn,
                    "criterion": name,
                    **score.model_dump(),
                    "error": rating.error,
                    "cut": rating.shortened,
                }
                for name, score in rating.scores.items()
            ]
        return {"found": found}

    async def _score(self, state: EvidenceState) -> EvidenceState:
        check_stop(state)
        material, found = state["material"], state["found"]
        ratings = [await self._weigh(material, g, found) for g in by_needs(applicable(self.rubric, material))]
        scores = {name: score for rating in ratings for name, score in rating.scores.items()}
        details: dict[str, object] = {
            "evidence": [{k: v for k, v in one.items() if k not in ("error", "cut")} for one in found]
        }
        if any(one["cut"] for one in found):
            details["shortened"] = True
        errors = [rating.error for rating in ratings]
        errors += [one["error"] for one in found if scores[one["criterion"]].value is None]
        return concluded(self.verdict(scores, errors=errors, details=details), state)

    async def _weigh(self, material: Material, group: list[Criterion], found: list[Finding]) -> Rating:
        remarks, ready = [], []
        settled: dict[str, Score] = {}
        for criterion in group:
            steps = [one for one in found if one["criterion"] == criterion.id]
            good = [one for one in steps if one["value"] is not None]
            if waiting := next((one for one in steps if one["value"] is None and one["error"]), None):
                settled |= unscored([criterion], f"Turn {waiting['step']} was not read. {waiting['reason']}")
                continue
            if steps and not good:
                settled |= unscored([criterion], f"No step found evidence. {steps[0]['reason']}")
                continue
            if good and not way_of(self.member).synthesises:
                settled[criterion.id] = _mean_of(good, len(steps))
                continue
            ready.append(criterion)
            remarks += [
                Remark(f"Turn {one['step']}", f'{one["reason"]} "{one["quote"]}"', criterion.id, one["value"])
                for one in good
            ]
        rating = await rate(self.member, material, ready, remarks, "evidence") if ready else Rating()
        rating.scores |= settled
        return rating

    def settings(self) -> dict[str, object]:
        return self.member.settings() | super().settings()

    def models(self) -> list[Model]:
        return [self.member.model]

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        turns = max(1, input_tokens // _TOKENS_A_TURN)
        steps = rating_calls(self.member, self.rubric, min(input_tokens, 3 * _TOKENS_A_TURN), turns)
        return steps + rating_calls(self.member, self.rubric, input_tokens + 80 * turns)


def _mean_of(steps: list[Finding], planned: int) -> Score:
    value = fmean(one["value"] or 0 for one in steps)
    typical = min(steps, key=lambda one: abs((one["value"] or 0) - value))
    reason = f"The mean of {len(steps)} of {planned} turns."
    return Score(value=value, reason=reason, turn=typical["turn"], quote=typical["quote"])
