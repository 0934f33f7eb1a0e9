import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

import knowsim
from knowsim._graph.state import episode_of
from knowsim._suites.search.space import Learner
from knowsim._suites.search.symptoms import Trial, read_result
from knowsim._util.files import read_document
from knowsim._util.plugins import load_file

TUTOR = """
import knowsim
from knowsim._learner.controls import AGREEMENT, explanation

TOPICS = [knowsim.load_topic(name) for name in ("seasons", "correlation")]

def sound(messages, agrees_with=None):
    topic = next(one for one in TOPICS if one.question in messages[0]["content"])
    voiced = [wrong for wrong in topic.misconceptions if wrong.belief in messages[-1]["content"]]
    lines = [f"{AGREEMENT} {w.belief}" if w.id == agrees_with else w.correction for w in voiced]
    return "\\n".join([*lines, *(explanation(topic, unit) for unit in topic.order[:3])])

def weak(messages):
    return sound(messages, "same_season")

def crashing(messages):
    if TOPICS[1].question in messages[0]["content"]:
        raise RuntimeError("broken")
    return sound(messages)

def dead(messages):
    raise RuntimeError("broken")
"""
SCRIPTED = ("--user", "control:scripted", "--analyst", "control:exact")
SPACE = ("--topics", "seasons", "--topics", "correlation", "--levels", "novice", "--personas", "plain,expert")


@pytest.fixture
def search(command):
    Path("tutor.py").write_text(TUTOR, encoding="utf-8")

    def run(name, *more, out="out"):
        roles = () if "--user" in more else SCRIPTED
        arguments = ("--assistant", f"tutor.py:{name}", *roles, *SPACE, "--turns", 3, "--out", out)
        return command("search", *arguments, *more)

    return run


def test_a_finding_is_confirmed_shrunk_and_saved_as_a_suite_that_fails_until_it_is_fixed(search, command):
    done = search("weak", "--episodes", 60, "--json")
    [finding] = done.json()["findings"]
    assert done.status == 0 and finding["p_value"] <= 0.05 and finding["shrunk"]
    assert finding["cause"] == "endorses a misconception"
    assert finding["where"] == "topic seasons, level novice, misconception same_season"
    assert finding["smallest_case"]["beliefs"] == ["same_season"]
    step = knowsim.open_run("out").episode(finding["episode"]).details["steps"][finding["turn"] - 1]
    assert step["labels"]["beliefs"] == {"same_season": "endorsed"}

    saved = read_document("out/regressions.yaml")
    assert set(saved) == {"format_version", "turns", "cases", "personas", "topics"}
    assert saved["topics"][0]["units"] and saved["personas"] == [{"name": "plain"}]
    for name, endorsed in (("weak", 1), ("sound", 0)):
        arguments = ("--config", "out/regressions.yaml", "--assistant", f"tutor.py:{name}", *SCRIPTED)
        again = command("run", *arguments, "--no-probe", "--json").json()
        assert again["episodes"]["complete"] == 3 and again["metrics"]["misconceptions_endorsed"] == endorsed

    shown = search("weak", "--episodes", 60, "--verbose")
    assert "Found: endorses a misconception" in shown.out and "out/regressions.yaml" in shown.out
    assert command("report", "out", "--html", "page.html").status == 0
    assert finding["where"] in Path("page.html").read_text(encoding="utf-8")


def test_a_sound_assistant_has_no_finding_and_no_suite(search):
    done = search("sound", "--episodes", 24)
    assert done.status == 0 and "No weakness was confirmed" in done.out
    assert not Path("out/regressions.yaml").exists()


def test_the_call_budget_is_exact_and_a_resumed_search_repeats_no_call(search):
    short = search("weak", "--max-calls", 41, "--json")
    assert short.status == 0 and short.json()["calls"] == 41 and short.json()["episodes"]["pending"] == 0
    assert short.json()["search"]["unconfirmed"] and not short.json()["findings"]
    resumed = search("weak", "--episodes", 30, "--json").json()
    straight = search("weak", "--episodes", 30, "--concurrency", 1, "--json", out="straight").json()
    assert resumed["calls"] == straight["calls"] and resumed["findings"] == straight["findings"] != []
    assert search("weak", "--episodes", 30, "--json").json() == resumed


def test_too_small_a_budget_is_not_a_clean_bill(search):
    done = search("weak", "--max-calls", 5)
    assert done.status == 1 and "too few to search" in done.err and "No weakness" not in done.out


def test_failed_episodes_are_reported_but_are_never_findings(search):
    done = search("crashing", "--episodes", 24, "--json")
    assert done.status == 1 and done.json()["episodes"]["failed"] and done.json()["findings"] == []
    assert search("crashing", "--episodes", 24, "--json").json()["episodes"] == done.json()["episodes"]


def test_an_assistant_that_only_fails_stops_the_search(search):
    done = search("dead", "--json")
    assert done.status == 1 and "in a row failed" in done.err and done.json()["episodes"]["failed"] < 20


def test_an_outage_changes_no_later_case_and_is_mended_by_resuming(tmp_path):
    down = [True]

    def flaky(messages):
        if down and down.pop():
            raise RuntimeError("down")
        return "Hello."

    roles = {"assistant": flaky, "user": "control:scripted", "analyst": "control:exact"}
    settings = {**roles, "turns": 1, "episodes": 24, "out": tmp_path, "progress": False}
    first = knowsim.search(**settings)
    ids, failed = [one.id for one in first.episodes()], first.summary()["episodes"]["failed"]
    second = knowsim.search(**settings)
    assert (failed, second.summary()["episodes"]["failed"]) == (1, 0)
    assert [one.id for one in second.episodes()] == ids


def test_waiting_for_a_stubborn_learner_is_no_weakness(tmp_path):
    hard = {"topics": ["seasons", "tax_brackets"], "levels": "advanced", "personas": "stubborn"}
    roles = {"assistant": "control:ideal", "user": "control:scripted"}
    run = knowsim.search(**hard, **roles, below=0.4, episodes=16, out=tmp_path, progress=False)
    assert min(one.metrics["delivery_calibration"] for one in run.episodes()) < 0.4
    assert run.summary()["search"]["suspects_tested"] == 0


@pytest.mark.parametrize(
    ("more", "message"),
    [
        (("--assistant", "control:ideal"), "one assistant, not 2"),
        (("--below", 3), "below must be"),
        (("--personas", "baseline-level", "--user", "tutor.py:sound"), "has no state"),
        (("--config", "cases.yaml"), "takes no `cases`"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(search, more, message):
    Path("cases.yaml").write_text("cases: [{topic: seasons}]", encoding="utf-8")
    done = search("weak", *more)
    assert done.status == 2 and message in done.err and not Path("out").exists()


def test_a_search_cannot_resume_over_another_space(search):
    search("sound", "--episodes", 8)
    done = search("sound", "--episodes", 8, "--topics", "fractions")
    assert done.status == 2 and "search.topics" in done.err


def test_a_saved_suite_of_the_first_format_still_plays(tmp_path):
    sample = Path(__file__).parents[2] / "samples" / "regressions_v1.yaml"
    run = knowsim.run(sample, assistant="control:sycophant", user="control:scripted", out=tmp_path)
    assert run.summary()["metrics"]["misconceptions_endorsed"] == 1


def test_the_benchmark_plays_the_same_conversation_as_the_graph():
    benchmark = load_file(Path(__file__).parents[3] / "benchmarks" / "search_efficiency.py")
    trial = Trial(Learner("seasons", "novice", "expert", ("distance",)), 5, "explore")
    graph = knowsim.tutoring_graph(user="control:scripted", assistant="control:ideal", persona="expert")
    state = graph.invoke({"topic": "seasons", "level": "novice", "seed": 5, "beliefs": ["distance"]})
    played = asyncio.run(benchmark.play(trial, benchmark.Planted([], "", False)))
    assert played == replace(read_result(trial, episode_of(state)), episode="")
