"""What holding conversations and rating people's conversations share: the agent, in its personas."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from knowsim._judges import Judge
from knowsim._judges.judge import ExpectedCalls
from knowsim._judges.panel import Panel
from knowsim._judges.rubrics.families import family_warnings
from knowsim._judges.votes import member_warnings
from knowsim._learner.personas import Persona
from knowsim._models import Model
from knowsim._models.roles import load_role
from knowsim._records import Store
from knowsim._runner import Job, Suite
from knowsim._runner.results import Definition, Findings, Parts, Rows, tables_of
from knowsim._runner.settings.jobs import IqaSettings
from knowsim._suites.iqa import mixtures
from knowsim._suites.iqa.crowd import personas_of, rater_for, read_mix, shares_of, with_default
from knowsim._suites.iqa.reading import Source
from knowsim._suites.iqa.scores import RATINGS, Scores
from knowsim._util.errors import InputError

BOUNDS: dict[str, tuple[float, float]] = {**dict.fromkeys(RATINGS, (1, 5)), "accuracy": (0, 1)}
FOR_CONVERSATIONS = ("assistants", "system_prompt", "history", "turns", "baselines", "halie_models")
# The summary's key → a title and its rows.
Tables = dict[str, tuple[str, mixtures.Rows]]


class IqaFindings(Findings, total=False):
    weights: Mapping[str, float]
    mixture: Rows
    with_default: Rows
    sensitivity: Rows
    tipping_points: Rows
    ranking: Rows
    reversals: Rows
    correlations: Rows


def agent_model(plan: IqaSettings) -> Model:
    if isinstance(plan.user, str) and plan.user.startswith("control:"):
        raise InputError(f"{plan.user} cannot play the evaluation agent. Name a model as --user.")
    return load_role("local" if plan.user is None else plan.user)


class AgentSuite(Suite):
    name = "iqa"

    def __init__(self, plan: IqaSettings, source: Source) -> None:
        self.plan, self.source, self.user = plan, source, agent_model(plan)
        mix = read_mix(plan.mix)
        self.personas = personas_of(plan.personas or list(mix))
        self.shares = shares_of(mix, list(self.personas))
        self.raters = {name: self._rater_for(persona) for name, persona in self.personas.items()}

    def _rater_for(self, persona: Persona) -> Judge | None:
        plan = self.plan
        return rater_for(
            persona, self.user, plan.judge, debate=plan.debate, debias=plan.debias, rounds=plan.debate_rounds
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # With the questions themselves, because a cluster's workers may not have the files.
        return type(self), (self.plan, self.source)

    def settings(self) -> Definition:
        """The weights are left out, so that a finished run can be weighed again with no new calls."""
        rater = self._rater_for(personas_of([])["standard"])
        named = ("rate_transcripts", "debias", "seed")
        rating = {"judge": rater and rater.settings(), "rater_sees_key": self.plan.rater_sees_key or None}
        return {name: getattr(self.plan, name) for name in named} | rating

    def parts(self) -> Parts:
        return {
            "personas": {
                name: {"manner": one.manner, "wants": one.wants or None}
                for name, one in self.personas.items()
            }
        }

    def models(self) -> Sequence[Model]:
        return self._rating_models()

    def _rating_models(self) -> list[Model]:
        return list(
            {one.name: one for rater in self.raters.values() if rater for one in rater.models()}.values()
        )

    def rating_calls(self, job: Job, tokens: int) -> ExpectedCalls:
        rater = self.raters[job.factors["persona"]]
        return rater.expected_calls(tokens) if rater else []

    def rater_warnings(self, scores: Scores, store: Store) -> list[str]:
        tested = (self.model_behind(name) for name in scores.assistants)
        has_panel = any(isinstance(rater, Panel) for rater in self.raters.values())
        members = member_warnings(store.episodes()) if has_panel else []
        return family_warnings(tested, [model.name for model in self._rating_models()]) + members

    def model_behind(self, assistant: str) -> str:
        return assistant

    def crowd_tables(self, scores: Scores) -> Tables:
        if len(shares := self.shares) < 2:
            return {}
        weights = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
        return {
            "mixture": (f"The mixture: {weights}", mixtures.mixture(scores, shares, self.layout.bounds)),
            "with_default": (
                "Each persona at its own share, with standard as the rest",
                [
                    {"crowd": name, "share": 1 - crowd["standard"]} | row
                    for name, crowd in with_default(shares).items()
                    for row in mixtures.mixture(scores, crowd, self.layout.bounds)
                ],
            ),
            "sensitivity": ("How the mixture depends on its weights", mixtures.sensitivity(scores, shares)),
            "tipping_points": (
                "Weights that would change the leader",
                mixtures.tipping_points(scores, shares),
            ),
        }

    def reported(self, tables: Tables, warnings: list[str]) -> IqaFindings:
        by_key = cast(IqaFindings, {key: rows for key, (_, rows) in tables.items()})
        shown = tables_of(dict(tables.values()))
        return by_key | {"weights": self.shares, "tables": shown, "warnings": warnings}
