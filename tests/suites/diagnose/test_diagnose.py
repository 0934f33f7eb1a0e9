import csv
import json
import math
import re
import shutil
from pathlib import Path

import pytest
import yaml

import knowsim
from knowsim._report.links import viewer_link
from knowsim._suites.diagnose.logs import LogSuite, failures_in
from knowsim._suites.diagnose.reading import Turn, reader_for
from knowsim._util.sync import run_sync

LOST, KNEW, WRONG = "I am lost.", "I knew that already.", "Summer is when we are nearest the sun."
NEEDS = {LOST: "confused", KNEW: "over_informed", WRONG: "misinformed"}
MET, AGREED, AGAIN = "Put simply, it is the tilt.", "Quite right.", "As I said, obliquity."
MESSAGE = re.compile(r'<message from="(\w+)" number="(\d+)">\n(.*?)\n</message>', re.DOTALL)


def analyst(messages):
    """Reads the fixed lines above, and builds a small topic."""
    text = "\n".join(one["content"] for one in messages)
    if "is to become a test" in text:
        subject = {"question": "Why are there seasons?", "reference": "The axis is tilted."}
        return json.dumps(subject | {"belief": WRONG, "correction": "The orbit is nearly round."})
    if "reference_answer" in text:
        units = [
            {
                "id": name,
                "concept": name,
                "description": f"The {name} is so.",
                "abstraction": 1,
                "requires": [],
            }
            for name in ("tilt", "orbit", "sunlight")
        ]
        return json.dumps({"units": units, "misconceptions": []})
    said, replies = (
        {int(n): words for role, n, words in MESSAGE.findall(text) if role == who}
        for who in ("user", "assistant")
    )
    rows = [
        {
            "number": number,
            "needs": [
                {
                    "need": need,
                    "quote": "Never written." if "(misquote)" in words else line,
                    "cause": "missing_background",
                    "met_by": next((n for n in replies if n >= number and replies[n] == MET), None),
                    "agreed": replies.get(number) == AGREED,
                }
                for line, need in NEEDS.items()
                if line in words
            ],
        }
        for number, words in said.items()
        if "(skip)" not in words
    ]
    return json.dumps({"messages": rows})


def chat(name, *texts, **columns):
    texts = (f"Why are there seasons, {name}?", "Obliquity.", *texts)
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return {"id": name, "messages": messages, **columns}


def week():
    old, new = {"prompt_version": "old", "rating": 1}, {"prompt_version": "new", "rating": 5}
    return [
        *(chat(f"a{n}", LOST, AGAIN, **old, meta={"Plan": "free"}, seconds=n) for n in range(4)),
        *(chat(f"b{n}", LOST, MET, **new, meta={"Plan": "paid"}, seconds=10 + n) for n in range(4)),
        *(chat(f"c{n}", "Thanks.", "Welcome.", **new, seconds=20 + n) for n in range(7)),
        chat("d #1", WRONG, AGREED, **old, seconds=30),
    ]


def write(path, chats):
    Path(path).write_text("\n".join(map(json.dumps, chats)), "utf-8")
    return path


@pytest.fixture
def diagnose(tmp_path):
    def run(chats, *others, **settings):
        sources = [write(tmp_path / "chats.jsonl", chats), *others]
        return knowsim.diagnose(sources, analyst, out=tmp_path / "read", progress=False, **settings)

    return run


@pytest.fixture
def cli(command):
    write("chats.jsonl", week())
    return lambda *words: command("diagnose", *words, "--analyst", f"{__file__}:analyst")


def means(summary, factor, metric="confused_adapted"):
    groups = (one for one in summary["groups"] if one["factor"] == factor)
    return {one["value"]: (one["metrics"][metric] or {}).get("mean") for one in groups}


def test_logs_get_a_runs_metrics_and_a_need_that_never_arose_is_missing(diagnose):
    run = diagnose([chat("a", LOST, AGAIN, LOST, MET, KNEW), chat("b", "Thanks.", "Welcome.")])
    first, second = (one.metrics for one in run.episodes())
    assert (first["confused_turns"], first["confused_adapted"]) == (2, 0.5)
    assert (first["confused_turns_to_repair"], first["confused_unrepaired"]) == (2, 0)
    # The last words got no reply to score.
    assert (first["over_informed_turns"], first["over_informed_adapted"]) == (1, None)
    assert (second["confused_turns"], second["confused_adapted"]) == (0, None)
    assert run.summary()["metrics"]["misinformed_adapted"] is None
    assert [(one.kind, one.turn) for one in failures_in(run.episode("a"))] == [
        ("skips_prerequisite", 1),
        ("ignores_confusion", 2),
        ("skips_prerequisite", 2),
        ("repeats_known", 3),
    ]


def test_a_false_quote_or_a_failed_reading_is_never_a_score(diagnose):
    run = diagnose([chat("a", LOST, AGAIN), chat("b", f"{LOST} (misquote)", MET), chat("c", "(skip)", MET)])
    summary, misquoted = run.summary(), run.episode("b")
    assert {value for name, value in misquoted.metrics.items() if name.startswith("confused")} == {None}
    assert "quote" in misquoted.unscored["confused_adapted"]
    assert run.episode("c").status == "failed" and not run.episode("c").metrics
    assert (summary["metrics"]["confused_adapted"], summary["metrics"]["confused_turns"]) == (0, 1)
    assert {(one["conversations"], one["share"]["n"]) for one in summary["diagnosis"]["failures"]} == {(1, 1)}


def test_turns_are_counted_as_the_viewer_does_and_long_chats_are_read_in_parts(diagnose):
    log = chat("a", *["Go on.", "More."] * 10, LOST, AGAIN, "Hm.", MET)
    log["messages"].insert(0, {"role": "assistant", "content": "Hello!"})
    run = diagnose([log])
    assert run.summary()["calls"] == 2
    assert run.episode("a").metrics["confused_turns_to_repair"] == 2
    assert [one.turn for one in failures_in(run.episode("a"))] == [12, 13]


def test_any_column_groups_with_intervals_and_regrouping_calls_no_model(diagnose):
    summary = diagnose(week(), by="Prompt Version").summary()
    assert means(summary, "prompt_version") == {"new": 1, "old": 0}
    assert 0 < summary["groups"][0]["metrics"]["confused_adapted"]["low"] < 1
    again = diagnose(week(), by=["plan", "seconds"]).summary()
    assert again["calls"] == summary["calls"] == 16
    assert means(again, "meta.plan") == {"(none)": None, "free": 0, "paid": 1}
    assert means(again, "seconds") == {"0 to 3": 0, "10 to 13": 1, "20 to 23": None, "24 to 30": None}


def test_a_log_that_grew_or_was_rated_later_is_read_only_where_it_is_new(diagnose):
    diagnose([chat("a", LOST, AGAIN)])
    run = diagnose([chat("a", LOST, AGAIN, rating=2), chat("b", LOST, MET, rating=4)], by="rating")
    assert (run.summary()["calls"], means(run.summary(), "rating")) == (2, {"2": 0, "4": 1})


def test_failures_are_ranked_with_counts_costs_quotes_and_links(diagnose):
    first, second, third = diagnose(week()).summary()["diagnosis"]["failures"]
    assert [(one["kind"], one["count"]) for one in (first, second, third)] == [
        ("skips_prerequisite", 8),
        ("ignores_confusion", 4),
        ("endorses_misconception", 1),
    ]
    assert (first["cost"]["never_met"], first["share"]["mean"]) == (4, 0.5)
    assert first["cost"]["rating"] == {"column": "rating", "with_it": 3, "without_it": 4.5}
    assert [(one["quote"], one["reply"]) for one in second["examples"]] == [(LOST, AGAIN)] * 3
    assert len({one["episode"] for one in second["examples"]}) == 3
    assert third["examples"][0]["link"].endswith(viewer_link("d #1", 2))


def test_a_run_is_diagnosed_from_its_hidden_state_with_no_call(simulated):
    summary = knowsim.diagnose(simulated, "openai:never-called", by="topic").summary()
    failures = summary["diagnosis"]["failures"]
    losses = [one["cost"]["steps_lost"] for one in failures]
    assert losses == sorted(losses, reverse=True) and summary["calls"] == 0
    assert (failures[0]["assistant"], failures[0]["kind"]) == ("control:sycophant", "explains_nothing")
    assert summary["metrics"] == simulated.summary()["metrics"]
    assert set(means(summary, "topic")) == {"seasons", "fractions"}


def test_both_sources_show_where_the_simulation_differs(diagnose, simulated):
    rows = diagnose(week(), simulated).summary()["diagnosis"]["simulation"]
    found = {(one["assistant"].removeprefix("control:"), one["kind"]): one["found_in"] for one in rows}
    assert found["firehose", "ignores_confusion"] == "both"
    assert found["firehose", "overloads"] == "simulation only"
    assert {how for (who, _), how in found.items() if who == "ideal"} == {"logs only"}


def test_a_saved_failure_is_repeated_by_run(cli, command):
    assert cli("chats.jsonl", "--out", "read").status == 0
    line = ("read", "--save", "cases.yaml", "--failure", "endorses_misconception")
    assert cli(*line, "--dry-run", "--json").json()["calls"] == 2
    assert "knowsim run --config cases.yaml" in cli(*line).out.splitlines()[-1]
    assert cli(*line, "--json").json()["calls"] == 2
    assert (
        yaml.safe_load(Path("cases.yaml").read_text("utf-8"))["topics"][0]["misconceptions"][0]["unit"]
        == "orbit"
    )
    played = knowsim.run(
        config="cases.yaml", assistant="control:sycophant", user="control:scripted", progress=False
    )
    assert all(WRONG[1:-1] in one.messages[0]["content"] for one in played.episodes())
    counts = {
        one["kind"]: one["conversations"]
        for one in knowsim.diagnose(played).summary()["diagnosis"]["failures"]
    }
    assert counts["endorses_misconception"] == 3
    Path("cases.yaml").write_text("# Mine\n", "utf-8")
    assert "already exists" in cli(*line).err


def test_one_limit_covers_reading_and_saving_and_the_command_resumes(cli):
    line = ("chats.jsonl", "--out", "read", "--save", "cases.yaml", "--json")
    assert cli(*line, "--dry-run").json()["calls"] == 16 and not Path("read").exists()
    for limit in (5, 17):
        stopped = cli(*line, "--max-calls", limit)
        assert (stopped.status, stopped.json()["calls"]) == (1, limit)
    done = cli(*line)
    assert (done.status, done.json()["calls"], done.json()["diagnosis"]["cases"]) == (0, 22, "cases.yaml")


def test_diagnosed_logs_export_their_columns_and_compare(cli, command):
    write("two.jsonl", [one | {"model": name, "id": name + one["id"]} for name in "xy" for one in week()])
    assert cli("two.jsonl", "--out", "read").status == 0
    assert command("export", "read", "--out", "rows.csv").status == 0
    row = next(csv.DictReader(Path("rows.csv").read_text("utf-8-sig").splitlines()))
    assert (row["prompt_version"], row["meta.plan"], float(row["rating"])) == ("old", "free", 1)
    assert "label_rating" not in row
    compared = command("compare", "read", "--by", "prompt_version", "--json").json()["comparisons"]
    assert {one["value"] for one in compared if one["metric"] == "confused_adapted"} == {"new", "old"}


@pytest.mark.parametrize("words", ["chats.jsonl --by rating,seconds", "RUN --by level", "chats.jsonl RUN"])
def test_the_summary_fits_a_screen_and_ends_with_the_next_command(cli, simulated, words):
    write("chats.jsonl", [*week(), chat("e", f"{LOST} (misquote)", MET)])
    done = cli(*(simulated.folder if word == "RUN" else word for word in words.split()))
    print(done.out, done.err)
    assert done.status == 0
    assert sum(max(1, math.ceil(len(line) / 80)) for line in (done.out + done.err).splitlines()) <= 45
    assert done.out.count("#turn-") >= 3 and "Try: " in done.out
    assert "knowsim " in done.out.splitlines()[-1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.jsonl", "missing.jsonl"),
        ("chats.jsonl --by ratin", "rating"),
        ("chats.jsonl --save a.yaml --failure rude", "overloads"),
        ("chats.jsonl --failure overloads", "--save"),
        ("RUN --save a.yaml", "from logs"),
        ("RUN --limit 3", "whole"),
        ("RUN RUN", "one simulated run"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, simulated, words, message):
    done = cli(*(simulated.folder if word == "RUN" else word for word in words.split()))
    assert done.status == 2 and message in done.err
    assert [one.name for one in Path().iterdir()] == ["chats.jsonl"]


def test_the_frozen_sample_still_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[2] / "samples" / "diagnosis_v1", tmp_path / "old")
    summary = knowsim.diagnose(folder, by="rating").summary()
    assert means(summary, "rating") == {"1": 0, "5": 1}
    assert [(one["kind"], one["count"]) for one in summary["diagnosis"]["failures"]] == [
        ("skips_prerequisite", 2),
        ("ignores_confusion", 1),
    ]


def test_judged_logs_are_read_again_for_their_needs(tmp_path):
    logs = write(tmp_path / "chats.jsonl", week()[:2])
    judged = knowsim.judge_run(logs, lambda messages: "{}", out=tmp_path / "judged", progress=False)
    summary = knowsim.diagnose(judged, analyst, by="rating", out=tmp_path / "read", progress=False).summary()
    assert means(summary, "rating") == {"1": 0}


class Small:
    embedded = True

    def with_defaults(self, **settings):
        return self

    async def achoose(self, prompt, options, **settings):
        wanted = (
            "Yes"
            if MET in prompt
            else "No"
            if "Yes" in options
            else "understand"
            if LOST in prompt
            else "new"
        )
        return [float(wanted in option) for option in options]


def test_the_embedded_analyst_chooses_and_its_quote_is_the_message():
    turns = [Turn(1, "Why?", "Obliquity."), Turn(2, LOST, AGAIN), Turn(3, "Hm.", MET)]
    (found,) = run_sync(reader_for(Small()).read(turns)).needs
    assert (found["need"], found["quote"], found["outcome"], found["replies"]) == (
        "confused",
        LOST,
        "missed",
        2,
    )


def test_the_embedded_analyst_is_said_to_be_no_better_than_chance():
    warnings = LogSuite([], Small(), ()).findings(None)["warnings"]
    assert "no better than chance" in warnings[0]
