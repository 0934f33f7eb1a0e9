"""Each folder in cases/inputs has a file that is easily misread, and its right result."""

import csv
import json
from pathlib import Path

import pytest
from fake_server import FakeServer

from knowsim._learner.topics.questions import read_questions
from knowsim._records.transcripts import read_transcripts
from knowsim._records.transcripts.messages import is_spoken
from knowsim._suites.iqa.matching import answers_in, grade
from knowsim._suites.iqa.reading import read_source

CASES = Path(__file__).parents[2] / "cases" / "inputs"


def cases(field):
    found = {path.parent: json.loads(path.read_text("utf-8")) for path in sorted(CASES.glob("*/expect.json"))}
    chosen = [pytest.param(at / one["file"], one, id=at.name) for at, one in found.items() if field in one]
    assert chosen
    return pytest.mark.parametrize(("path", "expected"), chosen)


@cases("conversations")
def test_conversations(path, expected):
    found = [one.messages for one in read_transcripts(path)]
    assert [list(filter(is_spoken, messages)) for messages in found] == expected["conversations"]
    for role, field in (("assistant", "tool_calls"), ("tool", "tool_results")):
        for text in expected.get(field, ()):
            assert [one["role"] for one in found[0] if text in one["content"]] == [role]


@cases("questions")
def test_questions(path, expected):
    if "topic build" in expected["command"]:
        found = [{"question": one.text, "answer": one.reference} for one in read_questions(str(path))[0]]
    else:
        found = []
        for one in read_source([path]).questions.values():
            key = one.key[0][0][0]
            answer = (
                {"answer": one.options[one.letters.index(key)], "options": one.options}
                if one.options
                else {"answer": key}
            )
            found.append({"question": one.text, **answer})
    assert found == expected["questions"]


@cases("said")
def test_grades(path, expected):
    questions = read_source([path]).questions.values()
    answers = {one.text: answers_in(expected["said"][one.text], one, bare=True) for one in questions}
    assert {one.text: grade(one, answers[one.text])["accuracy"] for one in questions} == expected["scores"]


@cases("result")
def test_agreement(path, expected, command):
    done = command("agree", path, *expected["command"].split()[3:])
    assert {name: done.json()[name] for name in expected["result"]} == expected["result"]
    assert done.json()["inputs"][0]["columns"] == {"judge": "judge", "human": "stars"}
    assert "as table (judge=judge, human=stars): 4 used" in done.err


def test_judge_says_how_it_read_and_exports_the_other_columns(command):
    Path("log.csv").write_text("asked,said,Prompt version\nWhy?,So.,v2\nHow?,,v3\n", "utf-8")
    with FakeServer(lambda request: "No verdict.") as server:
        named = ("--columns", "prompt=asked,response=said", "--format", "pairs")
        done = command("judge", "log.csv", *named, "--judge", server.spec(), "--out", "run", "--json")
    columns = {"prompt": "asked", "response": "said"}
    assert done.json()["inputs"] == [
        {"file": "log.csv", "format": "pairs", "columns": columns, "read": 1, "skipped": 1}
    ]
    assert any(one.startswith("1 record was skipped") for one in done.json()["warnings"])
    assert "Read log.csv as pairs (prompt=asked, response=said): 1 used, 1 skipped." in done.err
    (row,) = csv.DictReader(command("export", "run", "--format", "csv").out.splitlines())
    assert row["prompt_version"] == "v2"
