"""Every command's summary fits one narrow screen, with its parts in one order."""

import json
import math
from pathlib import Path

import pytest
from fake_server import FakeServer
from scripted_roles import any_role

import knowsim

TOPICS = "--topics seasons --topics fractions --topics vaccines"
TWO = "--assistant MODEL:a --assistant MODEL:b"


def height(done):
    return sum(max(1, math.ceil(len(line) / 80)) for line in (done.out + done.err).splitlines())


@pytest.fixture(scope="module")
def server():
    with FakeServer(any_role) as found:
        yield found


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    small = {"user": "control:scripted", "turns": 2, "progress": False, "out": tmp_path_factory.mktemp("run")}
    topics = ["seasons", "fractions", "vaccines", "quadratics"]
    return knowsim.run(assistants=["control:ideal", "control:firehose"], topics=topics, **small)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        (
            f"run {TWO} --user control:scripted --analyst MODEL:c --judge MODEL:c {TOPICS} --turns 1",
            " tie on ",
        ),
        (f"cues {TWO} --user MODEL:c --topics seasons", "on cue_sensitivity"),
        (f"iqa {TWO} --user MODEL:c --limit 3", "on helpfulness"),
        (f"curate {TWO} --judge MODEL:c --limit 1", "on pass_rate"),
        ("judge RUN --judge MODEL:c --limit 8", " on "),
        ("judge RUN --judge MODEL:c --kind pairwise --limit 3", "the first wins"),
        ("check --user control:scripted --topics seasons", "This set-up"),
        (
            "search --user control:scripted --assistant control:vague --topics seasons --episodes 12",
            "onfirmed",
        ),
        ("fork RUN --turn 1 --assistant control:vague", "on reward_at_fork"),
        ("fit chats.jsonl --save people.yaml --user MODEL:c --samples 4", "fitted personas"),
        ("audit RUN --judge MODEL:c --limit 2", "is biased"),
        (
            "agree ratings.csv --judge-column judge --human-column person --scale 1,10",
            "agrees with the labels",
        ),
        ("compare RUN", "control:ideal leads control:firehose"),
        ("compare RUN --by level", "control:ideal leads control:firehose"),
        ("compare RUN --by topic", "control:ideal leads control:firehose"),
        ("replay RUN", "control:ideal leads control:firehose"),
    ],
    ids=lambda value: value.split()[0] if value.strip() else None,
)
def test_a_summary_fits_45_lines_of_80_columns(command, server, saved, line, verdict):
    Path("ratings.csv").write_text(
        "judge,person\n" + "".join(f"{1 + n % 10},{1 + n % 9}\n" for n in range(30)), "utf-8"
    )
    roles = ("user", "assistant", "user")
    chats = ({"messages": [{"role": r, "content": f"Why is {n} {r}?"} for r in roles]} for n in range(24))
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)), "utf-8")
    words = [
        server.spec(w[6:]) if w.startswith("MODEL:") else saved.folder if w == "RUN" else w
        for w in line.split()
    ]
    done = command(*words)
    print(done.out, done.err)
    assert done.status in (0, 1) and height(done) <= 45
    before, _, after = done.out.partition("────")
    assert verdict in before and "knowsim " in after
    assert "Warning:" not in done.out.partition(verdict)[2]
    assert "\n──" not in after.replace("\n ─", "\n──")


def test_many_warnings_still_fit_and_verbose_has_them_all(command):
    Path("bots.py").write_text(
        "def broken(messages):\n    raise ValueError(messages[0]['content'] * 9)\n"
        "def fine(messages):\n    return 'Go on.'\n",
        "utf-8",
    )
    flags = (
        "--assistant bots.py:broken --assistant bots.py:fine --user control:scripted --analyst control:exact"
    )
    line = f"run {flags} --level novice --turns 1 --no-probe --out run".split()
    brief, full = command(*line), command(*line, "--verbose")
    print(brief.out, brief.err)
    assert height(brief) <= 45 < height(full)
    assert brief.out.startswith("Warning: ") and "failed on 12 of 12 cases" in brief.out.splitlines()[0]
    assert "more warnings: add --verbose" in brief.out and "more warnings" not in full.out
    assert "will not help" in brief.err and "Run the same command" not in brief.err
