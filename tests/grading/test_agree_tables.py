import json

import numpy as np
import pytest

from knowsim._grading.agreeing import agree
from knowsim._grading.comparing import Pair, _means
from knowsim._grading.labels import Placed
from knowsim._util.errors import InputError

COLUMNS = ("--judge-column", "judge", "--human-column", "human")


@pytest.fixture
def table(tmp_path):
    def write(text, name="labels.csv", **options):
        (path := tmp_path / name).write_text(text, encoding="utf-8")
        return agree(path, judge_column="judge", human_column="human", **options)

    return write


@pytest.mark.parametrize(
    ("person", "agreed", "kappa", "counts", "alignment"),
    [(1, 45, 0.7378, (23, 28, 1, 23), 0.8838), (2, 49, 0.8850, (24, 27, 0, 25), 0.9412)],
)
def test_curate_figures_from_the_command_line(cli, shared_data, person, agreed, kappa, counts, alignment):
    command = ["agree", shared_data / "curate/human_baseline_eval_comparisons.xlsx", "--json"]
    command += ["--judge-column", "Model Eval Rating", "--human-column", f"Human {person} Eval Rating"]
    report = json.loads(cli(*command)[1])
    assert (report["n"], report["accuracy"], round(report["kappa"], 4)) == (52, agreed / 52, kappa)
    passing = json.loads(cli(*command, "--scale", "0,2", "--map", "1=")[1])["pass_fail"]
    assert tuple(passing[name] for name in ("bad_failed", "bad", "good_failed", "good")) == counts
    assert round(passing["alignment"], 4) == alignment


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "judge,human\n1,1\n0,0\n1,0\n0,0\n,1\n1,n/a\n"),
        ("a.tsv", "Ratings\n\nJUDGE\tHuman\nYes\tyes\nno\tNo\nyes\tno\nno\tno\n\tyes\nyes\t\n"),
        ("b.csv", "judge;human\r\n1,0;pass\r\n0;FAIL\r\n1;fail\r\n0;fail\r\nNone;pass\r\n1;\r\n"),
        (
            "a.jsonl",
            '{"judge":true,"human":1}\n{"judge":false,"human":0}\n{"judge":1,"human":0}\n'
            '{"judge":0,"human":0}\n{"judge":null,"human":1}\n{"judge":1}\n',
        ),
    ],
)
def test_every_spelling_gives_the_same_figures(table, name, text):
    report = table(text, name)
    assert (report["n"], report["accuracy"], report["kappa"]) == (4, 0.75, 0.5)
    assert report["pearson"] == pytest.approx(3**-0.5)
    assert report["confusion"] == {"labels": [0, 1], "human_by_judge": [[2, 1], [0, 1]]}
    assert report["left_out"] == {"the judge gave no score": 1, "no label from people": 1}


def test_words_have_correlations_only_once_mapped(table):
    text = "judge,human\nNone,none\nSome,All\nAll,all\nSome,some\n"
    assert (table(text)["accuracy"], table(text)["pearson"]) == (0.75, None)
    assert table(text, mapping="none=0, SOME=1,All=2")["pearson"] == pytest.approx(0.8528, abs=1e-4)


def test_scores_between_points_are_rounded_only_on_a_known_scale(table):
    text = "judge,human\n1.2,1\n2.5,2\n2.6,3\n4.4,5\n"
    assert table(text)["accuracy"] is None
    assert table(text, scale=(1, 5))["accuracy"] == 0.75
    assert table(text, scale=(1, 5))["pearson"] == table(text)["pearson"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("judge,human\n1,2\n3,7\n", {"scale": (1, 5)}, "row 3, 'human': 7 is off the scale of 1 to 5"),
        ("judge,human\n1,2\nerror,3\n", {}, "row 3, 'judge': 'error' stands among numbers"),
        ("judge,human\n1,yes\n3,no\n", {}, "row 2, 'human': 'yes' stands among numbers"),
        ("judge,human\n1,\n,2\n", {}, "labels.csv: Nothing has both"),
        ("judge,person\n1,2\n", {}, "no column named 'human'"),
        ('{"judge": 1, "humans": 2}', {}, "Did you mean 'humans'"),
        ("judge,human\n1,2\n", {"mapping": "yes"}, "expected LABEL=NUMBER"),
        ("judge,human\n1,2\n", {"scale": (5, 1)}, "--scale"),
        ("judge,human\n1,2\n", {"labels": "x.csv"}, "--labels does not apply to a table"),
    ],
)
def test_bad_tables_name_the_place(table, text, options, message):
    with pytest.raises(InputError, match=message):
        table(text, **options)


def test_bad_input_exits_with_2_and_prints_no_json(cli, tmp_path):
    status, out, error = cli("agree", tmp_path / "absent.csv", *COLUMNS, "--json")
    assert (status, out) == (2, "") and "absent.csv" in error


def test_the_corrected_interval_covers_what_the_judged_one_misses():

    random, covered = np.random.default_rng(5), {"judge": [], "corrected": []}
    for _ in range(400):
        human = random.integers(1, 6, size=150)
        judge = np.clip(human + random.integers(0, 3, size=150), 1, 5)
        pairs = [
            Pair(Placed(float(score), ""), Placed(float(label) if n < 30 else None, ""), str(n))
            for n, (score, label) in enumerate(zip(judge, human, strict=True))
        ]
        means = _means(pairs, None, [])
        for name, hits in covered.items():
            hits.append(means[name]["low"] <= 3 <= means[name]["high"])
    assert 0.93 <= np.mean(covered["corrected"]) <= 0.98
    assert np.mean(covered["judge"]) < 0.05


def test_a_word_that_only_the_judge_uses_is_pointed_out(table):
    assert "never gave 'error'" in table("judge,human\nlow,low\nerror,high\n")["notes"][0]
