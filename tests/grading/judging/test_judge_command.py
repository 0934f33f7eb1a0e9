import asyncio
import json
from pathlib import Path

import pytest
from fake_server import FakeServer
from judge_scripts import CLEAR, Scripted, chat, down

from knowsim import judge_run, judges
from knowsim._cli import main
from knowsim._judges.pairwise import Comparison
from knowsim._judges.rubrics import Criterion
from knowsim._records import Store
from knowsim._util.errors import InputError

SAMPLES = Path(__file__).parents[2] / "samples"


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        {
            "id": f"{name}{n}",
            "model": name,
            "rating": "LABEL",
            "messages": chat(f"Why {n}?", f"{name}: the tilt"),
        }
        for n in range(3)
        for name in ("GOOD", "POOR")
    ]
    Path("logs.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return "logs.jsonl"


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["judge", *arguments])
    printed = capsys.readouterr()
    return stop.value.code, json.loads(printed.out) if "--json" in arguments else printed.out, printed.err


def first_run(logs, reply=4):
    return judge_run(logs, Scripted("m", reply), rubric=CLEAR, out="run", progress=False)


def test_transcripts_are_judged_within_a_limit_and_resumed(logs, capsys):
    with FakeServer(lambda request: {"interaction_quality": {"reason": "r", "score": 7}}) as server:
        flags = (logs, "--judge", server.spec(), "--out", "run", "--concurrency", "1", "--json")
        status, summary, _ = command(capsys, *flags, "--max-calls", "2")
        assert (status, summary["episodes"]["pending"]) == (1, 4)
        status, summary, _ = command(capsys, *flags)
    assert (status, summary["metrics"], len(server.requests)) == (0, {"interaction_quality": 7}, 6)
    assert "LABEL" not in json.dumps(server.requests)
    with Store("run") as store:
        assert store.episode("GOOD0").details["labels"] == {"rating": "LABEL"}
        assert store.get("rubric", summary["rubric"]["hash"])["name"] == "calibration"


def test_a_new_version_is_kept_apart_and_shows_what_moved(logs):
    first_run(logs)
    revised = CLEAR.freeze().revise([Criterion(id="clear", description="Is it very clear?")], "Stricter.")
    run = judge_run("run", Scripted("m", lambda p: 4 if "GOOD" in p else 2), rubric=revised, progress=False)
    summary = run.summary()
    (moved,) = summary["moved"]
    assert (summary["metrics"], summary["calls"], summary["rubric"]["version"]) == ({"clear": 3}, 6, 2)
    assert (moved["earlier_rubric"], moved["changed"], moved["change"]["mean"]) == ("clear v1", 3, -1)
    kept = run.episode("POOR0")
    assert kept.metrics == {"clear": 4}
    assert [(one.rubric_version, one.scores["clear"].value) for one in kept.verdicts] == [(1, 4), (2, 2)]


def test_scores_on_different_scales_are_not_subtracted(logs):
    first_run(logs)
    wider = CLEAR.freeze().revise([Criterion(id="clear", description="Clear?", scale=(1, 10))], "Finer.")
    (moved,) = judge_run("run", Scripted("m", 8), rubric=wider).summary()["moved"]
    assert (moved["before"], moved["after"], moved["change"], moved["changed"]) == (4, 8, None, None)


def test_a_judge_with_the_same_name_and_other_settings_overwrites_nothing(logs):
    first_run(logs)
    for _ in range(2):
        run = judge_run("run", judges.Member(Scripted("m", 1), persona="A nurse."))
    assert [(v.judge, v.scores["clear"].value) for v in run.episode("GOOD0").verdicts] == [
        ("m", 4),
        ("m (2)", 1),
    ]


def test_a_second_judging_has_a_budget_of_its_own(logs):
    first_run(logs)
    model = Scripted("other", 2)
    for limit, done in ((2, 2), (2, 2), (5, 5)):
        summary = judge_run("run", model, max_calls=limit, concurrency=1).summary()
        assert (summary["episodes"]["complete"], len(model.prompts)) == (done, done)
        assert summary["stopped"] == f"The limit of {limit} calls is reached."


@pytest.mark.parametrize("saved", [False, True])
def test_only_failed_verdicts_are_retried(logs, saved):
    source = first_run(logs) if saved else logs
    flaky = Scripted("other", lambda prompt: down() if "POOR" in prompt else 5)
    summary = judge_run(source, flaky, rubric=CLEAR, out="run").summary()
    assert (summary["metrics"], summary["episodes"]["needs_retry"]) == ({"clear": 5}, 3)
    mended = Scripted("other", 1)
    summary = judge_run(source, mended, rubric=CLEAR, out="run").summary()
    assert (summary["metrics"], summary["episodes"]["needs_retry"], len(mended.prompts)) == (
        {"clear": 3},
        0,
        3,
    )


def test_a_larger_sample_extends_a_smaller_one(logs):
    model = Scripted("m", 4)
    for limit in (2, 5):
        judge_run(logs, model, rubric=CLEAR, out="run", limit=limit)
    assert len(model.prompts) == 5


def test_pairs_report_wins_and_consistency(logs):
    model = Scripted(
        "m", lambda p: {"better": "first" if "Why 0" in p or p.find("GOOD") < p.find("POOR") else "second"}
    )
    for _ in range(2):
        summary = judge_run(logs, model, rubric=CLEAR, kind="pairwise", out="run").summary()
    assert summary["assistants"][0]["assistant"] == "GOOD against POOR" and len(model.prompts) == 6
    assert summary["metrics"] == pytest.approx({"clear_wins": 2.5 / 3, "clear_consistency": 2 / 3})
    assert summary["order"]["chose_the_first_both_times"] == 1


def test_the_first_format_of_comparisons_still_opens():
    comparison = Comparison.model_validate_json((SAMPLES / "comparison_v1.json").read_text(encoding="utf-8"))
    assert comparison.preferences["clear"].ballots[0].b_first == "b"


def test_clusters_are_stored_with_the_run(logs):
    fragment = {
        "turn": 1,
        "quote": "the tilt",
        "function": "names a cause",
        "reason": "r",
        "rating": "positive",
    }
    judge_run(
        logs,
        Scripted("m", {"fragments": [fragment], "summary": ""}),
        rubric=CLEAR,
        kind="fragments",
        out="run",
    )
    with Store("run") as store:
        (cluster,) = store.get("fragment_clusters", "run")["clusters"]
    assert (cluster["name"], cluster["positive"], cluster["fragments"][0]["episode"]) == (
        "names a cause",
        6,
        "GOOD0",
    )


def test_a_config_file_gives_members_their_personas_and_prices(logs, capsys):
    with FakeServer(lambda request: {"interaction_quality": {"reason": "r", "score": 7}}) as server:
        members = [
            {"model": server.spec(), "persona": text, "price": [1, 1]} for text in ("A NURSE", "critic")
        ]
        Path("panel.json").write_text(json.dumps({"judge": members}), encoding="utf-8")
        status, out, _ = command(capsys, logs, "--config", "panel.json", "--budget", "1")
    assert status == 0 and "panel of 2" in out
    assert sum("A NURSE" in json.dumps(request) for request in server.requests) == 6


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--kind", "fragment"], "Did you mean 'fragments'"),
        (["--kind", "evidence", "--debate", "simultaneous"], "cannot debate"),
        (["--judge", "none"], "nothing to do"),
        (["--limit", "0"], "at least 1"),
        (["--rubric", "missing.yaml"], "missing.yaml"),
        (["logs.jsonl"], "given twice"),
    ],
)
def test_bad_input_writes_nothing(logs, capsys, flags, message):
    status, _, error = command(capsys, logs, *flags, "--out", "run")
    assert status == 2 and message in error and not Path("run").exists()


def test_a_saved_run_is_judged_in_place(logs):
    with pytest.raises(InputError, match="in place"):
        judge_run(first_run(logs), Scripted("m", 1), out="elsewhere")


@pytest.mark.parametrize(("kind", "saved"), [("score", False), ("score", True), ("pairwise", False)])
def test_a_dry_run_counts_calls_and_writes_nothing(logs, kind, saved):
    source, model = first_run(logs) if saved else logs, Scripted("other", 1)
    estimate = judge_run(source, model, rubric=CLEAR, kind=kind, out="run", dry_run=True).summary()
    assert (estimate["calls"], model.prompts, Path("run").exists()) == (6, [], saved)


def test_a_debate_that_is_stopped_repeats_no_call(logs):
    async def slowly(request):
        await asyncio.sleep(0.02)
        return {"clear": {"reason": "r", "score": 5 if "a critic" in json.dumps(request) else 1}}

    with FakeServer(slowly) as server:
        for limit in (2, 4, None):
            how = {"rubric": CLEAR, "debate": "simultaneous", "limit": 1, "max_calls": limit}
            summary = judge_run(logs, server.spec(), out="run", **how).summary()
    assert (summary["episodes"]["complete"], summary["calls"], len(server.requests)) == (1, 6, 6)
