"""Each kind of run reads as what it is."""

import re
import threading
from dataclasses import asdict

import pytest

import knowsim
from knowsim._cli import main
from knowsim._cli.commands import view
from knowsim._records import Episode, Store
from knowsim._report.server import create_app
from knowsim._report.viewer_state import ViewerState
from knowsim._runner import Layout, scored_store
from knowsim._runner.folder import locked_store


def model(messages):
    return '{"choice": "confused"}'


def pages(folder):
    """The words of a page of the folder's viewer."""
    client = create_app(ViewerState(knowsim.open_run(folder), folder / "rubric.yaml")).test_client()

    def read(path):
        answer = client.get(path)
        assert answer.status_code == 200
        return " ".join(re.sub(r"(?s)<(style|script)>.*?</\1>|<[^>]+>", " ", answer.text).split())

    return read


def stored(folder, suite, layout, episodes, findings=None):
    with Store(folder, create=True) as store:
        store.put("protocol", "run", {"suite": suite, "parts": {}, "settings": {}, "layout": asdict(layout)})
        store.put("findings", "run", findings or {})
        for one in episodes:
            store.save(one)
    return pages(folder)


def test_a_cue_test_shows_separate_exchanges_and_a_confusion_matrix(tmp_path):
    run = knowsim.cues(
        assistants=[model], user="control:scripted", analyst="control:exact", topics="seasons", out=tmp_path
    )
    read = pages(tmp_path)
    shown = read(f"/conversation?id={next(run.episodes()).id}")
    assert re.findall(r"Exchange \d: (\w+) cue", shown) == ["plain", "subtle", "no"]
    assert "separate exchanges" in shown and "Turn 1" not in shown
    assert "said none confused 2 0 0 0 over informed 2 0 0 0 misinformed 2 0 0 0 in no need 3 0 0 0" in read(
        "/rest"
    )


def test_iqa_questions_name_the_rows_and_can_be_searched(tmp_path):
    said = [{"role": "user", "content": "Any hint?"}]
    episodes = [
        Episode(id=name, suite="iqa", case=f"9f{name}/standard/0", messages=said, details={"question": text})
        for name, text in (("a", "Which ore gives mercury?"), ("b", "Which planet is red?"))
    ]
    shown = stored(tmp_path, "iqa", Layout(), episodes)("/conversations?q=mercury+ore")
    assert "1 of 2 conversations" in shown and "Which ore gives mercury?" in shown and "9fa" not in shown


def test_a_check_leads_with_its_own_verdict_and_ranks_only_controls(tmp_path):
    knowsim.check(user="control:scripted", topics="seasons", levels="novice", turns=2, out=tmp_path)
    read = pages(tmp_path)
    assert "Verdict This set-up" in read("/") and "control:ideal" in read("/")
    assert "belief trials" not in read("/") + read("/rest")


def test_a_metric_with_a_table_of_its_own_is_not_shown_twice(tmp_path):
    episodes = [Episode(id="a", suite="fit", assistant="after", metrics={"words": 17})]
    findings = {"distance": {}, "tables": [{"title": "Distance", "rows": [{"messages of": "x", "auc": 0.5}]}]}
    read = stored(tmp_path, "fit", Layout(tables={"Words": ("words",)}), episodes, findings)
    whole = read("/") + read("/rest")
    assert whole.count("17.00") == whole.count("Distance") == 1


def test_the_worst_are_the_highest_where_lower_is_better(tmp_path):
    episodes = [
        Episode(id=f"case{n}", assistant="x", metrics={"cognitive_overload": n / 10}) for n in range(5)
    ]
    read = stored(tmp_path, "own", Layout(headline=("cognitive_overload",)), episodes)
    assert re.findall(r"case(\d)", read("/rest")) == list("432")
    assert re.findall(r"case(\d)", read("/conversations")) == list("43210")


def test_the_first_page_does_not_wait_for_responsiveness(run, store, pick, monkeypatch):
    store.save(pick("broken"))
    monkeypatch.setattr(scored_store, "_WORTH_A_FILE", 10)
    read, before = pages(run.folder), set(threading.enumerate())
    assert "is being worked out" in read("/") and "control:ideal leads" in read("/")
    read("/state")
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert "is being worked out" not in read("/") and " responsiveness " in read("/")


def test_view_waits_for_a_run_that_is_starting(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "run"

    def start():
        yield folder.mkdir()
        with locked_store(folder) as store:
            yield
            yield store.put("protocol", "run", {"suite": "own"})

    steps = start()
    monkeypatch.setattr(view.time, "sleep", lambda seconds: next(steps))
    view._wait_for_run(folder)
    assert knowsim.open_run(folder).protocol and "Waiting for a run" in capsys.readouterr().err


@pytest.mark.parametrize(("name", "waits"), [("missing", True), ("notes.txt", False), (".", False)])
def test_view_gives_up_on_what_is_no_run(tmp_path, monkeypatch, capsys, name, waits):
    (tmp_path / "notes.txt").touch()
    monkeypatch.setattr(view, "_WAIT_SECONDS", 0)
    with pytest.raises(SystemExit) as done:
        main(["view", str(tmp_path / name)])
    said = capsys.readouterr().err
    assert done.value.code == 2 and "not a run folder" in said and ("Waiting" in said) == waits
