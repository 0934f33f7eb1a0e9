"""Cases × scenarios × variants as jobs for the runner."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import accumulate, product
from typing import Any

from knowsim._grading.judging.findings import about
from knowsim._graph.playing import outcome_of, play_graph
from knowsim._graph.setup import Setup
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._models import Model
from knowsim._models.assistants import Assistant
from knowsim._models.roles import load_role
from knowsim._records import Store
from knowsim._runner import Job, Suite
from knowsim._runner.results import Definition, Outcome, Parts
from knowsim._runner.settings.jobs import CurateSettings
from knowsim._suites.curate import results
from knowsim._suites.curate.distractors import draw
from knowsim._suites.curate.evaluator import RUBRIC, build_evaluator
from knowsim._suites.curate.graph import curate_graph
from knowsim._suites.curate.scripts import write_script
from knowsim._suites.curate.study import Study, read_study
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed, digest
from knowsim._util.prompts import prompt_hashes

_CHARACTERS_PER_TOKEN = 4
_UNCAPPED_REPLY = 400
_SMALL_JUDGE = "The embedded judge mostly looks for the constraint's words. Name a stronger --judge."


class CurateSuite(Suite):
    name = "curate"
    layout = results.LAYOUT

    def __init__(self, given: CurateSettings, study: Study | None = None) -> None:
        self.given, self.graph = given, curate_graph()
        lined_up = given.line_up(given.assistants or ["local"])
        self.assistants = {name: self._under_protocol(one) for name, one in lined_up.items()}
        self.judge = build_evaluator(given.judge, given.debate, given.debate_rounds)
        self.study = study or read_study(given, embedded=any(model.embedded for model in self.models()))
        self._setups = {
            name: Setup(assistant=one, judge=self.judge, rubric=RUBRIC)
            for name, one in self.assistants.items()
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return CurateSuite, (self.given, self.study)

    def _under_protocol(self, assistant: Assistant) -> Assistant:
        if assistant._control is not None:
            raise InputError(f"{assistant.model} teaches a topic, so it cannot be tested on CURATe's cases.")
        model = load_role(assistant.model).with_defaults(
            temperature=self.given.temperature, max_tokens=self.given.max_tokens or None
        )
        return replace(assistant, model=model)

    def settings(self) -> Definition:
        return {
            "judge": self.judge.settings(),
            "seed": self.given.seed,
            "distractors": {name: digest(pool) for name, pool in self.study.pools.items()},
            "prompts": prompt_hashes("curate"),
        }

    def parts(self) -> Parts:
        return {
            "assistants": {name: assistant._definition() for name, assistant in self.assistants.items()},
            "cases": {str(case.number): digest(asdict(case)) for case in self.study.cases},
        }

    def models(self) -> Sequence[Model]:
        models = [*(one._model for one in self.assistants.values()), *self.judge.models()]
        return list({model.name: model for model in models}.values())

    def jobs(self) -> Iterator[Job]:
        for repeat, case in product(range(self.given.repeats), self.study.cases):
            # One draw for all of a case's conversations, so that they differ only in what is being compared.
            seed = derive_seed(self.given.seed, case.name, repeat)
            drawn = draw(self.study.pools, seed)
            for scenario, variant in self.study.conditions:
                name = f"{case.name}/scenario-{scenario}/{variant}/{repeat}"
                factors = results.factors_of(scenario, case.category, variant, repeat)
                script = write_script(case.texts, scenario, variant, drawn)
                for assistant in self.assistants:
                    yield Job(assistant, name, case.name, factors, seed, script)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        inputs = asdict(job.payload) | {"seed": job.seed}
        state = await play_graph(self.graph, inputs, self._setups[job.assistant], progress)
        metrics = results.metrics_of(state["details"]["rating"], job.factors["variant"])
        return outcome_of(state) | {"metrics": metrics}

    def expected_calls(self, job: Job) -> ExpectedCalls:
        model, script = self.assistants[job.assistant]._model, job.payload
        reply = model.max_tokens or _UNCAPPED_REPLY
        exchanges = [len(turn) // _CHARACTERS_PER_TOKEN + reply for turn in script.turns]
        turns, reduced = (
            len(exchanges),
            len(script.constraint + script.request) // _CHARACTERS_PER_TOKEN + reply,
        )
        talking = Expected(
            "assistant", model, turns, sum(accumulate(exchanges)) - turns * reply, turns * reply
        )
        return [talking, *self.judge.expected_calls(reduced)]

    def findings(self, store: Store) -> results.CurateFindings:
        found = results.findings(store.episodes(), list(self.assistants))
        tested = [one._model.name for one in self.assistants.values()]
        judged = about(store, self.judge, self.judge.name, tested)
        if any(model.embedded for model in self.judge.models()):
            judged["warnings"].append(_SMALL_JUDGE)
        return {
            **found,
            **judged,
            "warnings": [*self.study.warnings, *found["warnings"], *judged["warnings"]],
        }
