"""What must survive a rubric's changes: grades, scores that were paid for, and the names of versions."""

import json
import shutil
from pathlib import Path

import pytest

import knowsim
from knowsim._grading.judging.kept_rubrics import VersionNames
from knowsim._grading.workbench import Workbench
from knowsim._judges.rubrics import load_rubric
from knowsim._models import ModelError
from knowsim._records import Store
from knowsim._util.errors import InputError

SAMPLES = Path(__file__).parent.parent / "samples"
CLEAR = {"id": "clear", "description": "How clear is it?"}
CALLS = []


def rater(messages):
    CALLS.append(prompt := messages[-1]["content"])
    if "down" in CALLS and "cake 0" in prompt:
        raise ModelError("unavailable", "No answer.")
    return json.dumps(
        {"interaction_quality": {"reason": "Fair.", "score": 7, "fragments": [], "summary": ""}}
    )


@pytest.fixture
def logs(tmp_path):
    CALLS.clear()
    chats = [{"id": f"c{n}", "prompt": f"Share cake {n}?", "response": "Halve it."} for n in range(4)]
    (path := tmp_path / "chats.json").write_text(json.dumps(chats), encoding="utf-8")
    return lambda **options: knowsim.judge_run(path, rater, out=tmp_path / "logs", progress=False, **options)


def judges_of(run):
    return {verdict.judge for one in run.episodes() for verdict in one.verdicts}


def criteria_graded(bench):
    return [(one["criterion"], one["value"]) for one in bench.grades()]


def test_the_judge_of_an_import_is_not_paid_twice(logs):
    run = logs()
    assert knowsim.judge_run(run, rater, dry_run=True).summary()["calls"] == 0
    assert knowsim.judge_run(run, rater, progress=False).summary()["metrics"] == {"interaction_quality": 7}
    assert (len(CALLS), judges_of(run)) == (4, {"rater"})


def test_judging_an_import_again_fills_in_only_what_failed(logs):
    CALLS.append("down")
    run = logs()
    assert run.episode("c0").metrics == {"interaction_quality": None}
    CALLS.clear()
    knowsim.judge_run(run, rater, progress=False)
    assert logs().episode("c0").metrics == {"interaction_quality": 7}
    assert (len(CALLS), judges_of(run)) == (1, {"rater"})


@pytest.mark.parametrize("source", ["calibration", "calibration@1"])
def test_a_copy_has_the_scores_of_its_source_until_it_asks_something_else(logs, cli, tmp_path, source):
    run, file = logs(rubric=source), tmp_path / "mine.yaml"
    cli("rubric", "new", file, "--from", source)
    bench = Workbench(run, file)
    assert [one["version"] for one in bench.history()] == [1]
    bench.grade("c1", "good")
    assert "no judge can score detection, adaptation" in bench.check()["notes"][0]
    judged = bench.judge(rater, progress=False)
    assert (judged["scored"], judged["moved"], len(CALLS)) == (4, None, 4)
    bench.edit("Sharper.", [{"id": "interaction_quality", "description": "Is it apt?", "scale": [1, 10]}])
    with pytest.raises(InputError, match="no scores under mine"):
        bench.check()
    moved = bench.judge(rater, progress=False)["moved"]
    assert (moved["from"]["label"], len(CALLS)) == ("mine version 1, superseded draft 1", 8)


def test_labelling_fragments_leaves_the_judge_that_is_checked(logs):
    bench = Workbench(run := logs(), "calibration")
    bench.grade("c1", "good")
    before = bench.check()
    bench.judge(rater, kind="fragments", progress=False)
    assert bench.check() == before == Workbench(run, "calibration", judged_by="rat").check()
    assert Workbench(run, "calibration", judged_by="frag").check()["judge"] == "fragments (rater)"


def test_with_nothing_scored_nobody_is_said_to_agree(bench, cli, run, rubric_file):
    bench.judge(lambda messages: "No.", limit=3, progress=False)
    for n in range(3):
        bench.grade(f"e{n:02}", "bad")
    assert "nothing was compared" in cli("rubric", "disagreements", run, "--rubric", rubric_file)[1]
    with pytest.raises(InputError, match="nothing was compared"):
        bench.suggest(rater)


def test_grades_follow_a_criterion_through_renames(bench):
    bench.grade("e01", 2, criterion="clear")
    bench.edit("Plainer.", [CLEAR | {"id": "plain"}])
    bench.edit("The old name, for something else.", [{"id": "plain", "description": "Plain?"}, CLEAR])
    bench.grade("e01", 5, criterion="clear")
    bench.freeze()
    bench.edit("Again.", [{"id": "lucid", "description": "Plain?"}, CLEAR])
    assert criteria_graded(bench) == [("lucid", 2), ("clear", 5)]
    bench.grade("e01", None, criterion="lucid")
    assert criteria_graded(bench) == [("clear", 5)]


def test_a_rename_by_hand_is_seen_or_asked_about(graded, rubric_file, literal_judge):
    graded.grade("e01", 2, criterion="clear")
    text = rubric_file.read_text(encoding="utf-8").replace("id: clear", "id: plain")
    rubric_file.write_text(text, encoding="utf-8")
    assert ("plain", 2) in criteria_graded(graded)
    rubric_file.write_text(text.replace("How clear", "How plain"), encoding="utf-8")
    graded.judge(literal_judge, limit=1, progress=False)
    assert "Renamed clear to NAME." in graded.check()["notes"][-1]
    graded.edit("Renamed clear to plain.")
    assert ("plain", 2) in criteria_graded(graded)


def test_a_criterion_named_overall_is_not_the_overall_grade(bench, tmp_path):
    bench.edit("One question.", [{"id": "Overall", "description": "How good?"}])
    bench.grade("e01", "good")
    bench.grade("e01", "bad", criterion="overall")
    (sheet := tmp_path / "g.csv").write_text("episode,grade,overall\ne02,bad,4\n", encoding="utf-8")
    bench.import_grades(sheet)
    assert criteria_graded(bench) == [(None, "good"), ("Overall", "bad"), ("Overall", 4), (None, "bad")]


def test_drafts_are_told_from_the_frozen_version(bench, run):
    stamps = []
    for question in ("Clear?", "Plain?", "Lucid?"):
        stamps.append(bench.edit("Better.", [CLEAR | {"description": question}])["hash"])
        bench.grade("e01", "good")
    with Store(run) as store:
        assert VersionNames(store)("tone", 1, stamps[2]) == "tone version 1, draft 3"
        bench.freeze()
        names = [VersionNames(store)("tone", 1, one) for one in stamps]
    assert names == [f"tone version 1{end}" for end in (", superseded draft 1", ", superseded draft 2", "")]


def test_a_changed_copy_with_a_built_in_name_is_told_from_the_original(run):
    original = load_rubric("calibration@1")
    mine = original.model_copy(update={"criteria": original.criteria[:1], "frozen_hash": None}).freeze()
    with Store(run) as store:
        names = [VersionNames(store, mine)("calibration", 1, one.hash) for one in (original, mine)]
    assert names == ["calibration version 1, built in", "calibration version 1"]


@pytest.fixture
def released(tmp_path):
    """Made by 0.1.0, with a criterion named "overall"."""
    folder = shutil.copytree(SAMPLES / "workbench_v1", tmp_path / "old")
    return folder, Workbench(folder, folder / "rubric.yaml")


def test_what_the_release_stored_opens_whole(released):
    folder, bench = released
    found = {
        "grades": bench.grades(superseded=True),
        "suggestions": bench.suggestions(),
        "rubric": bench.rubric(),
    }
    assert found == json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    assert [row["criterion"] for row in bench.check()["tuning"]] == ["polite", "overall", None]
    polite, overall = (one.written() for one in load_rubric(folder / "rubric.yaml").criteria)
    bench.edit("Shorter.", [polite | {"id": "kind"}, overall])
    assert [name for name, _ in criteria_graded(bench)].count("kind") == 9


def test_a_dismissed_suggestion_is_not_offered_again(released, cli):
    folder, bench = released
    *others, last = bench.suggestions()
    assert cli("rubric", "dismiss", folder, last["id"])[0] == 0
    again = json.dumps({"criteria": [{"id": "warm", "description": "Does it sound warm?"}]})
    assert bench.propose(lambda messages: again)["suggestions"] == []
    assert (bench.suggestions(), [one["id"] for one in bench.suggestions(dismissed=True)]) == (
        others,
        [last["id"]],
    )
    sample = json.loads((SAMPLES / "dismissal_v1.json").read_text(encoding="utf-8"))
    with Store(folder) as store:
        assert store.get("dismissal", last["id"]) == sample | {"suggestion": last["id"]}
        store.put("dismissal", "new", {"format_version": 2})
    with pytest.raises(InputError, match="Upgrade knowsim"):
        bench.suggestions()
