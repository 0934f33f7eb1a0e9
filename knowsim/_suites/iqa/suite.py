"""Questions × personas × assistants as jobs for the runner."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import product
from typing import Any

from knowsim._grading.judging.sources import sample
from knowsim._graph.playing import outcome_of, play_graph
from knowsim._graph.setup import Setup
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._models import Model
from knowsim._models.assistants import Assistant, as_assistant
from knowsim._models.roles import describe_model
from knowsim._records import Store
from knowsim._runner import Job, Layout
from knowsim._runner.results import Definition, Outcome, Parts
from knowsim._runner.settings.jobs import IqaSettings
from knowsim._suites.iqa import people, rankings
from knowsim._suites.iqa.base import BOUNDS, AgentSuite, IqaFindings
from knowsim._suites.iqa.crowd import with_default
from knowsim._suites.iqa.graph import DEFAULT_TURNS, iqa_graph
from knowsim._suites.iqa.reading import Source
from knowsim._suites.iqa.scores import HEADLINE, Scores
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed
from knowsim._util.prompts import prompt_hashes

# With the embedded model, a full-size run would take too long for a first look.
_SMALL_TURNS, _SMALL_SAMPLE = 2, 4
# Tokens, for a dry run.
_INSTRUCTIONS, _QUERY, _REPLY, _STEP = 250, 30, 300, 80
_TABLES = {
    "Shares of answers that could not be graded or came at the turn cap": ("ungraded", "at_cap"),
    "HotpotQA's token F1": ("f1", "direct_f1", "alone_f1"),
    "Baselines: the assistant answers directly, and the agent alone": ("direct_accuracy", "alone_accuracy"),
}


class IqaSuite(AgentSuite):
    def __init__(self, plan: IqaSettings, source: Source) -> None:
        super().__init__(plan, source)
        given = [self._as_tested(one) for one in plan.assistants or [None]]
        self.assistants = plan.line_up(given)
        self.counterparts = people.counterparts(list(self.assistants), plan.halie_models, source.sessions)
        self.turns = plan.turns or (_SMALL_TURNS if self.user.embedded else DEFAULT_TURNS)
        first_look = not plan.questions and any(model.embedded for model in self.models())
        limit = plan.limit or (_SMALL_SAMPLE if first_look else None)
        self.questions = dict(
            sample(((item[0], item) for item in source.questions.items()), limit, plan.seed)
        )
        self.graph = iqa_graph(baselines=plan.baselines, rater_sees_key=plan.rater_sees_key)
        bounds = BOUNDS | {name: (0, 1) for names in _TABLES.values() for name in names}
        self.layout = Layout(
            ("persona", "category"), HEADLINE, _TABLES, bounds | {"queries": (1, self.turns)}
        )
        self._setups = {
            (name, persona): Setup(
                assistant=assistant,
                user=self.user,
                persona=self.personas[persona],
                judge=rater or "none",
                turns=self.turns,
            )
            for name, assistant in self.assistants.items()
            for persona, rater in self.raters.items()
        }

    def _as_tested(self, given: Any) -> Assistant:
        """The run decides who gets the history, unless a mapping or `history=False` says otherwise."""
        assistant = as_assistant(given)
        if assistant._control is not None:
            raise InputError(f"{assistant.model} teaches a topic, and cannot answer questions. Name a model.")
        chose = (isinstance(given, dict) and "history" in given) or not assistant.history
        return assistant if chose else replace(assistant, history=self.plan.history)

    def settings(self) -> Definition:
        return {
            **super().settings(),
            "user": describe_model(next(iter(self._setups.values())).model("user")),
            "turns": self.turns,
            "baselines": self.plan.baselines,
            # 0.1.0 dropped signs and points, so its accuracy must never be pooled with this.
            "numbers_matched": "by value",
            "prompts": prompt_hashes("iqa"),
        }

    def parts(self) -> Parts:
        return {
            **super().parts(),
            "assistants": {name: one._definition() for name, one in self.assistants.items()},
            "questions": {name: one.matching for name, one in self.questions.items()},
        }

    def models(self) -> Sequence[Model]:
        models = [*(one._model for one in self.assistants.values()), self.user, *super().models()]
        return list({model.name: model for model in models}.values())

    def model_behind(self, assistant: str) -> str:
        return self.assistants[assistant]._model.name if assistant in self.assistants else assistant

    def jobs(self) -> Iterator[Job]:
        for (name, question), persona, repeat in product(
            self.questions.items(), self.personas, range(self.plan.repeats)
        ):
            factors = {"persona": persona, "repeat": str(repeat)}
            factors |= {"category": question.category} if question.category else {}
            case = f"{name}/{persona}/{repeat}"
            for assistant in self.assistants:
                yield Job(assistant, case, name, factors, derive_seed(self.plan.seed, case), question)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        question = job.payload
        inputs = {"question": asdict(question), "details": {"source_id": question.source_id}}
        setup = self._setups[job.assistant, job.factors["persona"]]
        return outcome_of(await play_graph(self.graph, inputs, setup, progress))

    def expected_calls(self, job: Job) -> ExpectedCalls:
        tested, turns, extra = self.assistants[job.assistant], self.turns, int(self.plan.baselines)
        briefing, exchange = _INSTRUCTIONS + len(job.payload.shown) // 4, _QUERY + _REPLY
        earlier = exchange * turns * (turns - 1) // 2
        steps = turns + 1 + extra + (turns - 1) * self.user.embedded
        rows = [
            Expected("user", self.user, steps, steps * briefing + earlier + turns * exchange, steps * _STEP),
            Expected(
                "assistant", tested._model, turns, turns * _QUERY + earlier * tested.history, turns * _REPLY
            ),
            *[Expected("direct", tested._model, 1, briefing, _REPLY)] * extra,
        ]
        return rows + self.rating_calls(job, turns * exchange)

    def findings(self, store: Store) -> IqaFindings:
        scores = Scores(store.episodes(full=False))
        tables, warnings = self.crowd_tables(scores), self.rater_warnings(scores, store)
        if self.plan.baselines:
            tables["ranking"] = ("Direct against interactive results", rankings.ranking(scores, self.shares))
            reversed_pairs = rankings.reversals(scores, self.shares)
            tables["reversals"] = ("Where the interactive ranking reverses the direct one", reversed_pairs)
        if self.counterparts:
            sessions = self.source.sessions
            rows = people.replayed_correlations(scores, self.shares, sessions, self.counterparts)
            for name, crowd in with_default(self.shares).items():
                mixed = people.replayed_correlations(scores, crowd, sessions, self.counterparts)
                rows += [row | {"rater": name} for row in mixed]
            stands = ", ".join(f"{name} as {model}" for name, model in self.counterparts.items())
            tables["correlations"] = (f"Correlation with HALIE's people ({stands})", rows)
            if not any(row["n"] for row in rows if row["level"] == "session"):
                warnings.append(
                    "No session of HALIE's had all its questions rated here, so helpfulness and fluency "
                    "were not correlated. Leave out --limit, or use --rate-transcripts."
                )
        elif self.source.sessions:
            warnings.append(
                "No assistant stands for one of HALIE's models, so nothing was correlated with its people. "
                "Use --halie-model, or --rate-transcripts."
            )
        if plain := sum("plain_text" in one.details for one in store.episodes()):
            warnings.append(
                f"The agent could not write JSON in {plain} episodes, and was asked for plain text."
            )
        if not self.plan.questions:
            warnings.append(
                f"These are {len(self.questions)} of {len(self.source.questions)} built-in, model-written "
                "questions, which are not a benchmark."
            )
        return self.reported(tables, warnings)
