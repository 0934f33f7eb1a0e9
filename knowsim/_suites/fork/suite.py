"""Branches as jobs for the runner. They go in a folder of their own, so the parent's means never change."""

from collections.abc import Iterator, Sequence
from typing import Any, cast

from knowsim._graph.playing import load_graph, outcome_of, play_graph
from knowsim._graph.prebuilt import tutoring_graph
from knowsim._graph.scoring import scored
from knowsim._graph.setup import Setup
from knowsim._graph.state import State
from knowsim._judges.judge import ExpectedCalls
from knowsim._learner.knowledge import Topic
from knowsim._learner.personas import load_personas
from knowsim._models import Model
from knowsim._models.assistants import Assistant
from knowsim._records import Episode, Store
from knowsim._runner import Job, Layout, Run, Suite
from knowsim._runner.results import Definition, Findings, Outcome, Parts
from knowsim._runner.settings.jobs import ForkSettings
from knowsim._suites.fork.branches import Branch, branches_of
from knowsim._suites.fork.comparison import compare_branches
from knowsim._suites.fork.history import (
    after_turn,
    awaiting_reply,
    check_belief,
    why_not_forkable,
    with_belief,
)
from knowsim._suites.fork.recorded_roles import player_of, recorded_persona, recorded_setup
from knowsim._suites.training import turn_rewards
from knowsim._suites.tutoring.estimate import expected_calls
from knowsim._suites.tutoring.layout import tutoring_layout
from knowsim._suites.tutoring.suite import describe_setup, levels_may_fall
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed, digest


class ForkSuite(Suite):
    name = "tutoring"

    def __init__(self, parent: Run, request: ForkSettings) -> None:
        self._parent, self._request, self._protocol = parent, request, parent.protocol
        if self._protocol.get("suite") != "tutoring":
            raise InputError(f"{parent.folder}: only a run of simulated learners can be forked.")
        if self._protocol["settings"]["graph"] and request.graph is None:
            raise InputError(f"{parent.folder} was played on your own graph. Give it again with --graph.")
        self._graph = tutoring_graph() if request.graph is None else load_graph(request.graph)
        self._branches = {branch.name: branch for branch in branches_of(request)}
        self._base = recorded_setup(parent, request)
        self.settings()  # Loads every role now, so that all branches share the models.
        self._personas = load_personas(request.personas)
        self._players: dict[str, tuple[Assistant | None, Definition]] = {}
        self._skipped = 0
        self._sources = [(self._prepare(one), self._turns_of(one)) for one in self._episodes()]
        if not self._sources:
            at = f" at turn {request.turn}" if request.turn else ""
            raise InputError(f"{parent.folder}: no episode can be forked{at}.")
        usual = tutoring_layout(
            None,
            (),
            max(self._base._turns, *(self._cap(t[-1]) for _, t in self._sources)),
            levels_may_fall=levels_may_fall(self._base, request.graph),
        )
        headline = ("reward_at_fork", "reward_from_fork", *usual.headline[:3], "misconceptions_resolved")
        self.layout = Layout((), (*headline, "turns"), {}, usual.bounds)

    def _episodes(self) -> Iterator[Episode]:
        if self._request.episode is None:
            for episode in self._parent.episodes():
                if why_not_forkable(episode) or not self._turns_of(episode):
                    self._skipped += 1
                else:
                    yield episode
            return
        episode = self._parent.episode(self._request.episode)
        if why := why_not_forkable(episode):
            raise InputError(f"Episode {episode.id} cannot be forked: {why}.")
        if not self._turns_of(episode):
            count = len(episode.details["steps"])
            raise InputError(
                f"Episode {episode.id} has turns 1 to {count}, and no turn {self._request.turn}."
            )
        yield episode

    def _turns_of(self, episode: Episode) -> list[int]:
        return [n for n in range(1, len(episode.details["steps"]) + 1) if self._request.turn in (None, n)]

    def _prepare(self, episode: Episode) -> Episode:
        """Check and cast each branch, and return the episode without its body."""
        name = episode.factors["persona"]
        if name not in self._personas:
            self._personas[name] = recorded_persona(self._protocol, name)
        for branch in self._branches.values():
            if branch.kind in ("add_belief", "drop_belief"):
                check_belief(episode, branch.text, held=branch.kind == "add_belief")
            if (player := _player(branch, episode)) not in self._players:
                self._players[player] = player_of(branch, episode, self._protocol, self._request, self._base)
        return episode.model_copy(update={"messages": [], "details": {}, "verdicts": [], "metrics": {}})

    def _cap(self, turn: int) -> int:
        ahead = self._request.ahead
        return max(turn, self._base._turns) if ahead is None else turn - 1 + ahead

    def settings(self) -> Definition:
        fork = {"parent": digest(self._protocol["salt"]), "ahead": self._request.ahead}
        return describe_setup(self._base, self._graph, self._request.graph) | {"fork": fork}

    def parts(self) -> Parts:
        return {
            "players": {name: definition for name, (_, definition) in self._players.items()},
            "personas": {name: persona._definition() for name, persona in self._personas.items()},
        }

    def models(self) -> Sequence[Model]:
        assistants = [assistant for assistant, _ in self._players.values() if assistant]
        models = [one._model for one in assistants if one._control is None]
        return list({m.name: m for m in (*models, self._base._user, self._base._analyst) if m}.values())

    def jobs(self) -> Iterator[Job]:
        for episode, turns in self._sources:
            for turn in turns:
                for branch in self._branches.values():
                    for repeat in range(1, 2 if branch.kind == "original" else self._request.repeats + 1):
                        # The first keeps the seed, so that it differs from the original by the change alone.
                        is_first = repeat == 1 and branch.kind != "again"
                        seed = episode.seed if is_first else derive_seed(episode.seed, "fork", turn, repeat)
                        factors = episode.factors | {"repeat": str(repeat), "fork_turn": str(turn)}
                        case = f"{episode.id}/turn {turn}/{repeat}"
                        yield Job(branch.name, case, episode.cluster, factors, seed, (episode.id, turn))

    def expected_calls(self, job: Job) -> ExpectedCalls:
        episode, branch, setup = self._start_of(job)
        if branch.kind == "original":
            return []
        # The turns before the fork are not played again.
        left = setup._with(
            turns=setup._turns - job.payload[1] + 1, assistant=setup.assistant or "control:vague"
        )
        return expected_calls(left, Topic.model_validate(episode.details["topic"]))

    def _start_of(self, job: Job) -> tuple[Episode, Branch, Setup]:
        (episode_id, turn), branch = job.payload, self._branches[job.assistant]
        episode = self._parent.episode(episode_id)
        assistant, persona = (
            self._players[_player(branch, episode)][0],
            self._personas[episode.factors["persona"]],
        )
        return episode, branch, self._base._with(assistant=assistant, persona=persona, turns=self._cap(turn))

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        (episode_id, turn), (episode, branch, setup) = job.payload, self._start_of(job)
        player = _player(branch, episode)
        state: dict[str, Any]
        if branch.kind == "original":
            last = min(setup._turns, len(episode.details["steps"]))
            reason = (
                episode.details.get("stop_reason") if last == len(episode.details["steps"]) else "turn_cap"
            )
            state = after_turn(episode, last) | {"stop_reason": reason}
        else:
            state = await self._carry_on(_opening(episode, turn, branch, setup), job.seed, setup, progress)
        scores = await scored(cast(State, state), setup)
        rewards = turn_rewards(state["start"], state["steps"])[turn - 1 :]
        earned = {"reward_at_fork": rewards[0], "reward_from_fork": sum(rewards)}
        origin = {"episode": episode_id, "turn": turn, "change": branch.kind, "player": player}
        state["metrics"] = scores["metrics"] | state.get("metrics", {}) | earned
        state["details"] = scores["details"] | state.get("details", {}) | {"fork": origin}
        return outcome_of(state)

    async def _carry_on(
        self, opening: dict[str, Any], seed: int, setup: Setup, progress: Outcome
    ) -> dict[str, Any]:
        state = await play_graph(self._graph, opening | {"seed": seed}, setup, progress)
        expected = [one["content"] for one in opening["messages"]]
        expected += [opening["reply"]] if "reply" in opening else []
        said, roles = ([one[key] for one in state["messages"]] for key in ("content", "role"))
        if said[: len(expected)] != expected or roles != ["user", "assistant"] * len(state["steps"]):
            raise InputError(
                "The graph did not carry on from the fork. Its user node must stay silent when the state has "
                "a `move`, and its assistant node must use the state's `reply`."
            )
        return state

    def findings(self, store: Store) -> Findings:
        found = compare_branches(store)
        if self._skipped:
            found["warnings"].append(
                f"{self._skipped} episodes were not forked: they failed, have no state, or end too soon."
            )
        if self._base._analyst is None and self._request.reply:
            found["warnings"].append(
                "control:exact credits only a topic's own words. For other replies, name an --analyst."
            )
        return found


def _player(branch: Branch, episode: Episode) -> str:
    before = episode.details.get("fork", {}).get("player", episode.assistant)
    return branch.name if branch.assistant else f"{before}, {branch.name}"


def _opening(episode: Episode, turn: int, branch: Branch, setup: Setup) -> dict[str, Any]:
    if branch.kind in ("add_belief", "drop_belief"):
        # What the user says depends on what it believes, so it speaks again.
        before, held = after_turn(episode, turn - 1), branch.kind == "add_belief"
        return with_belief(
            before, branch.text, held=held, rule=setup._rule, stubbornness=setup._persona.stubbornness
        )
    return awaiting_reply(episode, turn) | ({"reply": branch.text} if branch.kind == "reply" else {})
