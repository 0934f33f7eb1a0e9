import asyncio
import json
import threading
import time
import zlib
from dataclasses import dataclass

import pytest
from chat_service import untimed
from fake_server import FakeServer
from forked import Forked
from scripted_roles import any_role

import knowsim


class Endpoint(FakeServer):
    """Plays every role. `fault(request)` may give another reply, and requests after `hold_after` wait."""

    def __init__(self):
        super().__init__(self._reply)
        self.fault, self.hold_after, self.held = lambda request: None, None, 0
        self.released = threading.Event()

    async def _reply(self, request):
        if self.hold_after is not None and len(self.requests) > self.hold_after:
            self.held += 1
            while not self.released.is_set():
                await asyncio.sleep(0.01)
        if fault := self.fault(request):
            return fault
        reply = any_role(request)
        # Text that depends on the request shows up a reply that is replayed in the wrong place.
        mark = zlib.crc32(json.dumps(request["messages"]).encode())
        return f"{reply} Case {mark}." if isinstance(reply, str) else reply

    def wait_until_held(self, count, alive=lambda: True):
        deadline = time.monotonic() + 120
        while self.held < count:
            assert alive() and time.monotonic() < deadline, "the run never made the expected calls"
            time.sleep(0.01)


@pytest.fixture
def server():
    with Endpoint() as endpoint:
        yield endpoint


@dataclass
class Study:
    """Four conversations of two turns: 24 calls, each role on a model of its own."""

    server: Endpoint
    folder: object

    def role(self, name, **more):
        return {"model": name, "url": self.server.url, "attempts": 1, "price": [1000, 1000], **more}

    def settings(self, **changes):
        roles = {name: self.role(name) for name in ("user", "analyst")}
        return {
            **roles,
            "assistants": [self.role("tutor")],
            "topics": ["seasons"],
            "levels": ["novice"],
            "repeats": 4,
            "turns": 2,
            "early_stop": False,
            "probe": False,
            "judge": "none",
            "concurrency": 2,
            "progress": False,
        } | changes

    def run(self, out="run", **changes):
        return knowsim.run(**self.settings(**changes), out=self.folder / out)

    def arguments(self, out="run", **changes):
        config = self.folder / "study.yaml"
        config.write_text(json.dumps(self.settings(**changes)), encoding="utf-8")
        return ["run", "--config", str(config), "--out", str(self.folder / out), "--json"]

    def start(self, *flags, before="", **changes):
        """The real command, in a process of its own."""
        code = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{before}\n"
        code += "from knowsim._cli import main; main()"
        return Forked("-c", code, *self.arguments(**changes), *flags, cwd=self.folder)

    def records(self, out="run"):
        return [untimed(one) for one in knowsim.open_run(self.folder / out).episodes()]

    def matches_unbroken_run(self, **changes):
        self.server.fault, self.server.hold_after = lambda request: None, None
        assert self.run("unbroken", **changes).summary()["episodes"]["failed"] == 0
        return self.records() == self.records("unbroken")


@pytest.fixture
def study(server, tmp_path):
    return Study(server, tmp_path)
