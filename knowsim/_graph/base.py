"""An async function as a node that also works under a blocking `invoke`, and outside any graph."""

import uuid
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig

from knowsim._graph.lists import Whole
from knowsim._graph.setup import Setup, using
from knowsim._graph.steps import finished, left_open
from knowsim._models.scope import CallScope, call_scope, current_scope
from knowsim._records.conversation import spoken
from knowsim._util.errors import InputError
from knowsim._util.sync import run_sync

Update = dict[str, Any]


class Node(Runnable[Any, Update]):
    """Lighter than RunnableLambda, which costs about as much CPU as a model call does.

    `context=` takes a Setup, as a graph's `invoke` does.
    """

    def __init__(self, work: Callable[[Any, Setup], Awaitable[Update]]) -> None:
        self._work = work
        self.name = self.__name__ = work.__name__
        self.__doc__ = work.__doc__

    def __repr__(self) -> str:
        return f"<knowsim node {self.name}>"

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Update:
        return run_sync(self.ainvoke(input, **kwargs))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Update:
        if (context := kwargs.get("context")) is not None:
            with using(context):
                return await self.ainvoke(input)
        state = input if type(input) is dict else _as_dict(input)
        if current_scope():
            return await self._run(state)
        # Outside a run nothing is journalled, but calls still need a seed and a conversation id.
        scope = CallScope(state.get("conversation_id") or _new_id(state), state.get("seed", 0))
        with call_scope(scope):
            update = await self._run(state)
        return (
            update if state.get("conversation_id") else {**update, "conversation_id": scope.conversation_id}
        )

    async def _run(self, state: Any) -> Update:
        setup = Setup.current()
        if type(messages := state.get("messages")) is not Whole and messages:
            state = {**state, "messages": spoken(messages)}
        if not left_open(state):
            return await self._work(state, setup)
        tidied = finished(state, setup)
        update = await self._work({**state, **tidied}, setup)
        return {**tidied, **update}


def _as_dict(state: Any) -> Update:
    if isinstance(state, Mapping):
        return dict(state)
    if not hasattr(state, "__dict__") or hasattr(state, "content"):
        raise InputError(f'A node takes a state, such as {{"messages": [...]}}, not {type(state).__name__}.')
    return vars(state)


def _new_id(state: Update) -> str:
    """MessagesState has no key to keep an id in, but the id of its first message lasts as long."""
    messages = state.get("messages")
    first = getattr(messages[0], "id", None) if isinstance(messages, list) and messages else None
    return (uuid.uuid5(uuid.NAMESPACE_OID, first) if first else uuid.uuid4()).hex
