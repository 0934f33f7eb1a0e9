import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.skipif(sys.platform == "win32", reason="the benchmark reads POSIX resource usage")
def test_faulty_replies_change_no_result():
    command = [sys.executable, Path(__file__).parents[2] / "benchmarks" / "runner", "faults", "--json"]
    done = subprocess.run(
        [*command, "--size", "0.1", "--peers", "none"], capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    (row,) = json.loads(done.stdout)
    assert row["figures"]["faults"] > 10 and row["figures"]["counts"] == {"knowsim": {"lost": 0, "wrong": 0}}
