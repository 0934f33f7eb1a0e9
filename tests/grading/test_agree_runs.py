import pytest

from knowsim._grading.agreeing import agree
from knowsim._grading.drift import drift_warnings
from knowsim._util.errors import InputError


def test_imported_labels(run, bench, literal_judge):
    bench.judge(literal_judge, progress=False)
    with pytest.raises(InputError, match="episode 'e00', 'manners': 'Fine' is off the scale of 0 to 1"):
        agree(run, judge_column="polite", human_column="manners")
    report = agree(run, judge_column="polite", human_column="manners", mapping={"fine": 1, "rude": 0})
    assert (report["n"], report["confusion"]["human_by_judge"]) == (60, [[20, 20], [0, 20]])
    assert report["rubric"]["hash"] == bench.rubric()["hash"]


def test_a_few_labels_from_a_file_correct_the_mean(run, bench, literal_judge, tmp_path):
    bench.judge(literal_judge, progress=False)
    rows = "".join(f"E{n:02},{int(n % 3 == 0)}\n" for n in range(30))
    (labels := tmp_path / "labels.csv").write_text(f"id,label\n{rows}lost,1\n", encoding="utf-8")
    report = agree(run, judge_column="polite", labels=labels)
    assert report["left_out"] == {"no label from people": 30, "the judge gave no score": 1}
    assert report["means"]["judge"]["mean"] == pytest.approx(2 / 3)
    assert report["means"]["corrected"]["mean"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("e01,1\ne0,1\nx,0", r"row 3: 'e0' matches no episode in the run \(2 of 3 rows"),
        ("e01,1\ne02,2", "row 3, 'label': 2 is off the scale of 0 to 1"),
        ("e01,1\ne01,0", "row 3: 'e01' has another label at .*row 2"),
    ],
)
def test_bad_label_files(run, bench, literal_judge, tmp_path, rows, message):
    bench.judge(literal_judge, progress=False)
    (labels := tmp_path / "labels.csv").write_text(f"id,label\n{rows}\n", encoding="utf-8")
    with pytest.raises(InputError, match=message):
        agree(run, judge_column="polite", labels=labels)


def test_only_held_out_grades_correct_the_mean(run, graded):
    report = agree(run, judge_column="polite")
    assert (report["n"], report["accuracy"]) == (60, pytest.approx(2 / 3))
    assert report["means"]["human"]["n"] == graded.check()["held_out"][0]["n"] < 30


def test_versions_are_never_mixed(run, graded, literal_judge, rubric_file):
    first = graded.freeze()
    graded.edit("Sarcasm is rude.", [first["criteria"][0] | {"description": "Free of insults and sarcasm?"}])
    graded.judge(literal_judge, progress=False)
    with pytest.raises(InputError, match=r"several rubric versions: tone version 1 .* tone version 2"):
        agree(run, judge_column="polite")
    sources = (first["hash"], f"{rubric_file}@1", rubric_file)
    assert [round(agree(run, judge_column="polite", rubric=one)["accuracy"], 2) for one in sources] == [
        0.67,
        0.67,
        1,
    ]


def test_an_unjudged_run_says_so(run):
    with pytest.raises(InputError, match="no judge has scored this run"):
        agree(run)


def summary(quality, calibration, gain=0.4, assistant="bot"):
    means = {"interaction_quality": quality, "delivery_calibration": calibration, "knowledge_gain": gain}
    estimates = {name: None if mean is None else {"mean": mean} for name, mean in means.items()}
    return {"metrics": means, "assistants": [{"assistant": assistant, "metrics": estimates}]}


@pytest.mark.parametrize(
    ("after", "warned"),
    [
        (summary(7.5, 0.5), True),
        (summary(7.5, 0.3, assistant="renamed"), True),
        (summary(7.5, 0.6), False),
        (summary(7.5, 0.5, gain=0.5), False),
        (summary(6.1, 0.5), False),
        (summary(None, 0.5), False),
        (summary(7.5, None, gain=None), False),
    ],
)
def test_drift(after, warned):
    warnings = drift_warnings(summary(6, 0.5), after)
    assert ["interaction_quality 6.00 to 7.50" in one for one in warnings] == [True] * warned


def test_a_rise_under_another_rubric_is_not_drift():
    before, after = summary(6, 0.5) | {"rubric": {"hash": "r1"}}, summary(9, 0.5) | {"rubric": {"hash": "r2"}}
    (warning,) = drift_warnings(before, after)
    assert "different rubric versions (r1 and r2)" in warning
