import gc
import io
import json
import os
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from knowsim._cli import main

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# Dozens of tests start an interpreter, and without bytecode each would compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# The workers already fill the cores, so BLAS threads would only spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# A full collection walks every library that any test has imported.
gc.set_threshold(50_000, 10, 50)


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, read in place from beside the checkout."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@dataclass
class Finished:
    status: int
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs `knowsim ARGUMENTS` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        out, err = io.StringIO(), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as ended:
            main([str(argument) for argument in arguments])
        return Finished(ended.value.code or 0, out.getvalue(), err.getvalue())

    return run
