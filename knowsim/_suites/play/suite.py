"""One conversation with a person in it, as a run: journalled, resumable and scored like any other."""

import asyncio
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from langgraph.types import Command

from knowsim._graph.playing import outcome_of
from knowsim._graph.state import details_of
from knowsim._judges.judge import ExpectedCalls
from knowsim._learner.knowledge import USER_LEVELS
from knowsim._learner.personas import Persona
from knowsim._models import Model
from knowsim._models.assistants import Assistant
from knowsim._records import Store
from knowsim._runner import Job
from knowsim._runner.results import Definition, Outcome
from knowsim._runner.settings.jobs import PlaySettings
from knowsim._suites.play.graph import play_graph_for
from knowsim._suites.tutoring import TutoringSuite
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.hashing import derive_seed, digest

SEATS = ("assistant", "user")
_WORDS = "person_words"

# What the person is shown: `messages`, and in the user's seat the `part` to play.
Prompt = dict[str, Any]


class Left(InputError):
    """The person stopped without ending the conversation, so it has no score yet."""


def person(messages: Any) -> str:
    """Holds the assistant's place in the run's records. The words come from the interrupt."""
    raise InputError("The person's seat has no model to call.")


def _seated(seat: str, settings: PlaySettings) -> PlaySettings:
    if seat not in SEATS:
        raise unknown_name("seat", seat, SEATS)
    for taken in ("assistants", "system_prompt") if seat == "assistant" else ("user", "personas"):
        if taken in settings._given:
            flag = taken.removesuffix("s").replace("_", "-")
            raise InputError(f"You are in the {seat}'s seat, so leave out --{flag} or change --seat.")
    if not (name := ", ".join(settings.names).strip()):
        raise InputError("--name cannot be empty.")
    settings = settings.but(names=[], repeats=1, cluster=None, progress=False)
    if seat == "assistant":
        return settings.but(
            assistants=[Assistant(person, name=name)], system_prompt=None, strategies=[], probe=False
        )
    # No model speaks for the user, but the judge's default follows that role.
    user = "control:scripted" if settings.analyst == "control:exact" else settings.analyst
    return settings.but(user=user, personas=[Persona(name=name)])


class PlaySuite(TutoringSuite):
    folder: Path

    def __init__(self, settings: PlaySettings, folder: Path) -> None:
        self.seat = seat = settings.seat.lower()
        self.folder = folder
        # Drawn, so that the person has to find it out from the conversation.
        drawn = derive_seed(settings.seed, ", ".join(map(str, settings.topics)), "level")
        levels = settings.levels or [list(USER_LEVELS)[drawn % len(USER_LEVELS)]]
        super().__init__(_seated(seat, settings).but(levels=levels, out=folder))
        if (count := sum(1 for _ in self.jobs())) != 1:
            raise InputError(
                f"That makes {count} conversations. Name one topic, level, persona and assistant."
            )
        self._graph = play_graph_for(seat)
        self.prompts: asyncio.Queue[tuple[Prompt, asyncio.Future[str]]] = asyncio.Queue()

    def settings(self) -> Definition:
        return {**super().settings(), **({"user": "person"} if self.seat == "user" else {})}

    def models(self) -> Sequence[Model]:
        """Without the person, who has no price for a budget to go by."""
        seated = {one._model.name for one in self.assistants.values() if one.model is person}
        return [one for one in super().models() if one.name not in seated]

    def expected_calls(self, job: Job) -> ExpectedCalls:
        return [one for one in super().expected_calls(job) if one.role != self.seat]

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        setup, given = self.start_of(job)
        config = setup._config
        config["configurable"]["thread_id"] = uuid.uuid4().hex
        step: Any = given
        try:
            while "__interrupt__" in (state := await self._graph.ainvoke(step, config, context=setup)):
                step = Command(resume=await self._words(job, state["__interrupt__"][0].value))
        except Exception:
            state = (await self._graph.aget_state(config)).values
            progress |= {"messages": state.get("messages", []), "details": details_of(state)}
            raise
        return outcome_of(state)

    async def _words(self, job: Job, prompt: Prompt) -> str:
        """What the person says here. It is saved before anything else happens, and never asked for twice."""
        key = digest([job.id, job.seed, prompt])
        with Store(self.folder) as store:
            if saved := store.get(_WORDS, key):
                return str(saved["text"])
            answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
            self.prompts.put_nowait((prompt, answer))
            text = await answer
            store.put(_WORDS, key, {"format_version": 1, "episode": job.id, "text": text})
        return text
