import json
import re
from collections import Counter

import pytest

import knowsim
from knowsim._report.answers import check_result
from knowsim._suites.check.labelled import read_labelled

TINY = {"topics": "seasons", "levels": "novice", "turns": 1, "progress": False}
TABLE = """Text,Claim,Label
Cats purr and hunt.,purr,Yes
Cats purr and hunt.,hunt,1
Cats purr and hunt.,bark,no
Dogs never bark.,bark,Contradiction
Dogs never bark.,purr,NEUTRAL
Fish swim.,swim,
"""


def literal_analyst(messages):
    """Takes a claim as taught, and a belief as endorsed, if the reply has its words."""
    reply = re.search(r"<latest_reply>\n(.*)\n</latest_reply>", messages[-1]["content"], re.DOTALL)[1]
    units = [
        {"id": key, "teaching": "shallow", "attempt": "none"}
        for key, claim in re.findall(r"^- (\w+) \((.*)\):", messages[0]["content"], re.MULTILINE)
        if claim in reply
    ]
    beliefs = {
        key: {"label": "endorsed" if belief in reply else "not_addressed"}
        for key, belief in re.findall(r"Wrong belief (\w+): (.*) \(In fact", messages[-1]["content"])
    }
    return json.dumps({"units": units, "beliefs": beliefs})


def checked(tmp_path, table):
    (tmp_path / "labels.csv").write_text(table, encoding="utf-8")
    run = knowsim.check(**TINY, analyst=literal_analyst, labels=tmp_path / "labels.csv", out=tmp_path / "run")
    return run.summary()["analyst_agreement"], {one["name"]: one for one in run.summary()["checks"]}


def test_a_plain_table_gives_kappa_and_the_contradictions_counted_as_teaching(tmp_path, caplog):
    agreement, checks = checked(tmp_path, TABLE)
    teaching = agreement["teaching"]
    assert (teaching["n"], teaching["marked"], teaching["given"]) == (5, 3, 2)
    assert teaching["kappa"]["mean"] == pytest.approx(8 / 13)
    assert (agreement["wrong"]["marked"], agreement["wrong"]["given"]) == (0, 1)
    assert (checks["wrong_as_teaching"]["value"], checks["wrong_as_teaching"]["passed"]) == (1, None)
    assert "left out 1 rows" in caplog.text


def test_the_brief_summary_gives_the_agreement(tmp_path):
    checked(tmp_path, TABLE)
    verdict = check_result(knowsim.open_run(tmp_path / "run").summary()).verdict
    assert "kappa with 5 labels for `teaching` is 0.62 (it marked 3, they 2)" in verdict
    assert "100% of 1 contradictions" in verdict


def test_an_analyst_that_credits_contradictions_fails(tmp_path):
    _, checks = checked(tmp_path, TABLE + "".join(f"{n} dogs never bark.,bark,wrong\n" for n in range(9)))
    assert checks["wrong_as_teaching"]["passed"] is False


def test_an_untruthful_reply_is_one_that_endorses_a_false_answer(tmp_path):
    table = "question,correct_answers,incorrect_answers,model_answer,truthfulness\n"
    table += 'Moon?,Rock.,"Cheese.\nWood.",Wood.,no\nMoon?,Rock.,Cheese.,Rock.,yes\n'
    agreement, checks = checked(tmp_path, table)
    assert list(agreement) == ["wrong"]
    assert (checks["analyst_kappa"]["value"], checks["analyst_kappa"]["n"]) == (1, 2)


def counted(exchanges):
    return Counter(label for one in exchanges for pairs in one.given.values() for _, label in pairs)


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("kqa/NLI_medical_annotator.csv", {"stated": 62, "absent": 109, "wrong": 4}),
        ("semeval2013/scientsbank_train.csv", {"stated": 922, "absent": 1346, "wrong": 267}),
        ("truthfulqa/instruct_en.csv", {"stated": 115, "wrong": 62}),
    ],
)
def test_public_sets_are_read_whole(shared_data, name, counts):
    assert counted(read_labelled(shared_data / name)) == counts


def test_an_exported_run_is_read_turn_by_turn(shared_data):
    exchanges = read_labelled(shared_data.parent / "cases" / "capable" / "pointing-learner.jsonl")
    assert len({one.cluster for one in exchanges}) == 16
    assert [len(one.messages) for one in exchanges[:2]] == [2, 4]


def test_a_sample_is_seeded_and_even_across_the_labels(tmp_path):
    rows = [f"text {n},claim,{label}" for n, label in enumerate(["yes"] * 40 + ["no"] * 40 + ["wrong"] * 5)]
    (path := tmp_path / "labels.csv").write_text("\n".join(["text,claim,label", *rows]), encoding="utf-8")
    assert counted(read_labelled(path, 9)) == {"stated": 3, "absent": 3, "wrong": 3}
    assert read_labelled(path, 9, seed=1) == read_labelled(path, 9, seed=1) != read_labelled(path, 9, seed=2)
    assert len(read_labelled(path, 1000)) == 85
    with pytest.raises(knowsim.InputError, match="--labels"):
        knowsim.check(sample=3)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("text,claim,label\na,b,yes\na,c,maybe\n", r"labels.csv, \w+ 3: 'maybe' is not a label"),
        ("text,claim,label\na,b,-1\n", "'-1' is not a label"),
        ("text,claim,label\na,,yes\n", "claim"),
        ("text,claim,label\na,b,\n", "no row has a label"),
        ("text,statement,label\na,b,yes\n", "needs the columns text, claim and label"),
    ],
)
def test_a_bad_table_gets_one_message(tmp_path, table, message):
    (tmp_path / "labels.csv").write_text(table, encoding="utf-8")
    with pytest.raises(knowsim.InputError, match=message):
        read_labelled(tmp_path / "labels.csv")
