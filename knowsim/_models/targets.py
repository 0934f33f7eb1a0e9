"""Users' Python objects as models. They see copied messages and a conversation id, and nothing else."""

import asyncio
import concurrent.futures
import contextvars
import inspect
import threading
import uuid
from abc import abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from knowsim._models.backend import Attempt, Backend, Completion, Request
from knowsim._models.dialect import Shaped, adapt, check_length, shape, without_blanks
from knowsim._models.faults import Fault, from_exception
from knowsim._models.limits import Limiter
from knowsim._models.messages import as_messages
from knowsim._models.replies import INTERRUPTED, read_output
from knowsim._models.sessions import unanswered
from knowsim._models.types import Message, ModelError
from knowsim._util.errors import InputError, RunStopped

# Where LangChain's wrappers keep the Runnable that they wrap.
_WRAPPED = ("bound", "runnable")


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
    async def call(self, messages: list[Message], sent: Shaped, attempt: Attempt) -> Any: ...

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
            return await self.call(as_messages(sent.messages), sent, attempt)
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

    async def call(self, messages: list[Message], sent: Shaped, attempt: Attempt) -> Any:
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
        self.stateful = self._takes_id = _accepts(signature, conversation_id="")
        if not self._takes_id and not _accepts(signature):
            raise InputError(f"{name} must take a list of messages, and may take conversation_id.")

    async def call(self, messages: list[Message], sent: Shaped, attempt: Attempt) -> Any:
        extras = {"conversation_id": attempt.conversation_id} if self._takes_id else {}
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
    def __init__(self, name: str, target: Any, timeout: float) -> None:
        super().__init__(name, target, timeout)
        steps = list(_steps(target))
        receiver = next((one for one in steps if not any(hasattr(one, key) for key in _WRAPPED)), None)
        if "messages" in getattr(receiver, "channels", ()):
            # A wrapper that retries would deliver a message twice.
            raise InputError(f"{name} wraps a graph. Give the compiled graph itself: its nodes can retry.")
        self._appends = any(
            hasattr(one, "get_session_history") or getattr(one, "checkpointer", None) for one in steps
        )
        self.stateful = self._appends or any(map(_reads_config, steps))

    async def call(self, messages: list[Message], sent: Shaped, attempt: Attempt) -> Any:
        from knowsim._models.interrupts import InterruptWatch

        thread, watch = attempt.conversation_id, InterruptWatch()
        if self._appends and attempt.session and attempt.session.heard:
            messages = unanswered(messages)
        elif self._appends and not attempt.session:
            thread = uuid.uuid4().hex
        config = {"configurable": dict.fromkeys(("thread_id", "session_id"), thread), "callbacks": [watch]}
        output = await self._invoke(messages, config)
        if watch.is_stopped:
            raise ModelError("unavailable", INTERRUPTED)
        return output

    async def _invoke(self, messages: list[Message], config: object) -> Any:
        if hasattr(self.target, "func") and not hasattr(self.target, "afunc"):
            return await in_thread(partial(self.target.invoke, messages, config))
        first = getattr(self.target, "first", None)
        places = [*getattr(first, "input_variables", ()), *getattr(first, "optional_variables", ())]
        is_template = "messages" in places
        return await self.target.ainvoke({"messages": messages} if is_template else messages, config)


def _steps(runnable: Any) -> Iterator[Any]:
    """A Runnable, and those that it chains or wraps."""
    yield runnable
    wrapped = (getattr(runnable, name, None) for name in _WRAPPED)
    for one in (*getattr(runnable, "steps", ()), *wrapped):
        if hasattr(one, "ainvoke"):
            yield from _steps(one)


def _reads_config(step: Any) -> bool:
    """Whether it is a function that can see the thread's id."""
    from langchain_core.runnables.utils import accepts_config

    return any(accepts_config(getattr(step, name)) for name in ("func", "afunc") if hasattr(step, name))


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
