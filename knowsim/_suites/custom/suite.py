"""A user's suite as jobs for the runner."""

import copy
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from knowsim import nodes
from knowsim._grading.judging.findings import JudgeFindings, about
from knowsim._grading.judging.sources import sample
from knowsim._graph.base import Node
from knowsim._graph.playing import load_graph, outcome_of, play_graph
from knowsim._graph.setup import bound_setup
from knowsim._graph.state import INTERNAL
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._models import Model
from knowsim._models.roles import describe_model
from knowsim._records import Store
from knowsim._records.conversation import episode_of, spoken
from knowsim._records.metrics import load_metrics, measure
from knowsim._runner import Job, Layout, Suite
from knowsim._runner.results import Definition, Outcome, Parts, tables_of
from knowsim._runner.settings.base import File, listed
from knowsim._runner.settings.jobs import SuiteSettings
from knowsim._suites.custom import definition
from knowsim._suites.tutoring.layout import other_means
from knowsim._suites.tutoring.suite import describe_setup, setup_of
from knowsim._util.errors import InputError
from knowsim._util.files import Row
from knowsim._util.hashing import derive_seed, digest
from knowsim._util.plugins import function_hash

# Tokens, for a dry run.
_REPLY = 400


class CustomSuite(Suite):
    def __init__(
        self,
        source: definition.Suite | File,
        given: SuiteSettings,
        cases: list[definition.Case] | None = None,
    ) -> None:
        self._source, self._given = source, given
        own, folder = definition.load_suite(source)
        self.name, self._graph = own.name, load_graph(own.graph)
        self._cases = cases or sample(
            ((one.id, one) for one in definition.read_cases(own, folder)), given.limit, given.seed
        )
        self._inputs = {one.id: self._input_of(one) for one in self._cases}
        self._metrics = load_metrics([*listed(own.metrics), *given.metrics])
        self._nodes = dict(_nodes_of(self._graph))
        self._setup = setup = setup_of(given.but(metrics=[]))._over(bound_setup(self._graph))
        self._judge = setup._judge if self._uses("judge") else None
        # A role that is neither named nor in the graph must not load the default model.
        self._roles = {
            role: model
            for role in ("user", "analyst")
            if self._uses(role) and (model := getattr(setup, f"_{role}"))
        }
        self._assistants = given.line_up(given.assistants or [setup.assistant])
        for one in self._assistants.values() if self._has(nodes.analyst) else ():
            setup._check_analyst(one)
        self._setups = {name: setup._with(assistant=one) for name, one in self._assistants.items()}
        self.layout = self._layout(tuple(listed(own.group_by)))
        self.settings()  # Before the suite is packed for a cluster, where sources cannot be read.
        self.models()

    def __reduce__(self) -> tuple[Any, ...]:
        # With the cases themselves, because a cluster's workers may not have the file.
        return CustomSuite, (self._source, self._given, self._cases)

    def _input_of(self, case: definition.Case) -> dict[str, object]:
        row = Row(case.values, f"The suite {self.name}, case {case.id}")
        # A column of expected replies must not become the state's `reply`, and so stand in for the assistant.
        taken = self._graph.channels.keys() - (INTERNAL - {"messages"})
        if not (found := {key: row[key] for key in sorted(taken) if row.find(key)}):
            raise InputError(f"{row.where}: none of its keys ({', '.join(row)}) is in the graph's state.")
        return found

    def _has(self, node: Node) -> bool:
        return any(one is node for one in self._nodes.values())

    def _uses(self, role: str) -> bool:
        return getattr(self._setup, role) is not None or self._has(getattr(nodes, role))

    def _layout(self, group_by: tuple[str, ...]) -> Layout:
        own = tuple(name for one in self._metrics for name in dict(one.better) or [one.name])
        scales = {one.id: one.scale for one in self._judge.rubric.criteria} if self._judge else {}
        return Layout(group_by, own or tuple(scales), {"Judge": tuple(scales)}, dict(scales))

    def settings(self) -> Definition:
        setup = self._setup
        return {
            **(describe_setup(setup, self._graph, None) if self._has(nodes.begin) else {}),
            **{role: describe_model(model) for role, model in self._roles.items()},
            "judge": self._judge and self._judge.settings(),
            "turns": setup.turns,
            "language": setup.language,
            "seed": self._given.seed,
            # The nodes' own code and not their file, to which a case may be added.
            "graph": {name: _code_of(node) for name, node in self._nodes.items()},
            "edges": sorted(self._graph.builder.edges),
            "metrics": {one.name: one._definition() for one in (*setup._metrics, *self._metrics)},
        }

    def parts(self) -> Parts:
        return {
            "assistants": {name: one._assistant._definition() for name, one in self._setups.items()},
            "cases": {one.id: digest([one.values, one.cluster, one.factors]) for one in self._cases},
        }

    def _tested(self) -> dict[str, Model]:
        assistants = {name: setup._assistant for name, setup in self._setups.items()}
        return {name: one._model for name, one in assistants.items() if one._control is None}

    def models(self) -> Sequence[Model]:
        judging = self._judge.models() if self._judge else []
        return list(
            {one.name: one for one in (*self._tested().values(), *self._roles.values(), *judging)}.values()
        )

    def jobs(self) -> Iterator[Job]:
        for repeat, case, assistant in product(range(1, self._given.repeats + 1), self._cases, self._setups):
            seed = derive_seed(self._given.seed, case.id, repeat)
            factors = {"repeat": str(repeat), **case.factors}
            yield Job(assistant, f"{case.id}/{repeat}", case.cluster, factors, seed, case)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        # A copy, as a node may change what it is given and every assistant must meet the same case.
        inputs = {"seed": job.seed, **copy.deepcopy(self._inputs[job.payload.id])}
        state = await play_graph(self._graph, inputs, self._setups[job.assistant], progress)
        state["messages"] = spoken(state.get("messages", []))
        state["details"] = {**state.get("details", {}), "case": job.payload.values}
        if not any(one["role"] == "assistant" for one in state["messages"]):
            raise InputError(
                "The graph ended before the assistant had replied, so there is nothing to score."
            )
        about_job = {name: getattr(job, name) for name in ("id", "assistant", "case", "cluster", "factors")}
        episode = episode_of(state).model_copy(update={"suite": self.name, "seed": job.seed, **about_job})
        values, unscored = await measure(self._metrics, episode)
        return outcome_of(state) | {
            "metrics": episode.metrics | values,
            "unscored": episode.unscored | unscored,
        }

    def expected_calls(self, job: Job) -> ExpectedCalls:
        """One call a turn for each role. A graph with no turn cap is taken to have one turn."""
        setup = self._setups[job.assistant]
        turns = setup._turns if self._has(nodes.learn) else setup.turns or 1
        read = len(str(self._inputs[job.payload.id])) // 4 + _REPLY * (turns - 1) // 2
        roles = {"assistant": self._tested().get(job.assistant), **self._roles}
        rows = [
            Expected(role, model, turns, turns * read, turns * _REPLY)
            for role, model in roles.items()
            if model
        ]
        return [*rows, *(self._judge.expected_calls(read + turns * _REPLY) if self._judge else ())]

    def findings(self, store: Store) -> JudgeFindings:
        judge, tested = self._judge, [one.name for one in self._tested().values()]
        found: JudgeFindings = about(store, judge, judge.name, tested) if judge else {"warnings": []}
        complete = next((one for one in store.episodes() if one.status == "complete"), None)
        if judge and complete and not complete.verdicts:
            found["warnings"].append("The judge was never called: the graph has no judge node.")
        if complete and not (complete.metrics or complete.unscored):
            found["warnings"].append("Nothing was measured: give the suite `metrics`, or a judge node.")
        rows = other_means(store.episodes(full=False), self.layout)
        others = [row for row in rows if row["metric"] not in self.layout.headline]
        return found | {"tables": tables_of({"Means of other metrics": others})}


def _nodes_of(graph: Any, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Every node and conditional edge, with those of subgraphs."""
    for name, spec in graph.builder.nodes.items():
        if hasattr(spec.runnable, "builder"):
            yield from _nodes_of(spec.runnable, f"{prefix}{name}.")
        else:
            yield prefix + name, spec.runnable
    for source, branches in graph.builder.branches.items():
        yield from ((f"{prefix}{source} → {name}", branch.path) for name, branch in branches.items())


def _code_of(node: object) -> str | None:
    """None for knowsim's own nodes, which are described by their settings."""
    function = getattr(node, "func", None) or getattr(node, "afunc", None)
    return None if getattr(function, "__module__", "").startswith("knowsim.") else function_hash(function)
