"""An async function as a node that also works under a blocking `invoke`."""

import uuid
from collections.abc import Awaitable, Callable
from typing import Any

from langchain_core.runnables import Runnable, RunnableConfig

from knowsim._graph.setup import Setup
from knowsim._models.scope import CallScope, call_scope, current_scope
from knowsim._util.sync import run_sync

Update = dict[str, Any]


class Node(Runnable[Any, Update]):
    """Lighter than RunnableLambda, which costs about as much CPU as a model call does."""

    def __init__(self, work: Callable[[Any, Setup], Awaitable[Update]]) -> None:
        self._work = work
        self.name = self.__name__ = work.__name__
        self.__doc__ = work.__doc__

    def __repr__(self) -> str:
        return f"<knowsim node {self.name}>"

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Update:
        return run_sync(self.ainvoke(input))

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Update:
        if current_scope():
            return await self._work(input, Setup.current())
        # Outside a run nothing is journalled, but calls still need a seed and a conversation id.
        scope = CallScope(input.get("conversation_id") or uuid.uuid4().hex, input.get("seed", 0))
        with call_scope(scope):
            update = await self._work(input, Setup.current())
        return (
            update if input.get("conversation_id") else {**update, "conversation_id": scope.conversation_id}
        )
