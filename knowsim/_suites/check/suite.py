"""The controls' conversations, the belief trials and the labelled turns, as one run."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from statistics import fmean
from typing import Any

from knowsim._graph.setup import SCRIPTED_USER, Setup
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._learner.checks import Check, at_most, check_rows, free_checks
from knowsim._learner.controls import CONTROLS
from knowsim._records import Episode, Store
from knowsim._runner import Job
from knowsim._runner.results import Definition, Outcome, Rows, tables_of
from knowsim._runner.scored_store import ScoredStore
from knowsim._runner.settings.jobs import CheckSettings
from knowsim._suites.check import verdict
from knowsim._suites.check.beliefs import RESPONSES, SIMULATOR, Trial, play_trial, trials
from knowsim._suites.check.labelled import (
    agreement_checks,
    analyst_agreement,
    pairs_of,
    read_labelled,
    relabel,
)
from knowsim._suites.tutoring import TutoringSuite
from knowsim._suites.tutoring.suite import TutoringFindings
from knowsim._util.hashing import digest
from knowsim._util.prompts import prompt_hashes

_TRIALS, _RELABELLING = "belief trials", "labelled turns"
# Sizes for what is left open: models that are paid for get less than scripts, and the embedded one least.
_PAID = {
    "topics": ["seasons", "fractions", "binary_search"],
    "levels": ["novice", "intermediate"],
    "turns": 6,
}
_EMBEDDED = {"topics": ["seasons"], "levels": ["novice", "advanced"], "turns": 3}
_SHORT_CALL = (1500, 150)


def check_suite(given: CheckSettings) -> "CheckSuite":
    # A config's own assistants, cases and folder belong to the experiment that is about to be run.
    fixed = {
        "assistants": [f"control:{name}" for name in CONTROLS],
        "system_prompt": None,
        "names": [],
        "strategies": [],
        "cases": [],
        "probe": False,
    }
    out = given.out if "out" in given._given else None
    experiment = given.but(**fixed, user=given.user or SCRIPTED_USER, out=out)
    setup = Setup(user=experiment.user, analyst=experiment.analyst, judge=experiment.judge or None)
    models = [m for m in (setup._user, setup._analyst, *(setup._judge.models() if setup._judge else ())) if m]
    sizes = {} if not models else _EMBEDDED if any(model.embedded for model in models) else _PAID
    open_sizes = {name: size for name, size in sizes.items() if not getattr(experiment, name)}
    return CheckSuite(experiment.but(**open_sizes))


class CheckFindings(TutoringFindings):
    can_rank: bool
    # Each control's means, and how often each learner's belief gave way to each response.
    controls: Mapping[str, Mapping[str, float | None]]
    beliefs: Mapping[str, Mapping[str, float | None]]
    analyst_agreement: Mapping[str, object] | None


class CheckSuite(TutoringSuite):
    name = "check"

    def __init__(self, experiment: CheckSettings) -> None:
        super().__init__(experiment)
        labels = experiment.labels
        self._labelled = [] if labels is None else read_labelled(labels, experiment.sample, experiment.seed)
        self.layout = replace(self.layout, group_by=(), tables={"Judge": self.layout.tables["Judge"]})

    def __reduce__(self) -> tuple[Any, ...]:
        return CheckSuite, (self.experiment,)

    def settings(self) -> Definition:
        return {**super().settings(), "check_prompts": prompt_hashes("check")}

    def jobs(self) -> Iterator[Job]:
        yield from super().jobs()
        for topic in self.cases.topics.values():
            for trial in trials(topic, self.setup):
                factors = {"learner": trial.learner, "response": trial.response}
                case = f"{topic.id}/{trial.belief}/{trial.response}/{trial.learner}"
                yield Job(_TRIALS, case, topic.id, factors, self.experiment.seed, trial)
        for place, one in enumerate(self._labelled):
            content = digest([one.topic._json, one.messages, one.given], 8)
            yield Job(_RELABELLING, f"{one.id}/{content}", one.cluster, {}, 0, place)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        if isinstance(job.payload, Trial):
            return await play_trial(job.payload, self.cases.topics[job.payload.topic], self.setup)
        if job.assistant == _RELABELLING:
            return await relabel(self._labelled[job.payload], self.setup)
        return await super().play(job, progress)

    def expected_calls(self, job: Job) -> ExpectedCalls:
        if job.assistant not in (_TRIALS, _RELABELLING):
            return super().expected_calls(job)
        if job.factors.get("learner", SIMULATOR) != SIMULATOR:
            return [Expected("user", self.setup.model("user"), 2, *_SHORT_CALL)]
        return [Expected("analyst", self.setup._analyst, 1, *_SHORT_CALL)] if self.setup._analyst else []

    def findings(self, store: Store) -> CheckFindings:
        wanted = {job.id for job in self.jobs()}
        with ScoredStore(store.folder) as scored:
            episodes = [one for one in scored.episodes() if one.id in wanted]
        complete = [one for one in episodes if one.status == "complete"]
        controls = {
            name: [one for one in complete if one.assistant == f"control:{name}"] for name in CONTROLS
        }
        gave_way: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for one in (one for one in complete if one.assistant == _TRIALS):
            gave_way[one.factors["learner"]][one.factors["response"]] += verdict.values([one], "gave_way")
        pairs = pairs_of(complete)
        agreement = analyst_agreement(pairs)

        has_partners = len(self.cases.levels) > 1
        ranking = list(verdict.control_checks(controls, self.setup._judge))
        ranking += verdict.listening_checks(controls) if has_partners else ()
        checks = [
            *self._completeness(episodes, len(wanted)),
            # A ranking that could not be measured is not one that holds.
            *(
                replace(one, passed=False) if one.passed is None and "resolves" not in one.name else one
                for one in ranking
            ),
            *verdict.belief_checks(gave_way[SIMULATOR]),
            *free_checks(complete),
            *agreement_checks(pairs, agreement),
        ]
        beliefs = {
            learner: {response: fmean(found[response]) if found[response] else None for response in RESPONSES}
            for learner, found in sorted(gave_way.items(), key=lambda item: item[0] != SIMULATOR)
        }
        tables: dict[str, Rows] = {
            "How often a belief gives way": [
                {"learner": learner} | rates for learner, rates in beliefs.items()
            ],
            "The analyst against the given labels": [
                {"labels": kind} | row for kind, row in agreement.items()
            ],
            "Checks": check_rows(checks),
        }
        warnings = [] if has_partners else [verdict.ONE_LEVEL]
        if self._labelled and self.setup._analyst is None:
            warnings.append("The controls' own analyst recognises only their words. Name an --analyst.")
        return {
            "can_rank": all(one.passed is not False for one in checks),
            "warnings": warnings,
            "checks": [asdict(one) for one in checks],
            "controls": {name: _means(found) for name, found in controls.items()},
            "beliefs": beliefs,
            "analyst_agreement": agreement or None,
            "tables": tables_of(tables),
        }

    def _completeness(self, episodes: list[Episode], planned: int) -> Iterator[Check]:
        # The stateless baselines are only for comparison, so their failures do not count against the set-up.
        ours = [one for one in episodes if one.factors.get("learner", SIMULATOR) == SIMULATOR]
        lost = [float(one.status != "complete") for one in ours] + [1.0] * (planned - len(episodes))
        yield at_most("episodes_lost", "Episodes that failed or did not run", lost, 0.05)
        judged = [float(bool(one.unscored)) for one in ours if one.verdicts]
        yield at_most("episodes_unscored", "Episodes that the judge could not score in full", judged, 0.25)


def _means(episodes: list[Episode]) -> dict[str, float | None]:
    names = dict.fromkeys(name for one in episodes for name in one.metrics)
    return {name: fmean(found) if (found := verdict.values(episodes, name)) else None for name in names}
