"""Users' Python objects as models. They see copied messages and a conversation id, and nothing else."""

import asyncio
import concurrent.futures
import contextvars
import inspect
import threading
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from knowsim._models.backend import Attempt, Backend, Completion, Request
from knowsim._models.dialect import Shaped, adapt, check_length, shape, without_blanks
from knowsim._models.faults import Fault, from_exception
from knowsim._models.limits import Limiter
from knowsim._models.messages import as_messages, role_and_content, text_of
from knowsim._models.reasoning import strip_reasoning
from knowsim._models.replies import read_output
from knowsim._models.types import Message, ModelError
from knowsim._util.errors import InputError, RunStopped


class Target(Backend):
    remote = False
    # Whether response_format can be passed on.
    formats = False
    # Whether requests go to an OpenAI-compatible server.
    speaks_openai = False

    def __init__(self, name: str, target: Any, timeout: float, limiter: Limiter | None = None) -> None:
        super().__init__(name, limiter)
        self.target, self.timeout = target, timeout

    @abstractmethod
    async def call(self, messages: list[Message], sent: Shaped, conversation_id: str) -> Any: ...

    async def complete(self, request: Request, attempt: Attempt) -> Completion:
        request = without_blanks(request) if self.remote else request
        sent = shape(request, attempt.quirks, {}, formats=self.formats)
        # LangGraph hands nested runnables a reader of the outer state through context variables.
        task = asyncio.create_task(self._guarded(sent, attempt), context=contextvars.Context())
        try:
            async with asyncio.timeout(self.timeout):
                output = await task
        except TimeoutError:
            # A user's code may still be running in its thread, so only a chat model is asked again.
            raise Fault("unavailable", f"no reply within {self.timeout:g} s", passing=self.remote) from None
        completion = read_output(output, wants_json=request.schema is not None)
        completion.notes += sent.notes
        if self.speaks_openai:
            check_length(completion, sent)
        return completion

    async def _guarded(self, sent: Shaped, attempt: Attempt) -> Any:
        try:
            return await self.call(as_messages(sent.messages), sent, attempt.conversation_id)
        except RunStopped:
            raise
        except ModelError as error:
            raise Fault(error.kind, error.message) from error
        except (Exception, SystemExit) as error:
            fault = from_exception(error)
            if self.remote:
                adapt(fault, sent)
            if self.formats and not fault.status and fault.kind == "unavailable":
                fault.passing = True  # Providers' classes meet a broken body with all sorts of exceptions.
            raise fault from error


class ScriptTarget(Target):
    """Replies by the turn's number, so that conversations are independent and can be resumed."""

    async def call(self, messages: list[Message], sent: Shaped, conversation_id: str) -> Any:
        turn = sum(message["role"] == "assistant" for message in messages)
        return self.target[min(turn, len(self.target) - 1)]


class FunctionTarget(Target):
    def __init__(self, name: str, target: Any, timeout: float) -> None:
        super().__init__(name, target, timeout)
        self._is_async = any(map(inspect.iscoroutinefunction, (target, type(target).__call__)))
        try:
            signature = inspect.signature(target)
        except ValueError:
            signature = inspect.signature(lambda messages: None)
        self._takes_id = _accepts(signature, conversation_id="")
        if not self._takes_id and not _accepts(signature):
            raise InputError(f"{name} must take a list of messages, and may take conversation_id.")

    async def call(self, messages: list[Message], sent: Shaped, conversation_id: str) -> Any:
        extras = {"conversation_id": conversation_id} if self._takes_id else {}
        run = partial(self.target, messages, **extras)
        output = run() if self._is_async else await in_thread(run)
        if inspect.isawaitable(output):
            return await output
        pieces: Any = output
        if inspect.isasyncgen(output):
            return "".join([piece async for piece in pieces])
        return await in_thread(partial("".join, pieces)) if inspect.isgenerator(output) else output


def _accepts(signature: inspect.Signature, **keywords: str) -> bool:
    try:
        signature.bind([], **keywords)
    except TypeError:
        return False
    return True


class RunnableTarget(Target):
    async def call(self, messages: list[Message], sent: Shaped, conversation_id: str) -> Any:
        config = {"configurable": {"thread_id": conversation_id}}
        if hasattr(self.target, "func") and not hasattr(self.target, "afunc"):
            return await in_thread(partial(self.target.invoke, messages, config))
        first = getattr(self.target, "first", None)
        places = [*getattr(first, "input_variables", ()), *getattr(first, "optional_variables", ())]
        is_template = "messages" in places
        return await self.target.ainvoke({"messages": messages} if is_template else messages, config)


class GraphTarget(Target):
    def __init__(self, name: str, target: Any, timeout: float) -> None:
        super().__init__(name, target, timeout)
        if "messages" not in target.channels:
            raise InputError(f"{name}: the graph's state needs a `messages` key.")

    async def call(self, messages: list[Message], sent: Shaped, conversation_id: str) -> Any:
        config = {"configurable": {"thread_id": conversation_id}}
        update: Any = messages
        if self.target.checkpointer and hasattr(self.target.channels["messages"], "operator"):
            # The graph appends to a history of its own, which must not receive a turn twice.
            held = (await self.target.aget_state(config)).values.get("messages", [])
            if held and _is_up_to_date(held, messages[:-1]):
                update = messages[-1:]
            elif held:
                await self.target.checkpointer.adelete_thread(conversation_id)
        state = await self.target.ainvoke({"messages": update}, config)
        returned = state.get("messages") if isinstance(state, dict) else getattr(state, "messages", None)
        return {"messages": returned}


def _is_up_to_date(held: list[Any], earlier: list[Message]) -> bool:
    def said(messages: list[Any], role: str) -> list[str]:
        pairs = map(role_and_content, messages)
        return [strip_reasoning(text_of(content)) for speaker, content in pairs if speaker == role]

    same_reply = said(held[-1:], "assistant") == said(earlier[-1:], "assistant")
    return same_reply and said(held, "user") == said(earlier, "user")


async def in_thread(function: Callable[[], Any]) -> Any:
    """Run in a thread of its own: a pool would cap concurrency, and a hung call would block the exit."""
    future: concurrent.futures.Future[Any] = concurrent.futures.Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(contextvars.Context().run(function))
            except StopIteration:  # A future cannot carry this one.
                future.set_exception(RuntimeError("StopIteration was raised"))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=run, name="knowsim-target", daemon=True).start()
    return await asyncio.wrap_future(future)
