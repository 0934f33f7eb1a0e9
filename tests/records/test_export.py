import csv
import io
import json
import sys
from pathlib import Path

import pytest

import knowsim
from knowsim._records.export import with_strategy

NAME = '=HYPERLINK("x"), é'


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    def tutor(messages):
        if "summer" in messages[0]["content"]:
            raise ValueError("No seasons.")
        return "Think of slices."

    return knowsim.run(
        assistants=knowsim.Assistant(tutor, name=NAME),
        metrics=[lambda episode: {"status": -1.5, "level": 2}],
        **{"user": "control:scripted", "analyst": "control:exact", "probe": False, "progress": False},
        **{"topics": ["seasons", "fractions"], "levels": "novice", "turns": 1},
        out=tmp_path_factory.mktemp("run"),
    )


def test_csv_is_formula_safe_and_a_failure_has_no_score(run, command):
    assert command("export", run.folder, "--out", "new/scores.CSV").status == 0
    text = Path("new/scores.CSV").read_bytes().decode("utf-8")
    assert text == command("export", run.folder, "--format", "csv").out
    rows = {row["topic"]: row for row in csv.DictReader(io.StringIO(text))}
    assert rows["seasons"]["assistant"] == f"'{NAME}"
    assert [rows["seasons"][key] for key in ("status", "knowledge_gain")] == ["failed", ""]
    assert "No seasons." in rows["seasons"]["error"]
    kept = [rows["fractions"][key] for key in ("status", "level", "metric_status", "metric_level")]
    assert kept == ["complete", "novice", "-1.5", "2.0"]


def test_json_lines_and_the_dataframe_hold_the_same_table(run, command):
    rows, table = command("export", run.folder, "--format", "jsonl").lines(), run.to_dataframe()
    assert rows == json.loads(table.to_json(orient="records"))
    assert {row["status"]: row["knowledge_gain"] for row in rows} == {"failed": None, "complete": 0}
    assert set(table["assistant"]) == {NAME}
    assert table["confused_adapted"].dtype == float


def test_later_verdicts_get_columns_of_their_own(command):
    run = knowsim.run(assistants="control:ideal", user="control:scripted", topics="seasons", turns=1, out="r")
    knowsim.judge_run("r", knowsim.judges.from_function(lambda e: {"interaction_quality": 7}, name="later"))
    assert run.to_dataframe().filter(like="interaction_quality (later, ").to_numpy().tolist() == [[7]] * 3


def test_out_takes_every_format_and_spares_the_run(run, command):
    for form in ("episodes", "jsonl", "rewards"):
        command("export", run.folder, "--format", form, "--out", "out.jsonl")
        assert (
            Path("out.jsonl").read_text("utf-8") == command("export", run.folder, "--format", form).out != ""
        )
    assert command("export", run.folder, "--out", run.folder / "run.sqlite").status == 2
    assert command("export", run.folder, "--out", ".").status == 2
    assert "Did you mean 'csv'" in command("export", run.folder, "--format", "cvs").err
    assert len(list(run.episodes())) == 2


def test_a_dataframe_without_pandas_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(knowsim.InputError, match="pip install pandas"):
        run.to_dataframe()


def test_exports_say_which_strategy_an_assistant_had(command):
    def tutor(messages):
        return "Go on."

    named = knowsim.Assistant(tutor, name="asks", system_prompt="Be kind.", strategy="socratic")
    small = {"user": "control:scripted", "analyst": "control:exact", "topics": "seasons", "levels": "novice"}
    run = knowsim.run(assistants=[named, tutor, "control:ideal"], turns=1, probe=False, out="r", **small)
    rows = command("export", "r", "--format", "jsonl").lines()
    assert {row["assistant"]: row["strategy"] for row in rows if row["strategy"]} == {"asks": "socratic"}
    assert run.to_dataframe()["strategy"].count() == 1
    assert {one["factors"].get("strategy") for one in command("export", "r").lines()} == {"socratic", None}


def test_a_strategy_is_known_by_its_released_prompt():
    prompt = "Answer only what was asked, in two or three plain sentences. Add no background unless the user "
    protocol = {"parts": {"assistants": {"a": {"system_prompt": f"Be kind.\n\n{prompt}asks for it."}}}}
    (episode,) = with_strategy([knowsim.Episode(id="1", assistant="a")], protocol)
    assert episode.factors == {"strategy": "minimal"}
