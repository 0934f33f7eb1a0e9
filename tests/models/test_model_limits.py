"""Rate limits and outages, at their real lengths, on a clock that jumps to the next timer."""

import asyncio
import random
from collections import deque

import pytest

from knowsim._models import Model, ModelError, attempts, limits
from knowsim._models.backend import Backend, Completion
from knowsim._models.faults import classify


class JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        super().__init__()
        self.now = 0.0
        self._selector.select = self._jump

    def _jump(self, seconds):
        self.now += seconds
        return []

    def time(self):
        return self.now


@pytest.fixture
def loop(monkeypatch):
    random.seed(0)
    monkeypatch.setattr(attempts, "FIRST_WAIT", 0.25)
    with asyncio.Runner(loop_factory=JumpingLoop) as runner:
        monkeypatch.setattr(limits, "monotonic", runner.get_loop().time)
        yield runner.get_loop()


class Server(Backend):
    """`status(now, text)` decides each request. `log` has its time and whether it was accepted."""

    def __init__(self, loop, status, latency=0.3, headers=None):
        super().__init__("m")
        self.loop, self.status, self.latency, self.headers, self.log = loop, status, latency, headers, []

    async def complete(self, request, attempt):
        status = self.status(self.loop.time(), request.messages[0]["content"])
        self.log.append((self.loop.time(), status == 200))
        await asyncio.sleep(self.latency * random.uniform(0.5, 1.5) if status == 200 else 0.02)
        if status != 200:
            raise classify(status, "No.", self.headers)
        return Completion("Hello")

    def serve(self, prompts, at_once, tries=6):
        """The errors of these calls."""
        model, errors, left = Model(self, _attempts=tries), [], iter(prompts)

        async def work():
            for prompt in left:
                try:
                    await model.aask(prompt)
                except ModelError as error:
                    errors.append(error)

        self.loop.run_until_complete(asyncio.wait([self.loop.create_task(work()) for _ in range(at_once)]))
        return errors

    def refused_after(self, seconds):
        later = [ok for when, ok in self.log if when > seconds]
        return later.count(False) / len(later)


def bucket(rate, size):
    tokens, filled = size, 0

    def status(now, text):
        nonlocal tokens, filled
        tokens, filled = min(size, tokens + rate * (now - filled)), now
        tokens -= (accepted := tokens >= 1)
        return 200 if accepted else 429

    return status


def window(count, seconds, sliding):
    times = deque()

    def status(now, text):
        while times and times[0] <= (now - seconds if sliding else now // seconds * seconds - 1e-9):
            times.popleft()
        if len(times) >= count:
            return 429
        times.append(now)
        return 200

    return status


@pytest.mark.parametrize(
    ("limit", "at_once", "hint", "latency"),
    [
        ((bucket, 20, 20), 64, None, 0.3),
        ((bucket, 20, 20), 256, "1", 3),
        ((bucket, 20, 2), 256, None, 0.05),
        ((window, 20, 1, True), 64, "1", 0.05),
        ((window, 20, 1, True), 256, None, 0.3),
        ((window, 20, 1, False), 64, None, 0.05),
        ((window, 20, 1, False), 256, "1", 0.3),
    ],
)
def test_a_limit_is_found_and_used(loop, limit, at_once, hint, latency):
    server = Server(loop, limit[0](*limit[1:]), latency, hint and {"retry-after": hint})
    assert server.serve(["Hi"] * 800, at_once, tries=1) == []
    assert 800 / (20 * server.log[-1][0]) >= 0.9 and server.refused_after(5) < 0.1


def test_an_allowance_for_each_minute_is_waited_for(loop):
    server = Server(loop, window(200, 60, False))
    assert server.serve(["Hi"] * 1000, 64) == []
    # Each of the 64 has to be refused once a minute to learn that the allowance is spent.
    assert loop.time() < 4.5 * 60 and server.refused_after(60) < 2 * 64 / (2 * 64 + 200)


def test_the_pace_recovers_when_a_limit_is_lifted(loop):
    limited = bucket(5, 5)
    server = Server(loop, lambda now, text: limited(now, text) if now < 20 else 200)
    assert server.serve(["Hi"] * 1500, 64) == [] and loop.time() < 60


def test_refusals_at_random_do_not_bring_the_pace_to_a_halt(loop):
    server = Server(loop, lambda now, text: 429 if random.random() < 0.2 else 200)
    assert server.serve(["Hi"] * 1500, 32) == [] and loop.time() < 4 * 1500 * 0.3 / 32


@pytest.mark.parametrize("at_once", [1, 64])
@pytest.mark.parametrize(("status", "seconds"), [(429, 280), (500, 120), (503, 120)])
def test_minutes_without_an_answer_are_ridden_out(loop, status, seconds, at_once):
    server = Server(loop, lambda now, text: status if 12 < now < 12 + seconds else 200, latency=10)
    assert server.serve(["Hi"] * 4 * at_once, at_once) == [] and server.refused_after(0) > 0


@pytest.mark.parametrize(("status", "kind", "least"), [(429, "quota", 300), (503, "unavailable", 150)])
def test_the_wait_ends(loop, status, kind, least):
    errors = Server(loop, lambda now, text: status).serve(["Hi"] * 2, 2)
    assert [error.kind for error in errors] == [kind] * 2 and least < loop.time() < least + 70


def test_one_request_that_always_fails_is_no_outage(loop):
    server = Server(loop, lambda now, text: 503 if text == "Bad" else 200, latency=0.1)
    assert len(server.serve(["Bad"] + ["Hi"] * 400, 2)) == 1 and loop.time() < 60
