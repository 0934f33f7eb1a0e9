"""A search as a suite whose jobs grow, round by round."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import cycle, islice

from knowsim._learner.personas import builtin_personas
from knowsim._records import Store
from knowsim._runner import Job
from knowsim._runner.results import Definition
from knowsim._runner.settings.jobs import Case, SearchSettings
from knowsim._suites.search.findings import SearchFindings, findings_of
from knowsim._suites.search.plan import Plan
from knowsim._suites.search.space import Space
from knowsim._suites.search.symptoms import Trial
from knowsim._suites.tutoring import TutoringSuite
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

DEFAULT_EPISODES = 200
# Raised whenever the same results would lead to other conversations, as an older search could not resume.
_PLAN_VERSION = 1


class SearchSuite(TutoringSuite):
    def __init__(self, experiment: SearchSettings) -> None:
        self._below = below = experiment.below
        if below is not None and not 0 < below <= 1:
            raise InputError(f"below must be a delivery calibration above 0 and at most 1, not {below!r}.")
        stateful = [name for name, persona in builtin_personas().items() if not persona.baseline]
        # The search reads neither the judge nor the probe, so they spend calls only if asked for.
        defaults = {
            "personas": experiment.personas or stateful,
            "judge": experiment.judge or ["none"],
            "probe": bool(experiment.probe),
        }
        super().__init__(experiment.but(**defaults))
        if len(self.assistants) != 1:
            raise InputError(f"A search tests one assistant, not {len(self.assistants)}. Search each alone.")
        if stateless := [name for name, persona in self.cases.personas.items() if persona.baseline]:
            raise InputError(f"The persona {stateless[0]!r} has no state, so a search cannot score it.")
        topics = {name: [m.id for m in topic.misconceptions] for name, topic in self.cases.topics.items()}
        self.plan = Plan(Space(topics, self.cases.levels, list(self.cases.personas)), experiment.seed, below)
        calls = experiment.max_calls if self.models() else None
        self.limit = experiment.episodes or max(DEFAULT_EPISODES, calls or 0)
        self.layout = replace(self.layout, group_by=("phase", *self.layout.group_by), tables={})
        self.begun: list[Job] = []
        # Jobs that this attempt has finished with, even if they failed.
        self.closed: set[str] = set()
        # The file of the findings as cases, and what it could not keep.
        self.regressions: str | None = None
        self.warnings: list[str] = []

    def settings(self) -> Definition:
        # Unlike a run, a search cannot take on further cases: each round depends on the whole space.
        space = {kind: ", ".join(members) for kind, members in self.parts().items()}
        return {**super().settings(), "search": {"version": _PLAN_VERSION, "below": self._below, **space}}

    def job_of(self, trial: Trial) -> Job:
        learner = trial.learner
        factors = {"topic": learner.topic, "level": learner.level, "persona": learner.persona}
        case = Case(**asdict(learner), seed=trial.seed)
        name = "/".join([*factors.values(), digest(case.model_dump(), 12)])
        factors |= {"phase": trial.phase, "misconceptions": ", ".join(learner.beliefs)}
        return Job(next(iter(self.assistants)), name, learner.topic, factors, trial.seed, case)

    def jobs(self) -> Iterator[Job]:
        return iter(self.begun)

    def plan_for_estimate(self) -> None:
        """Its cases depend on its results, so as many ordinary ones stand in for them."""
        usual, count = list(super().jobs()), self.limit
        each = sum(expected.calls for expected in self.expected_calls(usual[0]))
        if each and self.experiment.max_calls is not None:
            count = min(count, math.ceil(self.experiment.max_calls / each))
        self.begun = list(islice(cycle(usual), count))

    def is_done(self, store: Store, job: Job) -> bool:
        return job.id in self.closed or store.is_done(job.id)

    def findings(self, store: Store) -> SearchFindings:
        found = findings_of(self.plan, self.regressions)
        found["warnings"] += [*self.warnings, *super().findings(store)["warnings"]]
        return found
