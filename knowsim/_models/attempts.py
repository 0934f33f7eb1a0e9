"""Try a request until its reply is valid, or it is clear that it will not be."""

import logging
import random
import time
import traceback
import uuid
from asyncio import sleep
from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn, TypeVar

from knowsim._models.backend import Attempt, Backend, Completion, Request
from knowsim._models.dialect import LIMIT_SIZE
from knowsim._models.faults import Fault, redact
from knowsim._models.messages import with_note
from knowsim._models.scope import CallScope
from knowsim._models.types import ErrorKind, ModelError
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed
from knowsim._util.prompts import render

T = TypeVar("T")

FIRST_WAIT = 0.25
_CHARACTERS_PER_TOKEN = 4
_ESTIMATED = "estimated tokens"

_log = logging.getLogger("knowsim")


class CutOff(ValueError):
    """The reply ran into the token limit."""


class Empty(ValueError):
    """The reply has no text."""


class Declined(ValueError):
    """The reply refuses in plain words, which asking again sometimes cures."""


class Attempts:
    """The tries of one call, and what they used."""

    def __init__(self, backend: Backend, most: int, scope: CallScope | None, key: str) -> None:
        self._backend, self._scope, self._key = backend, scope, key
        self._most = min(most, 3) if backend.embedded else most
        self._conversation_id = scope.conversation_id if scope else uuid.uuid4().hex
        self._quirks: frozenset[str] = frozenset()
        self._failures = 0
        self._started = time.monotonic()
        self.requests = self.input_tokens = self.output_tokens = 0
        self.notes: dict[str, None] = {}

    async def run(self, asked: Request, read: Callable[[Completion], T]) -> T:
        """`read` turns a completion into the result, and raises ValueError to reject it."""
        request = asked
        while True:
            try:
                completion = await self._send(request)
                return read(completion)
            except Fault as fault:
                await self._recover(fault)
            except InputError:
                raise
            except ValueError as rejection:
                self._failures += 1
                if self._failures >= self._most:
                    kind: ErrorKind = "refused" if isinstance(rejection, Declined) else "unparseable"
                    self._fail(kind, f"no valid reply in {self._failures} tries. {rejection}")
                request = self._amend(asked, request, rejection)
                if isinstance(rejection, Empty) and self._backend.remote and self._failures > 1:
                    await sleep(_back_off(self._failures - 1))

    async def _send(self, request: Request) -> Completion:
        backend, scope = self._backend, self._scope
        if scope:
            scope.admit()
        async with backend.limiter:
            if scope:
                scope.admit()  # The run may have stopped during the wait.
            seed = derive_seed(scope.seed, self._key, self._failures) if scope and backend.embedded else None
            attempt = Attempt(self._conversation_id, seed, backend.quirks | self._quirks)
            self.requests += 1
            completion = await backend.complete(request, attempt)
        # Only a change that worked is remembered, so one bad request cannot degrade the rest.
        backend.quirks |= self._quirks - {LIMIT_SIZE}
        self._count(request, completion)
        if not completion.text.isascii():  # Half of a surrogate pair could not be saved.
            completion.text = completion.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return completion

    async def _recover(self, fault: Fault) -> None:
        if fault.quirks is not None:
            self._quirks = fault.quirks
            return
        self._failures += 1
        hopeless = fault.unreachable and (self._failures >= 3 or time.monotonic() - self._started > 6)
        if not fault.passing or hopeless or self._failures >= self._most:
            tries = f" (after {self._failures} tries)" if self._failures > 1 else ""
            self._fail(fault.kind, fault.message, tries, fault.__cause__)
        if fault.wait is not None:
            await sleep(fault.wait + random.uniform(0, FIRST_WAIT + fault.wait / 10))
        else:
            await sleep(_back_off(self._failures + (2 if fault.status == 429 else 0)))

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
        notes, read, written = completion.notes, completion.input_tokens, completion.output_tokens
        size = sum(len(message["content"]) for message in request.messages)
        if read is None or (written is None and completion.text):
            notes.append(_ESTIMATED)
        if read and size > max(2000, 5 * read):
            # Every word takes at least one token.
            words = sum(len(message["content"].split()) for message in request.messages)
            if read < 0.8 * words:
                notes.append("the server may have cut the prompt: it counted far fewer tokens than were sent")
        self.input_tokens += -(-size // _CHARACTERS_PER_TOKEN) if read is None else read
        self.output_tokens += (
            -(-len(completion.text) // _CHARACTERS_PER_TOKEN) if written is None else written
        )
        for note in notes:
            self.notes[note] = None
            if note != _ESTIMATED and note not in self._backend.warned:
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


def _back_off(failures: int) -> float:
    return float(min(60, FIRST_WAIT * 2 ** min(failures, 10)) * random.uniform(0.25, 0.75))
