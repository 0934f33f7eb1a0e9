import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

import knowsim
from knowsim._records import Store
from knowsim._runner import Job
from knowsim._runner.cache import Cache

SAMPLES = Path(__file__).parents[1] / "samples"
# Root may write anywhere, so the reader gives that up once it has imported what it needs.
READER = """
import os, sys
from knowsim._records import Store
if os.getuid() == 0:
    os.setuid(65534)
with Store(sys.argv[1]) as store:
    print(store.states()["complete"], store.get("note", "last"))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize("killed", [False, True])
def test_a_read_only_folder_opens(study, killed):
    run = study.run(repeats=1)
    with tempfile.TemporaryDirectory() as scratch, Store(run.folder) as store:
        store.put("note", "last", "written")
        if not killed:
            store.close()
        os.chmod(scratch, 0o755)
        copy = shutil.copytree(run.folder, Path(scratch, "a run #1?"), ignore=shutil.ignore_patterns("*-shm"))
        assert (copy / "run.sqlite-wal").exists() == killed
        for path in (*copy.iterdir(), copy):
            path.chmod(0o555)
        read = subprocess.run([sys.executable, "-c", READER, copy], capture_output=True, encoding="utf-8")
    assert read.stdout.split() == ["1", "written"], read.stderr


def test_a_newer_damaged_or_missing_store_is_refused(study):
    path = study.run(repeats=1).folder / "run.sqlite"
    with closing(sqlite3.connect(path)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(knowsim.InputError, match="format version 2 is newer"):
        knowsim.open_run(path.parent)
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(knowsim.InputError, match="damaged"):
        study.run()
    with pytest.raises(knowsim.InputError, match="not a run folder"):
        knowsim.open_run(study.folder)


def test_a_version_1_run_opens(tmp_path):
    run = knowsim.open_run(shutil.copytree(SAMPLES / "run_v1", tmp_path / "run"))
    summary, episodes = run.summary(), {one.assistant: one for one in run.episodes()}
    assert [summary["episodes"][name] for name in ("complete", "failed", "pending")] == [1, 1, 0]
    assert summary["calls"] == 11 and summary["cost"] > 0 and run.protocol["settings"]["turns"] == 2
    assert (
        len(episodes["sound"].messages) == 4 and episodes["sound"].verdicts[0].scores["detection"].value == 1
    )
    assert "HTTP 500" in episodes["broken"].error
    with Store(run.folder) as store:
        assert len(store.journal(episodes["sound"].id)) == 9


def test_a_version_1_cache_opens(tmp_path):
    folder = shutil.copytree(SAMPLES / "cache_v1", tmp_path / "cache")
    with Cache(folder, [knowsim.load_model("m@http://127.0.0.1:1/v1")]) as cache:
        assert cache.find(Job("a", "case", "", {}, 0), "key-1").result == "Hello."
        assert cache.find(Job("a", "case", "", {}, 1), "key-1") is None
