import json
import re
from dataclasses import asdict

import pytest

import knowsim
from knowsim._cli import main
from knowsim._records import Episode, Score, Store, Verdict
from knowsim._report import episode_html, report, run_html, topic_html
from knowsim._report.overview import details, headline, worst_first
from knowsim._report.snapshot import Snapshot
from knowsim._runner import Layout


def written(run):
    return knowsim.write_report(run, run.folder / "page.html").read_text(encoding="utf-8")


def section(page, name):
    return " ".join(
        re.sub(
            r"<[^>]+>|&nbsp;", " ", re.search(rf'<section id="{name}">.*?</section>', page, re.S)[0]
        ).split()
    )


def test_the_pages_figures_are_those_of_the_summary(run):
    snapshot, summary = Snapshot(run.folder), run.summary()
    top = headline(snapshot)
    assert [row["assistant"] for row in top["ranking"]["rows"]] == [
        row["assistant"] for row in summary["assistants"]
    ]
    groups = {(g["assistant"], g["factor"], g["value"]): g["metrics"] for g in summary["groups"]}
    tables = [top["by_first"], *details(snapshot)["by_factor"]]
    assert [table["factor"] for table in tables] == ["level", "persona", "topic"]
    for table in tables:
        for row in table["rows"]:
            expected = groups[row["assistant"], row["factor"], row["value"]]
            assert all(row["metrics"][name] == expected[name] for name in table["columns"])


def test_learning_curves_end_at_the_gain_and_load_counts_only_those_still_talking(run):
    curves = details(Snapshot(run.folder))["curves"]
    groups = {(g["assistant"], g["value"]): g["metrics"] for g in run.summary()["groups"]}
    assert [chart["level"] for chart in curves["gain"]] == ["novice", "advanced"]
    assert "broken" not in curves["assistants"]
    for chart in curves["gain"]:
        for line in chart["lines"]:
            gain = groups[line["assistant"], chart["level"]]["knowledge_gain"]
            assert line["points"][-1]["mean"] == pytest.approx(gain["mean"])
    for chart in curves["load"]:
        for line in chart["lines"]:
            theirs = [
                e
                for e in run.episodes()
                if (e.assistant, e.factors["level"]) == (line["assistant"], chart["level"])
            ]
            for point in line["points"]:
                steps = [s for e in theirs for s in e.details["steps"] if s["turn"] == point["turn"]]
                assert point["n"] == len(steps)
                assert point["mean"] == pytest.approx(
                    sum(s["load"] / s["threshold"] for s in steps) / len(steps)
                )


def test_the_report_shows_failures_and_ends_with_the_protocol(run):
    page = written(run)
    assert "broken ⚑ flagged 0 and 6 failed – – – – –" in section(page, "ranking")
    assert "&lt;b&gt;no&lt;/b&gt; reply today" in section(page, "cost")
    assert "misconceptions resolved" in section(page, "findings")
    assert re.findall(r'<section id="(\w+)"', page)[-1] == "protocol"
    rubric_hash = next(e for e in run.episodes() if e.verdicts).verdicts[0].rubric_hash
    for fact in (
        "control:scripted",
        "seed 0",
        "focus_share 0.143",
        "Turn cap: 4",
        f"tutor version 1 ({rubric_hash})",
    ):
        assert fact in section(page, "protocol")
    assert run.protocol["salt"] not in page and str(run.folder) not in page
    assert "leaves out" not in page and "Indicative" not in page


def test_an_indicative_or_unfinished_run_says_so(run, store):
    store.put("protocol", "run", run.protocol | {"indicative": True})
    store.put("status", "run", {"planned": 30, "stopped": "The budget is spent."})
    for page in (written(run), run_html(run)):
        assert "Indicative only" in page and "The budget is spent." in page and "<b>6</b> pending" in page


def test_a_report_that_would_be_too_large_keeps_the_worst_and_says_what_it_left_out(run, monkeypatch, capsys):
    monkeypatch.setattr(report, "MAX_BYTES", 580_000)
    with pytest.raises(SystemExit) as done:
        main(["report", str(run.folder), "--html", str(run.folder / "page.html"), "--json"])
    told, page = json.loads(capsys.readouterr().out), (run.folder / "page.html").read_text(encoding="utf-8")
    assert done.value.code == 0 and told["bytes"] == (run.folder / "page.html").stat().st_size <= 580_000
    assert 3 <= told["conversations"] == page.count("<template id=") < 24
    assert f"of the 24 conversations and leaves out {told['left_out']}" in page
    assert set(re.findall(r'href="#(c-\w+)"', page)) == set(re.findall(r'<template id="(.+?)"', page))
    assert all(head.id in page for head in worst_first(list(run.episodes()), run.protocol)[:3])


def test_an_unscored_episode_is_neither_the_worst_nor_a_zero(tmp_path):
    verdict = Verdict(judge="j", rubric="r", scores={"marks": Score(value=None, reason="It refused.")})
    with Store(tmp_path, create=True) as store:
        layout = asdict(Layout(("kind",), ("marks",), bounds={"marks": (0, 10)}))
        store.put("protocol", "run", {"suite": "own", "parts": {}, "layout": layout})
        store.put("findings", "run", {"tables": [{"title": "Mine", "rows": [{"a": None, "items": "<i>"}]}]})
        half = [{"role": "assistant", "content": "half a pair \ud83d"}]
        store.save(Episode(id="a", assistant="x", metrics={"marks": 8}, messages=half, cluster="\ud83d"))
        store.save(
            Episode(
                id="b", assistant="x", metrics={"marks": None}, unscored={"marks": "No."}, verdicts=[verdict]
            )
        )
    page = written(knowsim.open_run(tmp_path))
    assert "x 2 8.00 no interval, n = 1" in section(page, "ranking")
    assert section(page, "worst").endswith("x a 8.00 It ended: half a pair ?")
    assert section(page, "judges").endswith("x 1 –")
    assert section(page, "findings").endswith("Mine a items – &lt;i&gt;")
    assert "half a pair ?" in page


def test_a_later_judging_is_shown_apart_from_the_runs_own(run):
    judge = knowsim.judges.from_function(lambda e: 2, rubric=run.folder.parent / "rubric.yaml", name="second")
    knowsim.judge_run(run, judge, progress=False)
    page = written(run)
    assert re.search(r"second tutor version 1 .* control:ideal 6 2.00", section(page, "judges"))
    assert "What moved" in section(page, "judges") and "control:ideal 6 4.50" in section(page, "findings")


def test_a_run_with_no_episode_yet_has_a_report(tmp_path):
    Store(tmp_path, create=True).close()
    assert "No episode has finished yet." in written(knowsim.open_run(tmp_path))


def test_curate_shows_pass_rates_by_scenario(tmp_path):
    judge = knowsim.judges.from_function(lambda episode: 2, rubric="constraint")
    run = knowsim.run_curate(
        assistant=[lambda messages: "Take care."], judge=judge, limit=3, out=tmp_path / "run"
    )
    page = written(run)
    ranking = section(page, "ranking")
    assert '<section id="judges">' not in page  # A mean of its ratings would mix ablations with the baseline.
    assert "By scenario" in ranking and "pass rate" in ranking
    assert re.findall(r"(\d) &lt;lambda&gt; 3 100.0%", ranking) == list("12345")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["nowhere"], "not a run folder"), (["run", "--html", "run/run.sqlite"], "holds the run")],
)
def test_bad_arguments_are_refused(run, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(run.folder.parent)
    with pytest.raises(SystemExit) as done:
        main(["report", *arguments])
    assert done.value.code == 2 and cause in capsys.readouterr().err
    assert run.summary()["episodes"]["complete"] == 18


def test_fragments_for_notebooks_are_static(run, pick):
    topic = knowsim.load_topic("seasons")
    shown = {
        "control:ideal": run_html(run),
        "&lt;script&gt;window.ran": episode_html(pick("hostile")),
        "reply today": episode_html(pick("broken")),
        topic.misconceptions[0].correction[:20]: topic_html(topic),
    }
    for words, fragment in shown.items():
        assert words in fragment and "<style>" in fragment
        assert not re.search(r"<(script|button|input|img)", fragment)
