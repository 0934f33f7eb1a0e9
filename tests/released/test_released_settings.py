"""Every keyword, alias and config key that the first release took still works, and is typed."""

import inspect
import json
from pathlib import Path
from typing import get_args

import pytest

import knowsim
from knowsim._runner.settings import jobs

RUNNING = {"out": "run", "concurrency": 2, "budget": 1.5, "max_calls": 9, "progress": False}
OPTIONS = RUNNING | {"cache": "cache", "cluster": "tcp://127.0.0.1:1", "dry_run": True}
COMMON = OPTIONS | {"repeats": 2, "seed": 3, "system_prompt": "Be brief.", "debate": "simultaneous"}
COMMON |= dict.fromkeys(("assistant", "assistants", "judge", "judges"), "a")
RUN = COMMON | {"turns": 2, "early_stop": False, "probe": False, "rule": {"keep_carry": True}}
RUN |= {"cases": [{"topic": "seasons"}]} | dict.fromkeys(
    ("user", "analyst", "rubric", "aggregate", "graph"), "a"
)
RUN |= dict.fromkeys(("topic", "topics", "level", "levels", "persona", "personas"), "a")
RUN |= dict.fromkeys(("metric", "metrics", "strategy", "strategies"), "a")
SEARCH = {key: value for key, value in RUN.items() if key not in ("cases", "repeats", "cluster")}
IQA = COMMON | {"questions": "a", "limit": 2, "turns": 2, "mix": {"expert": 2}}
IQA |= dict.fromkeys(("history", "debias", "baselines", "rate_transcripts"), True)
IQA |= dict.fromkeys(("user", "persona", "personas", "halie_model", "halie_models"), "a")
CURATE = COMMON | {"temperature": 0.1, "max_tokens": 0, "scenarios": [1, 3], "limit": 2}
CURATE |= dict.fromkeys(("file", "ablations", "distractors"), "a")
FORK = RUNNING | {"cache": "cache", "turn": 2, "ahead": 2, "repeats": 2}
FORK |= dict.fromkeys(("episode", "reply", "assistant", "system_prompt", "add_belief", "drop_belief"), "a")
FORK |= dict.fromkeys(("continue_with", "user", "analyst", "personas", "graph"), "a")
FIT = OPTIONS | {"personas": 2, "quote": 1, "export_turns": "a", "user": "a", "samples": 0, "seed": 3}
JUDGING = {"judge": "a", "rubric": "a", "debate": "simultaneous", "limit": 2, "seed": 3}
RELEASED = {
    "run": (jobs.RunSettings, RUN),
    "check": (jobs.CheckSettings, RUN | {"labels": "a"}),
    "search": (jobs.SearchSettings, SEARCH | {"episodes": 9, "below": 0.2}),
    "run_iqa": (jobs.IqaSettings, IQA),
    "run_curate": (jobs.CurateSettings, CURATE),
    "fork": (jobs.ForkSettings, FORK),
    "fit": (jobs.FitSettings, FIT),
    "judge_run": (
        jobs.JudgeSettings,
        OPTIONS | JUDGING | {"kind": "pairwise", "rounds": 3, "aggregate": "vote"},
    ),
    "audit": (jobs.AuditSettings, RUNNING | JUDGING | {"tests": ("order",), "dry_run": True}),
}


def keywords(function):
    *named, rest = inspect.signature(function).parameters.values()
    return {one.name for one in named} | get_args(rest.annotation)[0].__annotations__.keys()


@pytest.mark.parametrize("name", RELEASED)
def test_each_key_changes_its_setting_from_python_and_from_a_file(name, tmp_path):
    kind, keys = RELEASED[name]
    for key, value in keys.items():
        read = kind.read(None, {key: value}).model_dump()
        assert sum(read[field] != usual for field, usual in kind().model_dump().items()) == 1, key
        if name != "fork":  # Its config file is that of the run.
            Path(tmp_path, "c.json").write_text(json.dumps({"format_version": 1, key: value}), "utf-8")
            assert kind.read(tmp_path / "c.json", {}).model_dump() == read, key


@pytest.mark.parametrize("name", RELEASED)
def test_each_key_is_a_typed_keyword(name):
    for function in (getattr(knowsim, name), getattr(knowsim, f"a{name}")):
        assert not {*RELEASED[name][1], "config"} - keywords(function)


def test_the_other_functions_have_typed_keywords():
    afresh = {"assistants", "cache", "dry_run"}
    assert not RUN.keys() - afresh - keywords(knowsim.testing.assert_calibrated)
    assert set(inspect.signature(knowsim.Setup).parameters) < keywords(knowsim.tutoring_graph)
