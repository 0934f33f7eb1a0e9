import random
from statistics import fmean

import pytest
from fake_server import FakeServer
from scipy import stats
from scripted_roles import any_role

import knowsim
from knowsim._records import Store
from knowsim._runner.pairs import Entrant, compare_pairs

TOPICS = ["seasons", "fractions", "vaccines", "quadratics"]
SMALL = {"user": "control:scripted", "topics": TOPICS, "levels": "novice", "turns": 2, "progress": False}


def run(out, assistants="control:ideal", **settings):
    return knowsim.run(assistants=assistants, out=out, **SMALL | settings)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    names = ["control:ideal", "control:firehose", "control:vague"]
    return run(tmp_path_factory.mktemp("three"), names)


def test_a_difference_is_the_paired_t_test_of_the_episodes(three):
    found = knowsim.compare(
        three, assistants="control:ideal", against="control:firehose", metrics="targeting"
    )
    (row,) = found["comparisons"]
    table = three.to_dataframe().pivot(index="case", columns="assistant", values="targeting")
    test = stats.ttest_rel(table["control:ideal"], table["control:firehose"])
    assert (row["a"], row["b"], row["n"]) == ("control:ideal", "control:firehose", 4)
    assert row["p_holm"] == pytest.approx(test.pvalue)
    assert (row["low"], row["high"]) == pytest.approx(tuple(test.confidence_interval()))


def test_more_rows_raise_p_values_and_widen_intervals(three, command):
    names = ("--assistant", "control:ideal", "--assistant", "control:vague", "--metric", "knowledge_gain")
    (alone,) = command("compare", three.folder, *names, "--json").json()["comparisons"]
    rows = command("compare", three.folder, "--json").json()["comparisons"]
    (among,) = (row for row in rows if all(row[key] == alone[key] for key in ("a", "b", "metric")))
    assert len(rows) == 15
    assert among["p_value"] == alone["p_value"] < among["p_holm"]
    assert among["low"] < alone["low"] < alone["high"] < among["high"]
    assert "control:ideal against control:vague" in command("compare", three.folder).out


def test_runs_of_the_same_assistants_are_compared_like_with_like(tmp_path):
    runs = [run(tmp_path / name, ["control:ideal", "control:vague"]) for name in ("old", "new")]
    rows = knowsim.compare(*runs, metrics="knowledge_gain")["comparisons"]
    assert [(row["a"], row["b"], row["difference"], row["verdict"]) for row in rows] == [
        ("new/control:ideal", "old/control:ideal", 0, "unsettled"),
        ("new/control:vague", "old/control:vague", 0, "unsettled"),
    ]


def judged(criterion):
    rubric = knowsim.Rubric(name="mine", criteria=[{"id": "good", "description": criterion}])
    return knowsim.judges.from_function(lambda episode: 3, rubric=rubric)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"turns": 3}, "turns was 2 and is now 3"),
        ({"seed": 1}, "seed was 0"),
        ({"rule": {"keep_carry": True}}, "rule.keep_carry"),
        ({"analyst": "control:exact", "user": lambda messages: "Why is that?"}, "user was"),
        ({"personas": [knowsim.Persona(name="plain", words=5)]}, "personas.plain"),
        (
            {"topics": [knowsim.load_topic("seasons").model_copy(update={"question": "Why?"})]},
            "topics.seasons",
        ),
        ({"judge": judged("Is it clear?")}, "judge.rubric_hash"),
    ],
)
def test_runs_measured_differently_are_refused_unless_allowed(command, change, named):
    run("a", judge=judged("Is it good?"), topics="seasons")
    run("b", "control:vague", **{"judge": judged("Is it good?"), "topics": "seasons"} | change)
    refused = command("compare", "a", "b")
    assert (refused.status, refused.out) == (2, "")
    assert named in refused.err
    allowed = command("compare", "a", "b", "--allow-differences", "--json").json()
    assert any(named in warning for warning in allowed["warnings"])
    assert {row["verdict"] for row in allowed["comparisons"]} == {"untested"}


def test_failed_unscored_and_unpaired_cases_are_counted_and_never_scored(tmp_path):
    old, new = run(tmp_path / "old", repeats=2), run(tmp_path / "new", repeats=2, topics=TOPICS[:3])
    first, second, *rest = new.episodes()
    with Store(new.folder) as store:
        store.save(first.model_copy(update={"status": "failed", "error": "Down.", "metrics": {}}))
        store.save(second.model_copy(update={"metrics": {}, "unscored": {"judge": "Down."}}))
    found = knowsim.compare(old, new, metrics="knowledge_gain")
    (row,) = found["comparisons"]
    assert row["left_out"] == {"unpaired": 2, "failed": 1, "unscored": 1, "not_applicable": 0}
    assert row["n"] == 4
    assert row["mean_a"] == row["mean_b"] == pytest.approx(fmean(e.metrics["knowledge_gain"] for e in rest))
    assert sum("biased" in warning for warning in found["warnings"]) == 2


def test_a_judge_pleased_without_more_learning_is_flagged(tmp_path):
    def likes_length(episode):
        return 5 if len(episode.messages[-1]["content"]) > 600 else 1

    rubric = knowsim.Rubric(name="mine", criteria=[{"id": "thorough", "description": "Is it thorough?"}])
    judge = knowsim.judges.from_function(likes_length, rubric=rubric)
    old, new = (run(tmp_path / name, f"control:{name}", judge=judge) for name in ("ideal", "firehose"))
    assert "Judged scores rose (thorough" in " ".join(knowsim.compare(old, new)["warnings"])
    assert knowsim.compare(new, old)["warnings"] == []


def test_other_suites_compare_on_their_own_metrics_and_clusters(tmp_path):
    with FakeServer(any_role) as server:
        shared = {"assistant": [server.spec("a"), server.spec("b")], "limit": 3, "progress": False}
        iqa = knowsim.run_iqa(user=server.spec(), repeats=2, out=tmp_path / "iqa", **shared)
        curate = knowsim.run_curate(judge=server.spec(), scenarios=[1, 2], out=tmp_path / "curate", **shared)
    for one, metric in ((iqa, "helpfulness"), (curate, "pass_rate")):
        row = next(row for row in knowsim.compare(one)["comparisons"] if row["metric"] == metric)
        assert (row["n"], row["clusters"], row["difference"]) == (6, 3, 0)
    with pytest.raises(knowsim.InputError, match="suite was"):
        knowsim.compare(iqa, curate)


def test_bad_requests_name_their_cause(three, command):
    run("one", levels="advanced")
    for arguments, cause in [
        (["one"], "only one assistant"),
        (["one", "./one"], "given twice"),
        (["nowhere"], "not a run folder"),
        (["one", three.folder], "share no case"),
        (["one", three.folder, "--against", "control:ideal"], "Say which"),
        ([three.folder, "--metric", "knowlege_gain"], "Did you mean 'knowledge_gain'"),
        ([three.folder, "--against", "control:idael"], "Did you mean 'control:ideal'"),
    ]:
        done = command("compare", *arguments)
        assert done.status == 2 and cause in done.err


def simulated(rng, label, *, topics=12, lead=0.0, metrics=("score",)):
    """An assistant that is better on some topics than on others, which is what clustering allows for."""
    cases = {}
    for topic in range(topics):
        knack = {name: rng.gauss(lead, 0.1) for name in metrics}
        for level in range(3):
            scores = {name: topic / 20 + level / 10 + knack[name] + rng.gauss(0, 0.05) for name in metrics}
            cases[f"{topic}/{level}"] = knowsim.Episode(id="", cluster=str(topic), metrics=scores)
    return Entrant(label, cases)


def called_different(pairs, metrics):
    return any(row["verdict"] in ("higher", "lower") for row in compare_pairs(pairs, metrics))


@pytest.mark.parametrize(("topics", "metrics"), [(12, "a"), (4, "a"), (12, "abcde")])
def test_equal_assistants_are_called_different_one_time_in_twenty(topics, metrics):
    rng, trials = random.Random(0), 2000

    def pair():
        return tuple(simulated(rng, label, topics=topics, metrics=metrics) for label in "xy")

    rate = fmean(called_different([pair()], list(metrics)) for _ in range(trials))
    print(f"{topics} topics, {len(metrics)} metrics: {rate:.1%}")
    assert 0.035 < rate < 0.065


def test_the_cases_said_to_be_needed_settle_a_gap_of_that_size():
    rng = random.Random(1)
    while True:
        (row,) = compare_pairs([(simulated(rng, "x", lead=0.06), simulated(rng, "y"))], ["score"])
        error = (row["high"] - row["difference"]) / stats.t.ppf(0.975, 11)
        # A sample whose gap and spread are typical, as the forecast takes both at face value.
        if abs(row["difference"] - 0.06) < 0.003 and abs(error - 0.0425) < 0.002:
            break
    assert row["verdict"] == "unsettled"
    topics = 12 + row["cases_to_settle"] // 3
    again = (
        (simulated(rng, "x", topics=topics, lead=0.06), simulated(rng, "y", topics=topics))
        for _ in range(200)
    )
    assert 0.68 < fmean(called_different([pair], ["score"]) for pair in again) < 0.92


def marks(rubric, ideal, vague=None):
    """A judge that gives one mark to the vague control and another to the rest."""

    def marker(episode):
        return vague if "interesting thing" in episode.messages[1]["content"] else ideal

    return knowsim.judges.from_function(marker, rubric=rubric)


def test_a_later_judging_is_compared_only_when_chosen(tmp_path, command):
    first = knowsim.Rubric(name="clear", criteria=[{"id": "clear", "description": "Clear?"}]).freeze()
    stricter = first.criteria[0].model_copy(update={"description": "Very clear?"})
    second = first.revise([stricter], "Stricter.")
    made = run(tmp_path / "run", ["control:ideal", "control:vague"], judges=marks(first, 4, 2))
    knowsim.judge_run(made, marks(second, 1, 2), limit=7, progress=False)

    original = knowsim.compare(made, metrics="clear")
    assert original["comparisons"][0]["difference"] == pytest.approx(2)
    assert any("judged again" in one and second.hash in one for one in original["warnings"])

    later = command("compare", made.folder, "--rubric", second.hash, "--json").json()
    (row,) = later["comparisons"]
    assert (row["difference"], row["n"], row["left_out"]["unscored"]) == (pytest.approx(-1), 3, 1)
    assert later["judgings"][0]["rubric"]["version"] == 2
    with pytest.raises(knowsim.InputError, match="several rubric versions"):
        knowsim.compare(made, judged_by="marker")


def test_runs_under_different_rubrics_compare_once_judged_alike(tmp_path):
    old, new = (
        knowsim.Rubric(name="clear", criteria=[{"id": "clear", "description": text}]) for text in ("A?", "B?")
    )
    monday = run(tmp_path / "monday", judges=marks(old, 4))
    friday = run(tmp_path / "friday", judges=marks(new, 2))
    with pytest.raises(knowsim.InputError, match="no scores under"):
        knowsim.compare(monday, friday, rubric=new)
    knowsim.judge_run(monday, marks(new, 2), progress=False)
    for choice in ({}, {"metrics": "clear"}):
        with pytest.raises(knowsim.InputError, match="not measured alike"):
            knowsim.compare(monday, friday, **choice)
    (row,) = knowsim.compare(monday, friday, rubric=new)["comparisons"]
    assert (row["metric"], row["difference"], row["n"]) == ("clear", 0, 4)
