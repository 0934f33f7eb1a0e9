"""Programs written against a release keep working. The frozen files here are never edited."""

import json
from pathlib import Path

import pytest
from forked import python
from released.surface import flags, json_keys, python_names

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "surface_efe292f.json").read_text("utf-8"))
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def breaks(old, new):
    """The ways in which a call that fitted `old` might not fit `new`."""
    was, now = ([name for name, one in side.items() if one["kind"] in POSITIONAL] for side in (old, new))
    if now[: len(was)] != was:
        yield f"positional parameters were {was}"
    takes_any = any(one["kind"] == "VAR_KEYWORD" for one in new.values())
    for name, one in old.items():
        if name not in new and not one["kind"].startswith("VAR") and not takes_any:
            yield f"{name} is gone"
    for name, one in new.items():
        if one["required"] and not one["kind"].startswith("VAR") and not old.get(name, {}).get("required"):
            yield f"{name} is now required"


def test_names_and_signatures():
    today = python_names()
    assert not RELEASED["python"].keys() - today.keys()
    called = {name: old for name, old in RELEASED["python"].items() if old is not None}
    assert not [f"{name}: {why}" for name, old in called.items() for why in breaks(old, today[name] or {})]


def test_commands_and_flags():
    today = flags()
    assert not [
        f"{command} {flag}"
        for command, old in RELEASED["flags"].items()
        for flag, takes_value in old.items()
        if today[command].get(flag) != takes_value
    ]


def test_json_keys():
    today = json_keys()
    lost = {command: sorted(set(keys) - set(today[command])) for command, keys in RELEASED["json"].items()}
    assert not {command: keys for command, keys in lost.items() if keys}


@pytest.mark.parametrize("example", sorted(HERE.glob("docs/*.txt")), ids=lambda path: path.stem)
def test_the_examples_of_the_released_docs_run(example, tmp_path):
    (tmp_path / "example.py").write_bytes(example.read_bytes())
    done = python("example.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
