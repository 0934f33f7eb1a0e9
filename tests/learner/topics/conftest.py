from pathlib import Path

import pytest

from knowsim._cli import main


@pytest.fixture
def sample():
    return Path(__file__).parents[2] / "samples" / "topic_v1.yaml"


@pytest.fixture
def topic_command(tmp_path, monkeypatch, capsys):
    """Runs `knowsim topic` in an empty folder, and gives its exit status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(["topic", *map(str, arguments)])
        return ending.value.code, *capsys.readouterr()

    return run
