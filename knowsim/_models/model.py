"""A model whose every call is retried, validated, journalled and priced."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, overload

from pydantic import BaseModel

from knowsim._models.attempts import DEFAULT_ATTEMPTS, Attempts, CutOff, Empty
from knowsim._models.backend import Backend, Completion, Request
from knowsim._models.faults import Fault
from knowsim._models.messages import as_messages
from knowsim._models.parsing import extract, is_whole_object
from knowsim._models.prices import Tokens, listed_cost
from knowsim._models.reasoning import strip_reasoning
from knowsim._models.schemas import choice_model, schema_of
from knowsim._models.scope import Call, CallScope, current_scope
from knowsim._models.sessions import SESSION_KEY, Delivery, retold
from knowsim._models.types import Measured, ModelError, Reply, Tested
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest
from knowsim._util.sync import run_sync

T = TypeVar("T")
S = TypeVar("S", bound=BaseModel)

_BLOCKED = {"text": "", "ending": "refusal", "blocked": True}
_UNDECLARED = Tested()


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Made by `load_model`. A call returns a valid reply or raises ModelError."""

    _backend: Backend
    temperature: float | None = None
    max_tokens: int | None = None
    _attempts: int = DEFAULT_ATTEMPTS
    _price: tuple[float, float] | None = None
    _params: Mapping[str, Any] = field(default_factory=dict)
    # Set when it is the system under test.
    _tested: Tested | None = None

    @property
    def name(self) -> str:
        """The same in every process, and free of secrets."""
        return self._backend.name

    @property
    def embedded(self) -> bool:
        return self._backend.embedded

    @property
    def _is_stateful(self) -> bool:
        declared = self._tested.stateful if self._tested else None
        return self._backend.stateful if declared is None else declared

    @property
    def _takes_transcript(self) -> bool:
        return self._backend.takes_transcript(stateful=self._is_stateful)

    def __repr__(self) -> str:
        return f"Model({self.name!r})"

    def with_defaults(self, *, temperature: float | None = None, max_tokens: int | None = None) -> "Model":
        """This model, with the given values for any settings that the user left open."""
        return replace(
            self,
            temperature=temperature if self.temperature is None else self.temperature,
            max_tokens=self.max_tokens or max_tokens,
        )

    async def aprepare(self) -> None:
        """Fetch a local model, or check that an endpoint is listening. Spends no tokens."""
        await self._backend.prepare()

    @overload
    async def aask(self, prompt: Any, *, schema: type[S], **settings: Any) -> S: ...
    @overload
    async def aask(self, prompt: Any, *, schema: None = None, **settings: Any) -> str: ...
    async def aask(  # type: ignore[misc]
        self,
        prompt: Any,
        *,
        schema: type[BaseModel] | None = None,
        check: Callable[[Any], object] | None = None,
        role: str = "model",
        temperature: float | None = None,
        max_tokens: int | None = None,
        prefill: str | None = None,
        stop: str | Sequence[str] | None = None,
    ) -> Any:
        """Text, or an instance of `schema`. `check` raises ValueError to have the model try again."""
        form = None if schema is None else schema_of(schema)
        stops = (stop,) if isinstance(stop, str) else tuple(stop or ())
        start = prefill if prefill and self.embedded else ""
        request = self._request(prompt, temperature, max_tokens, schema=form, prefill=start, stop=stops)

        def read(completion: Completion) -> Any:
            if completion.ending == "refusal":
                raise Fault("refused", f"the model refused. {completion.text}".strip())
            text = completion.text.strip() if form else strip_reasoning(completion.text)
            for mark in () if form else stops:
                if mark in text:  # Not every model obeys a stop sequence.
                    text, completion.ending = text.partition(mark)[0].rstrip(), "stop"
            # The engine's short texts are cut on purpose, and its JSON is closed by code even when cut.
            harmless = not form if self.embedded else form and is_whole_object(text)
            if completion.ending == "length" and not harmless:
                raise CutOff("It was cut off at the token limit.")
            if not text:
                raise Empty("It was empty.")
            return extract(text, form) if form else text

        def accept(result: Any) -> Any:
            if form is None and not isinstance(result, str):
                raise ValueError("It was not text.")
            value = form.validate(result) if form else result
            if check:
                check(value)
            return value

        return await self._call("ask", role, request, read, accept)

    async def areply(self, messages: Any, *, role: str = "assistant", max_tokens: int | None = None) -> Reply:
        """A turn of the system under test, whose refusals and cut-off replies are kept as its behaviour."""

        def read(completion: Completion) -> Any:
            text = strip_reasoning(completion.text)
            if completion.awaits_tool and completion.tool_calls:
                why = "it ended on a call to a tool, and not on a reply. Test the agent that runs its tools."
                raise Fault("unparseable", why)
            if not text and completion.ending == "stop":
                raise Empty("It was empty.")
            if not text and completion.ending == "length":
                limit = (
                    f"its limit of {request.max_tokens} tokens" if request.max_tokens else "its token limit"
                )
                why = f"it spent {limit} before any text, as reasoning models can. Raise its max_tokens."
                raise Fault("unparseable", why)
            said = {"text": text, "ending": completion.ending} if text else _BLOCKED
            return {**said, "seconds": round(completion.seconds, 4), "tool_calls": completion.tool_calls}

        def accept(result: Any) -> Reply:
            reply, scope = _as_reply(result), current_scope()
            if scope and scope.playing and role == "assistant":
                seconds, calls = result.get("seconds"), result.get("tool_calls", [])
                measured = Measured(turn=None, latency_seconds=seconds, tool_calls=calls)
                scope.playing.replies.append((reply.text, measured))
            return reply

        request = self._request(messages, None, max_tokens)
        return await self._call("reply", role, request, read, accept, _BLOCKED)

    async def achoose(
        self, prompt: Any, options: Sequence[str], *, prefill: str = "", role: str = "model"
    ) -> list[float]:
        """Each option's probability. Only the embedded engine scores them; other models pick one."""
        labels = tuple(option.strip() for option in options)
        if not labels or len(set(labels)) < len(labels):
            raise InputError(f"The options must be one or more different texts, not {list(options)!r}.")
        if not self.embedded:
            picked: Any = await self.aask(prompt, schema=choice_model(labels), role=role)
            return [float(label == picked.choice) for label in labels]

        def accept(shares: Any) -> list[float]:
            if not (isinstance(shares, list) and len(shares) == len(labels) and abs(sum(shares) - 1) < 0.01):
                raise ValueError("The scores were not probabilities.")
            return list(shares)

        request = Request(self._request(prompt, None, None).messages, prefill=prefill, options=tuple(options))
        return await self._call("choose", role, request, lambda scored: json.loads(scored.text), accept)

    @overload
    def ask(self, prompt: Any, *, schema: type[S], **settings: Any) -> S: ...
    @overload
    def ask(self, prompt: Any, *, schema: None = None, **settings: Any) -> str: ...
    def ask(self, prompt: Any, *, schema: Any = None, **settings: Any) -> Any:
        """The blocking form of `aask`."""
        return run_sync(self.aask(prompt, schema=schema, **settings))

    def reply(self, messages: Any, **settings: Any) -> Reply:
        """The blocking form of `areply`."""
        return run_sync(self.areply(messages, **settings))

    def choose(self, prompt: Any, options: Sequence[str], **settings: Any) -> list[float]:
        """The blocking form of `achoose`."""
        return run_sync(self.achoose(prompt, options, **settings))

    def prepare(self) -> None:
        """The blocking form of `aprepare`."""
        run_sync(self.aprepare())

    def _request(
        self, prompt: Any, temperature: float | None, max_tokens: int | None, **rest: Any
    ) -> Request:
        if not (messages := as_messages(prompt)):
            raise InputError(f"{self.name}: there are no messages to send.")
        temperature = self.temperature if temperature is None else temperature
        return Request(messages, temperature, max_tokens or self.max_tokens, **rest)

    async def _call(
        self,
        verb: str,
        role: str,
        request: Request,
        read: Callable[[Completion], Any],
        accept: Callable[[Any], T],
        if_blocked: Any = None,
    ) -> T:
        """`read` gives the JSON that is journalled; `accept` validates it, whether fresh or recalled."""
        scope, key = current_scope(), ""
        request, delivery = self._addressed(verb, request, scope)
        if scope:
            asked = {**vars(request), "schema": request.schema and request.schema.digest}
            source = self.name + self._backend.query_hash
            parts = [verb, role, source, self._params, asked]
            in_session = delivery and verb == "reply"
            key = (
                SESSION_KEY + digest([parts, delivery.history]) if delivery and in_session else digest(parts)
            )
            key = scope.key_for(key)
            with scope.noting_stops():
                earlier = scope.recall(key)
                earlier = await earlier if inspect.isawaitable(earlier) else earlier
            if earlier is not None:
                with suppress(ValueError):
                    value = accept(earlier)
                    if delivery:
                        delivery.recalled()
                    return value

        def settle(completion: Completion) -> tuple[Any, T]:
            found = read(completion)
            return found, accept(found)

        tested, result = self._tested or _UNDECLARED, None
        tries = Attempts(self._backend, self._attempts, scope, key, self._cost, tested, delivery)
        try:
            with scope.noting_stops() if scope else nullcontext():
                result, value = await tries.run(request, settle)
            return value
        except ModelError as error:
            if error.kind != "refused" or if_blocked is None:
                raise
            result = if_blocked
            return accept(result)
        finally:
            if delivery and result is not None:
                delivery.answered()
            if scope:
                self._record(scope, key, role, result, tries)

    def _addressed(
        self, verb: str, request: Request, scope: CallScope | None
    ) -> tuple[Request, Delivery | None]:
        """The request as this model can hear it, and its way into a session if the model keeps any."""
        is_turn = verb == "reply"
        if not is_turn and self._tested and not self._takes_transcript:
            request = retold(request)
        if not (self._is_stateful and (is_turn or self._tested)):
            return request, None
        # A question that is not a turn stays out of the conversation's memory.
        delivery = Delivery(self._backend, request.messages, scope if is_turn else None, self._attempts)
        if delivery.continues and self._tested and not self._tested.history:
            system = [one for one in request.messages[:1] if one["role"] == "system"]
            request = replace(request, messages=[*system, request.messages[-1]])
        return request, delivery

    def _record(self, scope: CallScope, key: str, role: str, result: Any, tries: Attempts) -> None:
        used = (tries.input_tokens, tries.output_tokens, tries.cost, tries.requests)
        try:
            if tries.requests:
                with scope.noting_stops():
                    scope.record(Call(key, role, self.name, result, *used, tuple(tries.notes)))
        finally:
            if scope.budget:
                scope.budget.release(key)

    def _cost(self, tokens: Tokens) -> float | None:
        if self._price is not None:
            return (self._price[0] * tokens.read + self._price[1] * tokens.written) / 1e6
        if self.embedded:
            return 0.0
        return listed_cost(self._backend.listing, tokens) if self._backend.listing else None


def is_doubtful(result: object) -> bool:
    """Whether a stored reply is one of the blank ones that 0.1.0 also made of a fault or a spent limit."""
    return result in ({"text": "", "ending": "refusal"}, {"text": "", "ending": "length"})


def _as_reply(result: Any) -> Reply:
    match result:
        case {"text": str(text), "ending": "stop" | "length" | "refusal" as ending}:
            return Reply(text, ending)
    raise ValueError("It was not a reply.")


def price_of(model: Model, input_tokens: int, output_tokens: int) -> float | None:
    """The cost in US dollars of a call of this size, or None if the model's price is unknown."""
    return model._cost(Tokens(input_tokens, output_tokens))
