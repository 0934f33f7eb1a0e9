"""Try a request until its reply is valid, or it is clear that it will not be."""

import logging
import math
import random
import time
import traceback
import uuid
from asyncio import sleep
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn, TypeVar

from knowsim._models import truncation
from knowsim._models.backend import Attempt, Backend, Completion, Request
from knowsim._models.dialect import NO_FORMAT, lasting
from knowsim._models.faults import Fault, redact
from knowsim._models.messages import with_note
from knowsim._models.prices import Tokens
from knowsim._models.scope import CallScope
from knowsim._models.sessions import Delivery
from knowsim._models.types import ErrorKind, ModelError, Tested
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed
from knowsim._util.prompts import render

T = TypeVar("T")

DEFAULT_ATTEMPTS = 6
FIRST_WAIT = 0.25
# In multiples of FIRST_WAIT: the longest back-off (15 s), outage (150 s) and unbroken rate limit (300 s).
_LONGEST_BACK_OFF, _LONGEST_OUTAGE, _LONGEST_THROTTLE = 60, 600, 1200
# A request that is refused this often while others get through will never fit the allowance.
_MOST_THROTTLES = 60
# What a budget sets aside for a reply that has no limit.
_UNLIMITED_REPLY = 8192
_CHARACTERS_PER_TOKEN = 4
ESTIMATED = "estimated tokens"

_log = logging.getLogger("knowsim")


class CutOff(ValueError):
    """The reply ran into the token limit."""


class Empty(ValueError):
    """The reply has no text."""


class Declined(ValueError):
    """The reply refuses in plain words, which asking again sometimes cures."""


class Attempts:
    """The tries of one call, and what they used. `price` gives the dollars for one request, if known."""

    def __init__(
        self,
        backend: Backend,
        most: int,
        scope: CallScope | None,
        key: str,
        price: Callable[[Tokens], float | None],
        tested: Tested,
        delivery: Delivery | None,
    ) -> None:
        self._tested, self._delivery = tested, delivery
        self._backend, self._scope, self._key, self._price = backend, scope, key, price
        self._most = min(most, 3) if backend.embedded else most
        self._conversation_id = scope.conversation_id if scope else uuid.uuid4().hex
        self._quirks: frozenset[str] = frozenset()
        self._failures = self._throttles = self._outages = self._bad_samples = 0
        # When the latest request, and the one before it, began.
        self._starts = (math.inf, math.inf)
        self._started = time.monotonic()
        self.requests = self.input_tokens = self.output_tokens = 0
        self.cost = price(Tokens(0, 0))
        self.notes: dict[str, None] = {}

    async def run(self, asked: Request, read: Callable[[Completion], T]) -> T:
        """`read` turns a completion into the result, and raises ValueError to reject it."""
        request = asked
        while True:
            try:
                completion = await self._send(request)
                if completion.fault:
                    raise completion.fault
                await self._check_whole(request, completion)
                for note in completion.notes:
                    self._note(note)
                return read(completion)
            except Fault as fault:
                self._note_failure(fault.message)
                await self._recover(fault)
            except InputError:
                raise
            except ValueError as rejection:
                self._note_failure(f"it gave no valid reply. {rejection}")
                self._failures += 1
                if self._failures >= self._most:
                    kind: ErrorKind = "refused" if isinstance(rejection, Declined) else "unparseable"
                    self._fail(kind, f"no valid reply in {self._failures} tries. {rejection}")
                request = self._amend(asked, request, rejection)
                if isinstance(rejection, Empty) and self._backend.remote and self._failures > 1:
                    await sleep(_back_off(self._failures - 1))

    def _note_failure(self, why: str) -> None:
        if self._delivery:
            self._delivery.fault = redact(why, self._backend.secrets)[:600].rstrip(".")

    async def _send(self, request: Request) -> Completion:
        backend, scope, limiter = self._backend, self._scope, self._backend.limiter
        session = self._delivery.open() if self._delivery else None
        if scope:
            scope.admit()
            if scope.budget:
                await scope.budget.reserve(self._key, backend.name, self.cost or 0, self._dearest(request))
        async with limiter.slots:
            started = await limiter.start(self._while_paced)
            if scope:
                scope.admit()  # The run may have stopped during the wait.
            seed = derive_seed(scope.seed, self._key, self._failures) if scope and backend.embedded else None
            named = session.id if session else self._conversation_id
            attempt = Attempt(named, seed, backend.quirks | self._quirks, session, self._tested)
            sent_at = time.monotonic()
            self.requests += 1
            self._starts = started, self._starts[0]
            try:
                completion = await backend.complete(request, attempt)
            except Fault as fault:
                if fault.throttled:
                    limiter.pace.refused(started)
                # A Python object may have stored the message before its own provider refused it.
                if self._delivery and backend.remote and fault.status == 429:
                    self._delivery.turned_away()
                if not fault.spoiled:
                    raise
                completion = self._spoiled(request, fault)
        completion.seconds = time.monotonic() - sent_at
        limiter.pace.answered()
        backend.health.answered(started)
        if self._quirks:  # Only a change that worked is remembered, so one bad request cannot harm the rest.
            backend.quirks |= lasting(self._quirks)
        self._count(request, completion)
        if not completion.text.isascii():  # Half of a surrogate pair could not be saved.
            completion.text = completion.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return completion

    def _spoiled(self, request: Request, fault: Fault) -> Completion:
        """The model ran, and so was paid for, but the server sent an error in place of its reply."""
        if fault.spoiled == "length":
            return Completion("", "length", output_tokens=request.max_tokens)
        self._bad_samples += 1
        if self._bad_samples >= 3:
            self._quirks |= {NO_FORMAT}
        return Completion("", fault=fault)

    def _while_paced(self) -> None:
        if self._scope:
            self._scope.admit()
            self._scope.waiting(f"the rate limit of {self._backend.name}", 1.0)

    def _dearest(self, request: Request) -> float:
        """The most that a request can cost, as no token is shorter than a byte."""
        size = truncation.size_of(request.messages)[1] + 16 * len(request.messages)
        size += 2 * len(request.schema.instruction) if request.schema else 0
        limit = request.max_tokens if request.max_tokens != self._backend.longest_reply else None
        return self._price(Tokens(size, limit or _UNLIMITED_REPLY)) or 0

    async def _check_whole(self, request: Request, completion: Completion) -> None:
        """Fail the call if the server cut the prompt."""
        counts, count = self._backend.prompt_counts, completion.input_tokens
        if self._delivery or not (
            self._backend.remote and count
        ):  # An agent may shorten its history on purpose.
            return
        sent = with_note(request.messages, request.schema.instruction) if request.schema else request.messages
        characters, size = truncation.size_of(sent)
        if counts.suspects(sent, characters, size, count):
            messages, growth = truncation.padded(request.messages)
            try:
                recount = (await self._send(replace(request, messages=messages, max_tokens=16))).input_tokens
            except Fault as fault:
                if fault.passing:
                    raise
                recount = None
            if recount and recount < count + growth:
                counts.was_cut(size)
                self._note(f"the server cut the prompt. {truncation.ADVICE}")
                why = f"the server cut the prompt: it read only {count} tokens of {characters} characters."
                raise Fault("context_overflow", f"{why} {truncation.ADVICE}")
            counts.was_whole(characters, size, count)
            if recount:
                return
        if size > max(2000, 12 * count):
            self._note("the server may have cut the prompt: it counted far fewer tokens than were sent")

    async def _recover(self, fault: Fault) -> None:
        if fault.quirks is not None:
            self._quirks = fault.quirks
            return
        if await self._wait_out(fault):
            return
        self._failures += 1
        hopeless = fault.unreachable and (self._failures >= 3 or time.monotonic() - self._started > 6)
        if not fault.passing or hopeless or self._failures >= self._most:
            tries = self._failures + self._throttles + self._outages
            suffix = f" (after {tries} tries)" if tries > 1 else ""
            self._fail(fault.kind, fault.message, suffix, fault.__cause__)
        await self._pause(_wait_for(fault, self._failures), f"{self._backend.name} to recover")

    async def _wait_out(self, fault: Fault) -> bool:
        """Sit through a rate limit or an outage, using up no try. False if the fault is neither."""
        name, health = self._backend.name, self._backend.health
        if fault.throttled and self._throttles < _MOST_THROTTLES:
            self._throttles += 1
            wait = _wait_for(fault, self._throttles + 1)
            if (down := health.failed(id(self), wait)) > _LONGEST_THROTTLE * FIRST_WAIT:
                self._fail("quota", fault.message, f" (It refused every request for {down:.0f} s.)")
            await self._pause(wait, f"the rate limit of {name}")
            return True
        # Whoever asks for fewer attempts wants to hear of a failure soon.
        if not (fault.down and self._backend.remote and self._most >= DEFAULT_ATTEMPTS) or fault.unreachable:
            return False
        wait = _wait_for(fault, self._failures + self._outages + 1)
        down = health.failed(id(self), wait)
        others_answered = health.last_answered is not None and health.last_answered > self._starts[1]
        # A 500 may be about one request, and a model that has had no other gives no sign that it is not.
        only_this = fault.status == 500 and health.last_answered is None and len(health.callers) < 2
        if others_answered or only_this or down > _LONGEST_OUTAGE * FIRST_WAIT:
            return False
        self._outages += 1
        await self._pause(wait, f"{name} to recover")
        return True

    async def _pause(self, seconds: float, what_for: str) -> None:
        if self._scope:
            self._scope.admit()
            self._scope.waiting(what_for, seconds)
        await sleep(seconds)

    def _amend(self, asked: Request, last: Request, rejection: ValueError) -> Request:
        if self._backend.embedded:
            # Greedy decoding would only say the same again.
            last = replace(last, temperature=max(last.temperature or 0, 0.7))
        if isinstance(rejection, CutOff) and asked.max_tokens and last.max_tokens:
            ceiling = max(8192, 2 * asked.max_tokens)
            factor = 2 if self._backend.embedded else 3
            self.notes["raised the token limit after a cut-off reply"] = None
            return replace(last, max_tokens=min(ceiling, factor * last.max_tokens))
        if isinstance(rejection, Empty):
            return last
        note = render("models/again", reason=str(rejection)[:600])
        return replace(last, messages=with_note(asked.messages, note))

    def _count(self, request: Request, completion: Completion) -> None:
        read, written = completion.input_tokens, completion.output_tokens
        if read is None or (written is None and completion.text):
            self.notes[ESTIMATED] = None
        if read is None:
            read = -(-sum(len(message["content"]) for message in request.messages) // _CHARACTERS_PER_TOKEN)
        if written is None:
            written = -(-len(completion.text) // _CHARACTERS_PER_TOKEN)
        self.input_tokens += read
        self.output_tokens += written
        if self.cost is not None:
            self.cost += (
                self._price(Tokens(read, written, completion.cache_read, completion.cache_write)) or 0
            )

    def _note(self, note: str) -> None:
        self.notes[note] = None
        if note not in self._backend.warned:
            self._backend.warned.add(note)
            _log.warning("%s: %s", self._backend.name, note)

    def _fail(
        self, kind: ErrorKind, why: str, suffix: str = "", cause: BaseException | None = None
    ) -> NoReturn:
        secrets = self._backend.secrets
        if cause and (trace := "".join(traceback.format_exception(cause))) != redact(trace, secrets):
            cause = None
        why = redact(why, secrets)[:600]
        raise ModelError(kind, f"{self._backend.name}: {why}{suffix}") from cause


def _wait_for(fault: Fault, failures: int) -> float:
    if fault.wait is None:
        return _back_off(failures)
    # A server that keeps saying "now" is not asked in a tight loop.
    return max(fault.wait + random.uniform(0, FIRST_WAIT + fault.wait / 10), _back_off(failures - 3))


def _back_off(failures: int) -> float:
    return float(FIRST_WAIT * min(_LONGEST_BACK_OFF, 2 ** min(failures, 10)) * random.uniform(0.25, 0.75))
