"""An experiment as jobs for the runner."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields, replace
from itertools import islice
from os import PathLike
from typing import Any

from knowsim._grading.judging.findings import JudgeFindings, about
from knowsim._graph.batched import batched_graph
from knowsim._graph.conversation import own_judge
from knowsim._graph.playing import load_graph, outcome_of, play_graph
from knowsim._graph.scoring import scored
from knowsim._graph.setup import Setup, bound_setup
from knowsim._judges.judge import ExpectedCalls
from knowsim._learner.checks import check_rows, free_checks
from knowsim._learner.knowledge import LEARNER_VERSION, LearningRule
from knowsim._learner.personas.scripted import check_language
from knowsim._learner.rules import describe_rule
from knowsim._models import Model
from knowsim._models.roles import describe_model
from knowsim._records import Store
from knowsim._runner import Job, Settings, Suite
from knowsim._runner.results import Definition, Outcome, Parts, Rows, tables_of
from knowsim._runner.settings.jobs import RunSettings
from knowsim._suites.tutoring.cases import Cases
from knowsim._suites.tutoring.estimate import expected_calls
from knowsim._suites.tutoring.layout import other_means, tutoring_layout
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest
from knowsim._util.plugins import source_hash
from knowsim._util.prompts import prompt_hashes

# With the embedded model as the user, a full-size run would take hours.
_SMALL_TURNS = 3
_SAMPLE, _FEWEST_REPLIES = 30, 4
# Fields of a setup that `describe_setup` records in a way of their own, or as part of the judge.
_DESCRIBED = {"assistant", "persona", "rubric", "debate", "rounds", "aggregate"}


def setup_of(settings: Settings) -> Setup:
    """Each setting that is named like a field of `Setup` goes there."""
    given = {one.name: getattr(settings, one.name, None) for one in fields(Setup)}
    return Setup(**{name: value for name, value in given.items() if value != []})


def describe_setup(setup: Setup, compiled: Any, graph: Any) -> dict[str, object]:
    """What a run records of its roles and rules. `graph` is the user's own, as it was given, or None."""
    described = {
        "user": describe_model(setup._user) if setup._user else "control:scripted",
        "analyst": describe_model(setup._analyst) if setup._analyst else "control:exact",
        "judge": setup._judge and setup._judge.settings(),
        "learner": LEARNER_VERSION,
        "rule": describe_rule(setup._rule),
        "turns": setup._turns,
        "early_stop": setup.early_stop is not False,
        "probe": setup.probe is not False,
        "graph": None
        if graph is None
        else {
            "nodes": sorted(compiled.nodes),
            "source": source_hash(str(graph)) if isinstance(graph, str | PathLike) else None,
        },
        "metrics": {one.name: one._definition() for one in setup._metrics},
        "prompts": prompt_hashes("user", "analyst", "probe"),
    }
    # Left out while unset, so that runs made before a setting existed still resume.
    others = {one.name: getattr(setup, one.name) for one in fields(Setup) if one.name not in _DESCRIBED}
    return {name: value for name, value in others.items() if value is not None} | described


def levels_may_fall(setup: Setup, graph: object) -> bool:
    return graph is not None or type(setup._rule) is not LearningRule


def _given_starts(experiment: RunSettings) -> set[str]:
    return {
        key for case in experiment.cases for key in ("levels", "beliefs") if getattr(case, key) is not None
    }


class TutoringFindings(JudgeFindings, total=False):
    checks: Rows


class TutoringSuite(Suite):
    name = "tutoring"

    def __init__(self, experiment: RunSettings) -> None:
        self.experiment = experiment
        self.graph = batched_graph() if experiment.graph is None else load_graph(experiment.graph)
        if missing := {"topic", "level", "seed", "metrics", *_given_starts(experiment)} - set(
            self.graph.channels
        ):
            raise InputError(f"The graph's state has no {min(missing)!r}: build it on knowsim.State.")
        setup = setup_of(experiment)._over(bound_setup(self.graph))
        self._overruled = False
        if own := own_judge(self.graph):
            self._overruled = bool(setup.rubric or setup.debate) or setup.judge not in (None, own, [own])
            setup = replace(setup, judge=own, rubric=None, debate=None)
        small = bool(setup._user and setup._user.embedded)
        self.setup = setup = replace(setup, turns=_SMALL_TURNS) if small and not setup.turns else setup
        self.cases = Cases(experiment, setup.persona, small=small)
        self.assistants = experiment.line_up(
            experiment.assistants or [setup.assistant], experiment.strategies
        )
        self.layout = tutoring_layout(
            setup._judge,
            [one.name for one in setup._metrics],
            setup._turns,
            levels_may_fall=levels_may_fall(setup, experiment.graph),
        )
        self._check_roles()
        self.settings()  # Loads every role now: a bad spec is refused, and all setups share the models.
        self._setups = {
            (name, persona.name): setup._with(assistant=assistant, persona=persona)
            for name, assistant in self.assistants.items()
            for persona in self.cases.personas.values()
        }
        self.models()

    def __reduce__(self) -> tuple[Any, ...]:
        return TutoringSuite, (self.experiment,)

    def _check_roles(self) -> None:
        stateless = [persona.name for persona in self.cases.personas.values() if persona.baseline]
        if stateless and self.setup._user is None:
            raise InputError(f"The persona {stateless[0]!r} needs a model as --user.")
        if any(not one.baseline and one._code is None for one in self.cases.personas.values()):
            for topic in self.cases.topics.values():
                check_language(topic, self.setup.language, self.setup._user)
        for assistant in self.assistants.values():
            self.setup._check_analyst(assistant)
        if not (self.setup._judge or self.setup.judge) and (self.setup.rubric or self.setup.debate):
            raise InputError("The scripted user brings no model for a rubric or a debate. Name a --judge.")

    def settings(self) -> Definition:
        return describe_setup(self.setup, self.graph, self.experiment.graph) | {"seed": self.experiment.seed}

    def parts(self) -> Parts:
        return {
            "assistants": {name: assistant._definition() for name, assistant in self.assistants.items()},
            "topics": {name: digest(topic._json) for name, topic in self.cases.topics.items()},
            "levels": dict.fromkeys(self.cases.levels, True),
            "personas": {name: persona._definition() for name, persona in self.cases.personas.items()},
        }

    def models(self) -> Sequence[Model]:
        tested = [one._assistant for one in self._setups.values()]
        models = [one._model for one in tested if one._control is None]
        models += [self.setup._user, self.setup._analyst]  # type: ignore[list-item]
        models += self.setup._judge.models() if self.setup._judge else []
        return list({model.name: model for model in models if model}.values())

    def jobs(self) -> Iterator[Job]:
        for name, repeat, case in self.cases:
            factors = {
                "topic": case.topic,
                "level": case.level,
                "persona": case.persona,
                "repeat": str(repeat),
            }
            for assistant in self.assistants:
                yield Job(assistant, name, case.topic, factors, case.seed, case)

    def start_of(self, job: Job) -> tuple[Setup, dict[str, Any]]:
        """The job's setup, and the graph's input."""
        case, setup = job.payload, self._setups[job.assistant, job.payload.persona]
        inputs = case.model_dump(include={"level", "seed", "levels", "beliefs"}, exclude_none=True)
        inputs["topic"] = self.cases.topics[case.topic]._json
        return setup, inputs

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        setup, inputs = self.start_of(job)
        state = await play_graph(self.graph, inputs, setup, progress)
        if "replies_refused" not in state.get("metrics", {}):  # A custom graph may leave out the score node.
            for key, update in (await scored(state, setup)).items():  # type: ignore[arg-type]
                state[key] = update | state.get(key, {})
        return outcome_of(state)

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return expected_calls(
            self._setups[job.assistant, job.payload.persona], self.cases.topics[job.payload.topic]
        )

    def findings(self, store: Store) -> TutoringFindings:
        judge = self.setup._judge
        tested = [one._model.name for one in self.assistants.values() if one._control is None]
        found: JudgeFindings = about(store, judge, judge.name, tested) if judge else {"warnings": []}
        found["warnings"] += self._cautions(store)
        checks = [one for one in free_checks(store.episodes()) if one.passed is not None]
        found["warnings"] += [
            f"{one.description}: {one.value:.0%} of {one.n}." for one in checks if not one.passed
        ]
        titled: dict[str, Rows] = {
            "Means of other metrics": other_means(store.episodes(full=False), self.layout),
            "Simulator checks (more with `knowsim check`)": check_rows(checks),
        }
        return {**found, "checks": [asdict(one) for one in checks], "tables": tables_of(titled)}

    def _cautions(self, store: Store) -> Iterator[str]:
        """Why a number may not mean what it seems to, or a setting did nothing."""
        yield from self.cases.cautions
        controls = [one._control for one in self.assistants.values()]
        for name in (name for name in ("oracle", "ideal") if name in controls):
            yield f"control:{name} reads the learner's state: it is a reference, not a rival."
        if None not in controls and (self.experiment.strategies or self.experiment.system_prompt):
            yield "The controls are scripts, so the strategy or system prompt did nothing."
        if None in controls and self.setup._analyst is None and self.experiment.graph is None:
            yield "control:exact knows only the topic's own words: other replies count as teaching nothing."
        if self._overruled:
            yield "The graph has a judge of its own, so --judge, --rubric and --debate did nothing."
        sample = list(islice((one for one in store.episodes() if one.status == "complete"), _SAMPLE))
        if sample and self.experiment.judge and self.setup._judge and not any(e.verdicts for e in sample):
            yield "The judge was never called: the graph has no judge node."
        real = [one for one in sample if not one.assistant.startswith("control:")]
        steps = [step for one in real for step in one.details.get("steps", ())]
        if len(steps) >= _FEWEST_REPLIES and not any(step["mentioned"] for step in steps):
            yield (
                f"The analyst found no unit in any of {len(steps)} replies. If they do teach, "
                "it is at fault and the zeros mean nothing: try `knowsim check`."
            )
