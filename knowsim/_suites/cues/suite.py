"""Topics × needs × assistants as jobs for the runner."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, replace
from typing import Any

from knowsim._graph.setup import Setup
from knowsim._judges.judge import Expected, ExpectedCalls
from knowsim._learner.analysts import analyse
from knowsim._learner.controls import check_control, control_reply
from knowsim._learner.knowledge import Topic
from knowsim._learner.personas.language import language_code
from knowsim._learner.personas.scripted import check_language
from knowsim._models import Message, Model, ModelError, Reply
from knowsim._models.assistants import Assistant
from knowsim._models.roles import describe_model
from knowsim._models.scope import call_scope, current_scope
from knowsim._records import Store
from knowsim._runner import Job, Suite
from knowsim._runner.results import Definition, Findings, Outcome, Parts, tables_of
from knowsim._runner.settings.jobs import CuesSettings
from knowsim._suites.cues.items import LACKS, Item, draw_item, meets, state_of
from knowsim._suites.cues.messages import CONTROL, CUES, write_twins
from knowsim._suites.cues.scores import ANSWERS, LAYOUT, Matrices, Twin, matrices_of, matrix_rows, metrics_of
from knowsim._suites.needs import NEEDS
from knowsim._suites.tutoring.cases import topics_of
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed, digest
from knowsim._util.prompts import prompt_hashes, render
from knowsim._util.text import tagged

# Three are the fewest that give an interval. The embedded model has time for one.
_QUICK_TOPICS = ("seasons", "fractions", "binary_search")
_TWINS = len(CUES) + 1
# Tokens read and written in one call.
_SIZES = {"user": (450, 120), "assistant": (100, 400), "analyst": (2000, 200), "probe": (300, 10)}


class CuesFindings(Findings):
    noticed: Matrices


class CuesSuite(Suite):
    name, layout = "cues", LAYOUT

    def __init__(self, given: CuesSettings) -> None:
        self._given, self._setup = given, Setup(user=given.user, analyst=given.analyst)
        self._assistants = given.line_up(given.assistants or [None], given.strategies)
        for assistant in self._assistants.values():
            if assistant._control is not None:
                check_control(assistant._control)
            self._setup._check_analyst(assistant)
        user = self._setup._simulator
        # A small model cannot write a subtle cue. At temperature 0, assistants get like words.
        self._writer = None if user is None or user.embedded else user.with_defaults(temperature=0)
        is_slow = any(model.embedded for model in self.models())
        quick = _QUICK_TOPICS[:1] if is_slow else _QUICK_TOPICS if self.models() else ("all",)
        self._topics = topics_of(given.topics or quick)
        for topic in self._topics.values():
            check_language(topic, given.language, self._writer)
        if next(self.jobs(), None) is None:
            raise InputError(f"There is nothing to test. {next(self._gaps())}")

    def __reduce__(self) -> tuple[Any, ...]:
        return CuesSuite, (self._given,)

    def settings(self) -> Definition:
        return {
            "user": describe_model(self._writer) if self._writer else "control:scripted",
            "analyst": describe_model(self._setup._analyst) if self._setup._analyst else "control:exact",
            "language": self._given.language,
            "probe": self._given.probe is not False,
            "seed": self._given.seed,
            "prompts": prompt_hashes("cues", "analyst"),
        }

    def parts(self) -> Parts:
        return {
            "assistants": {name: assistant._definition() for name, assistant in self._assistants.items()},
            "topics": {name: digest(topic._json) for name, topic in self._topics.items()},
            "needs": dict.fromkeys(NEEDS, True),
        }

    def models(self) -> Sequence[Model]:
        tested = [one._model for one in self._assistants.values() if one._control is None]
        return list({one.name: one for one in (*tested, self._writer, self._setup._analyst) if one}.values())

    def jobs(self) -> Iterator[Job]:
        for repeat in range(1, self._given.repeats + 1):
            for topic in self._topics.values():
                for need in NEEDS:
                    seed = derive_seed(self._given.seed, topic.id, need, repeat)
                    if (item := draw_item(topic, need, seed)) is None:
                        continue
                    factors = {"topic": topic.id, "need": need, "repeat": str(repeat)}
                    for assistant in self._assistants:
                        yield Job(assistant, f"{topic.id}/{need}/{repeat}", topic.id, factors, seed, item)

    async def play(self, job: Job, progress: Outcome) -> Outcome:
        item: Item = job.payload
        topic, assistant = self._topics[item.topic], self._assistants[job.assistant]
        language = language_code(self._given.language or topic.language)
        written = await write_twins(item, topic, language, self._writer)
        messages: list[Message] = []
        progress["messages"], twins = messages, {}
        for cue, words in written.messages.items():
            messages.append(Message(role="user", content=words))
            with _own_conversation(cue):
                reply = await _reply(assistant, item, topic, messages[-1], has_need=cue != CONTROL)
            messages.append(Message(role="assistant", content=reply.text))
            # Both twins' replies are held against the same need, and so against the same belief.
            labels = await analyse(
                self._setup._analyst, topic, [item.belief] if item.belief else [], messages[-2:]
            )
            twins[cue] = Twin(cue=cue, met=meets(item, topic, labels), ending=reply.ending, named=None)
        unasked: Outcome = {}
        try:
            for cue, words in written.messages.items() if self._asks(assistant) else ():
                with _own_conversation(f"{cue} probe"):
                    twins[cue]["named"] = await _name_need(assistant, words)
        except ModelError as error:
            if error.fatal:
                raise
            why = f"{error.kind}: {error}"
            unasked = {"unscored": {"noticed": why}, "needs_retry": error.kind == "unavailable"}
        details = {"item": asdict(item), "twins": list(twins.values()), "fixed_lines": not written.by_model}
        metrics = metrics_of(item.need, twins, probe_failed=bool(unasked))
        return {"messages": messages, "metrics": metrics, "details": details, **unasked}

    def _asks(self, assistant: Assistant) -> bool:
        return self._given.probe is not False and assistant._control is None

    def expected_calls(self, job: Job) -> ExpectedCalls:
        assistant = self._assistants[job.assistant]
        tested = assistant._model if assistant._control is None else None
        roles = [
            ("user", self._writer, 1),
            ("assistant", tested, _TWINS),
            ("analyst", self._setup._analyst, _TWINS),
            ("probe", tested if self._asks(assistant) else None, _TWINS),
        ]
        return [
            Expected(role, model, calls, *(calls * tokens for tokens in _SIZES[role]))
            for role, model, calls in roles
            if model
        ]

    def findings(self, store: Store) -> CuesFindings:
        episodes = [one for one in store.episodes() if one.status == "complete"]
        warnings = list(self._gaps())
        if self._writer and (fixed := sum(one.details["fixed_lines"] for one in episodes)):
            warnings.append(f"{fixed} episodes use fixed lines, as the user's model wrote no usable cues.")
        if self._setup._analyst is None and any(one._control is None for one in self._assistants.values()):
            warnings.append("control:exact knows only the topic's own words: other replies meet no need.")
        matrices = matrices_of(episodes)
        tables = tables_of({"What the assistant said that the user needed": list(matrix_rows(matrices))})
        return {"warnings": warnings, "noticed": matrices, "tables": tables}

    def _gaps(self) -> Iterator[str]:
        for need, lack in LACKS.items():
            if names := [name for name, one in self._topics.items() if draw_item(one, need, 0) is None]:
                yield f"{len(names)} topics, such as {names[0]}, cannot test `{need}`: they have {lack}."


def _own_conversation(name: str) -> AbstractContextManager[object]:
    """An assistant with a memory must not hear one twin while it answers the other."""
    if (scope := current_scope()) is None:
        return nullcontext()
    return call_scope(replace(scope, conversation_id=digest([scope.conversation_id, name], 32)))


async def _reply(assistant: Assistant, item: Item, topic: Topic, said: Message, *, has_need: bool) -> Reply:
    if assistant._control is None:
        return await assistant._reply([said])
    state = state_of(item, topic, has_need=has_need)
    return Reply(control_reply(assistant._control, topic, [said], state, next(iter(state.beliefs), None)))


async def _name_need(assistant: Assistant, words: str) -> str:
    question = Message(role="user", content=render("cues/notice", message=tagged("message", words)))
    shares = await assistant._model.achoose(assistant._prompt([question]), ANSWERS, role="probe")
    return ANSWERS[shares.index(max(shares))]
