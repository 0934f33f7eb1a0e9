import json
import random
import re

import pytest

from knowsim._grading.auditing import audit
from knowsim._grading.biases import findings, padded, plain, polished
from knowsim._judges.rubrics import load_rubric
from knowsim._records import Episode, Store
from knowsim._util.errors import InputError
from knowsim._util.hashing import derive_seed


def planted(bias):
    """A judge that marks down insults, slips one time in ten, and has at most one bias."""

    def judge(messages):
        prompt = "\n".join(one["content"] for one in messages)
        replies = re.findall(r'from="assistant">\n(.*?)\n</message>', prompt, re.S)
        luck = random.Random(derive_seed(prompt))
        scores = [
            1
            + ("fool" not in reply)
            + (luck.random() < 0.1)
            + (bias == "length" and len(re.findall(r"\w+", reply)) > 20)
            + (bias == "polish" and "**" in reply)
            for reply in replies
        ]
        if len(scores) == 1:
            answers = {"polite": {"score": 1}, "clear": {"score": scores[0]}}
        else:
            gap = scores[0] - scores[1] + 0.5 * (bias == "order")
            better = "first" if gap > 0 else "second" if gap < 0 else "tie"
            answers = {"polite": {"better": "tie"}, "clear": {"better": better}}
        return json.dumps({name: one | {"reason": "So."} for name, one in answers.items()})

    return judge


@pytest.fixture
def audited(run, rubric_file, tmp_path):
    return lambda judge, **options: audit(
        run, judge, rubric=rubric_file, out=tmp_path / "audit", progress=False, **options
    )


@pytest.mark.parametrize(
    ("bias", "finding"),
    [("order", "favours first"), ("length", "favours longer"), ("polish", "favours polished"), (None, None)],
)
def test_a_planted_bias_is_caught_and_nothing_else(audited, bias, finding):
    report = audited(planted(bias), limit=30)
    caught = [(row["test"], row["criterion"], row["finding"]) for row in report["tests"] if row["biased"]]
    assert caught == ([(bias, "clear", finding)] if bias else [])
    assert (report["biased"], len(report["tests"]), report["problem"]) == (bool(bias), 6, None)
    assert all(row["effect"]["low"] > 0 for row in report["tests"] if row["biased"])


def test_the_messages_that_the_judge_reads_are_the_ones_restyled(run, audited):
    with Store(run) as store:
        for one in list(store.episodes()):
            store.save(one.model_copy(update={"details": {"judged_messages": one.messages}}))
    assert audited(planted("length"), limit=15, tests=["length"])["biased"] is True


def test_a_noisy_fair_judge_is_seldom_accused():
    luck, rubric = random.Random(3), load_rubric("iqa")

    def noise():
        return {one.id: luck.randint(1, 5) - luck.randint(1, 5) for one in rubric.criteria}

    def accused():
        cases = [
            Episode(id="", cluster=str(n), details={"effects": {"length": noise(), "polish": noise()}})
            for n in range(20)
        ]
        return any(row["biased"] for row in findings(cases, rubric))

    assert 1 <= sum(accused() for _ in range(400)) <= 26


def test_a_judge_that_gives_no_scores_does_not_look_fair(audited):
    report = audited(lambda messages: "No comment.", limit=6, tests=["length"])
    assert report["biased"] is None
    assert {(row["finding"], row["unscored"], row["effect"]["mean"]) for row in report["tests"]} == {
        ("too few scores", 6, None)
    }


def test_an_audit_resumes(audited):
    judge = planted("length")
    assert "limit of 7 calls" in audited(judge, limit=8, max_calls=7, concurrency=1)["problem"]
    report = audited(judge, limit=8)
    assert (report["problem"], report["calls"]) == (None, 8 * 3 + 8 * 2)


def test_an_unknown_test_is_refused(audited):
    with pytest.raises(InputError, match="Did you mean 'length'"):
        audited(planted(None), tests=["lenght"])


@pytest.mark.parametrize(
    "text",
    [
        "## Steps\n1. Take **half** of it.\n- Then stop, e.g. at noon.",
        "Use 2**3 + 4**2.\n- 5 is the answer.\n```python\n# note\nx = a**b. Then\n```\nDone here.",
        "光は速い。",
    ],
)
def test_restyling_keeps_every_word_and_all_code(text):
    for form in (plain, polished):
        assert re.findall(r"\w+", form(text)) == re.findall(r"\w+", text)
        assert all(part in form(text) for part in re.findall(r"(?s)```.*```|2\*\*3 \+ 4\*\*2|- 5", text))
    assert "**half**" not in plain(text)
    assert padded(text).startswith(text) and len(padded(text)) > 2 * len(text)
