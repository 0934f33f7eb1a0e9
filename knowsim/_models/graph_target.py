"""A user's compiled graph as a model: its thread, its context and its interrupts."""

import asyncio
import copy
import inspect
import uuid
from functools import partial
from typing import Any

from knowsim._models.backend import Attempt
from knowsim._models.dialect import Shaped
from knowsim._models.sessions import unanswered
from knowsim._models.targets import Target, in_thread
from knowsim._models.types import Message, ModelError
from knowsim._util.errors import InputError

_MOST_INTERRUPTS = 25
# What LangGraph's and LangChain's own agents keep beside the messages, none of which lasts to the next turn.
_NO_MEMORY = {"messages", "llm_input_messages", "jump_to", "structured_response"}


class GraphTarget(Target):
    def __init__(self, name: str, target: Any, timeout: float) -> None:
        from langgraph.channels import LastValue

        super().__init__(name, target, timeout)
        if "messages" not in target.channels:
            raise InputError(f"{name}: the graph's state needs a `messages` key.")
        self._saves = hasattr(target.checkpointer, "get_tuple")
        self.stateful = self._saves or target.store is not None
        self._appends = self._saves and not isinstance(target.channels["messages"], LastValue)
        self._awaitable: Any = None

    def takes_transcript(self, *, stateful: bool) -> bool:
        only_messages = set(self.target.stream_channels_list) <= _NO_MEMORY and self.target.store is None
        return not stateful or (self._saves and only_messages)

    async def call(self, messages: list[Message], sent: Shaped, attempt: Attempt) -> Any:
        session, answer = attempt.session, attempt.tested.on_interrupt
        # With no session it is given every message, which a used thread would then hold twice.
        thread = uuid.uuid4().hex if self._saves and not session else attempt.conversation_id
        config = {"configurable": {"thread_id": thread}}
        graph = await self._graph(config, resumable=answer is not None)
        goes_on = self._appends and session and session.heard
        step: Any = {"messages": unanswered(messages) if goes_on else messages}
        earlier = (await graph.aget_state(config)).values.get("messages", [])[-1:] if goes_on else []
        for _ in range(_MOST_INTERRUPTS + 1):
            state = await self._invoke(graph, step, config, attempt.tested.context)
            asked: Any = state.get("__interrupt__", ()) if isinstance(state, dict) else ()
            before: Any = (await graph.aget_state(config)).next if _has_breakpoints(graph) else ()
            if not (asked or before):
                return {"messages": self._messages_of(state, earlier)}
            if answer is None:
                where = f"asking {asked[0].value!r:.120}" if asked else f"before its node {before[0]!r}"
                why = f"it stopped at an interrupt, {where}. Give the assistant an `on_interrupt` answer."
                raise ModelError("unavailable", why)
            step = await _resumed(asked, answer)
        raise ModelError("unavailable", f"it was still interrupting after {_MOST_INTERRUPTS} answers.")

    async def _graph(self, config: object, *, resumable: bool) -> Any:
        """The graph, with a checkpointer that can be awaited wherever one is needed."""
        if not self._saves and (resumable or _has_breakpoints(self.target)):
            from langgraph.checkpoint.memory import InMemorySaver

            return self.target.copy({"checkpointer": InMemorySaver()})
        if self._saves and self._awaitable is None:
            try:
                await self.target.checkpointer.aget_tuple(config)
                self._awaitable = self.target
            except NotImplementedError:
                self._awaitable = self.target.copy({"checkpointer": _in_threads(self.target.checkpointer)})
        return self._awaitable or self.target

    async def _invoke(self, graph: Any, step: object, config: object, context: object) -> Any:
        try:
            return await graph.ainvoke(step, config, context=context)
        except (AttributeError, TypeError) as error:
            if context is None and graph.context_schema and "NoneType" in str(error):
                raise ModelError("unavailable", f"{error}. Give the assistant its `context`.") from error
            raise

    def _messages_of(self, state: Any, earlier: list[Any]) -> Any:
        said = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", None)
        if isinstance(said, list) and said and getattr(said[-1], "tool_calls", None):
            raise ModelError("unparseable", "it ended on a call to a tool, and not on a reply.")
        # As when a guard removes the user's message. Only an id tells this from saying the same again.
        if earlier and getattr(earlier[0], "id", None) and said and said[-1] == earlier[0]:
            raise ModelError("unparseable", "it added no reply, and ended on that of the turn before.")
        return said


def _has_breakpoints(graph: Any) -> bool:
    return bool(graph.interrupt_before_nodes or graph.interrupt_after_nodes)


async def _resumed(asked: Any, answer: Any) -> Any:
    """The input that carries on. A breakpoint asks nothing, so needs none."""
    from langgraph.types import Command

    answers = {}
    for one in asked:
        given = await in_thread(partial(answer, one.value)) if callable(answer) else copy.deepcopy(answer)
        answers[one.id] = await given if inspect.isawaitable(given) else given
    return Command(resume=answers) if answers else None


def _in_threads(saver: Any) -> Any:
    """A copy of a checkpointer that only blocks, such as SqliteSaver, whose async methods work."""
    twin = copy.copy(saver)
    for name, _ in inspect.getmembers(type(saver), inspect.iscoroutinefunction):
        if name.startswith("a") and hasattr(saver, name[1:]):
            setattr(twin, name, partial(asyncio.to_thread, getattr(saver, name[1:])))
    return twin
