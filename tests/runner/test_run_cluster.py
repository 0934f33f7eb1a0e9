import os
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fake_server import completion
from forked import Forked
from scripted_roles import REPLY

import knowsim
from knowsim._runner import cluster as cluster_module

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
WORKER = f"""
import asyncio, sys
from distributed import Worker

async def main():
    async with Worker(sys.argv[1], nthreads=1, memory_limit=0, **{LOOPBACK}) as worker:
        await worker.finished()

asyncio.run(main())
"""


class Workers:
    """A scheduler in this process, and real worker processes, each in a folder that is not the run's."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        options = {"dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
        self.scheduler = distributed.LocalCluster(n_workers=0, host="127.0.0.1", processes=True, **options)
        self.address = self.scheduler.scheduler_address

    def ensure(self, count):
        self.processes = [process for process in self.processes if process.poll() is None]
        environment = os.environ | {
            "SHARED_VAR": "the-workers-own",
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
        }
        while len(self.processes) < count:
            self.processes.append(Forked("-c", WORKER, self.address, cwd=self.folder, env=environment))
        self.scheduler.wait_for_workers(count, timeout=120)


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    workers = Workers(tmp_path_factory.mktemp("workers"))
    yield workers
    for process in workers.processes:
        process.close()
    workers.scheduler.close()


@pytest.fixture
def workers(pool):
    pool.ensure(2)
    return pool


def test_limits_cache_and_results_are_those_of_a_local_run(study, server, workers):
    remote = {"cluster": workers.address, "cache": study.folder / "c"}
    assert "limit of 9 calls" in study.run(max_calls=9, **remote).summary()["stopped"]
    assert len(server.requests) <= 9
    assert "budget" in study.run(budget=0.01, **remote).summary()["stopped"]
    assert len(server.requests) <= 9
    assert study.run(**remote).summary()["calls"] == len(server.requests) == 24
    assert study.run("cached", **remote).summary()["cached_calls"] == 24
    assert study.matches_unbroken_run()


def test_plug_ins_objects_and_keys_reach_the_workers(study, server, workers, monkeypatch):
    monkeypatch.chdir(study.folder)
    monkeypatch.setenv("SHARED_VAR", "the-clients-own")
    (study.folder / "bot.py").write_text("import os\ndef reply(m): return str(os.getpid())", encoding="utf-8")
    user = knowsim.load_model(server.spec("user"), key_env="SHARED_VAR")
    study.run(assistants=["bot.py:reply", lambda messages: "Hi."], user=user, cluster=workers.address)
    said = {one["messages"][1]["content"] for one in study.records()}
    assert "Hi." in said and {"Hi."} < said <= {"Hi.", *(str(one.pid) for one in workers.processes)}
    assert {headers.get("authorization") for headers in server.headers} == {"Bearer the-workers-own", None}


def test_a_saved_run_is_judged_on_the_workers(study, server, workers):
    judged = knowsim.judge_run(study.run(), server.spec("judge"), cluster=workers.address, progress=False)
    assert judged.summary()["episodes"]["complete"] == 4 and judged.summary()["metrics"]["detection"] == 1


def test_a_worker_without_the_key_is_named_before_anything_is_written(study, workers, monkeypatch):
    monkeypatch.setenv("CLIENT_ONLY", "the-clients-own")
    with pytest.raises(knowsim.InputError, match=r"worker tcp://127.* CLIENT_ONLY is not set"):
        study.run(user=study.role("user", key_env="CLIENT_ONLY"), cluster=workers.address)
    assert not (study.folder / "run").exists()


def test_a_killed_client_repeats_only_the_calls_in_flight(study, server, workers):
    server.hold_after = 10
    with study.start("--cluster", workers.address) as process:
        try:
            server.wait_until_held(4, lambda: process.poll() is None)
        finally:
            process.kill()
    server.released.set()
    assert study.run(cluster=workers.address).summary()["episodes"]["complete"] == 4
    assert len(server.requests) == 24 + 4
    assert study.matches_unbroken_run()


def test_a_killed_worker_repeats_only_its_calls_in_flight(study, server, workers):
    server.hold_after = 20
    with ThreadPoolExecutor() as threads:
        running = threads.submit(study.run, cluster=workers.address, repeats=8, concurrency=4, turns=4)
        try:
            # Four episodes at once on each worker, though each has one thread.
            server.wait_until_held(8, lambda: not running.done())
            workers.processes[0].close()
        finally:
            server.released.set()
        assert running.result().summary()["episodes"]["complete"] == 8
    assert len(server.requests) == 8 * 12 + 4
    assert study.matches_unbroken_run(repeats=8, turns=4)


def test_an_unreachable_scheduler_is_named(study, command, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        refused = command(*study.arguments(), "--cluster", address)
    assert refused.status == 2 and f"No Dask scheduler answers at {address}" in refused.err


def test_a_missing_extra_is_named(study, pool, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(knowsim.InputError, match=r"pip install .\.\[cluster\]"):
        study.run(cluster=pool.address)


def test_an_object_that_cannot_travel_is_refused(study, pool):
    lock = threading.Lock()
    with pytest.raises(knowsim.InputError, match=r"file\.py:name"):
        study.run(assistants=[lambda messages: str(lock)], cluster=pool.address)


@pytest.mark.parametrize("suite", ["run_curate", "run_iqa"])
def test_the_other_suites_give_their_local_results_on_workers(study, server, workers, suite):
    roles = {"assistant": server.spec("tutor"), "judge": server.spec("judge"), "limit": 2, "progress": False}
    roles |= {"user": server.spec("user")} if suite == "run_iqa" else {}
    estimate = getattr(knowsim, suite)(**roles, out=study.folder / "run", dry_run=True).summary()
    assert estimate["calls"] > 0 and not server.requests and not (study.folder / "run").exists()
    getattr(knowsim, suite)(**roles, out=study.folder / "run", cluster=workers.address)
    getattr(knowsim, suite)(**roles, out=study.folder / "local")
    assert study.records() == study.records("local")
    assert [one["status"] for one in study.records()] == ["complete"] * estimate["episodes"]["pending"]


def test_workers_share_one_budget(study, server, workers):
    server.fault = lambda request: completion(REPLY, usage=(600, 400))
    tutor = study.role("tutor", price=[1, 1], max_tokens=400)
    scripted = {"user": "control:scripted", "analyst": "control:exact", "assistants": [tutor]}
    summary = study.run(
        budget=0.0195, concurrency=16, repeats=32, cluster=workers.address, **scripted
    ).summary()
    assert len(server.requests) == 20 and "($0.0200)" in summary["stopped"]
    assert summary["cost"] == pytest.approx(0.02)
