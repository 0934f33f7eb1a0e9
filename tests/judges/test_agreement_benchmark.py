import json
from pathlib import Path

from fake_server import FakeServer
from forked import python

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "judge_agreement.py"


def test_a_constant_judge_is_at_chance(shared_data, tmp_path):
    with FakeServer(lambda request: {"constraint": {"reason": "r", "score": 2}}) as server:
        flags = ["--sets", "curate", "--judge", server.spec(), "--out", tmp_path, "--json"]
        done = python(SCRIPT, shared_data, *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    alone, debate, baseline = json.loads(done.stdout)
    assert (alone["n"], alone["value"]["mean"], debate["value"]["mean"]) == (48, 0.5, 0.5)
    assert baseline["value"]["mean"] > 0.9
