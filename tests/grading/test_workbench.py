import io
import json
import re
from pathlib import Path

import pytest

from knowsim._grading.grades import is_held_out
from knowsim._grading.workbench import Workbench
from knowsim._records import Episode, Score, Store, Verdict
from knowsim._util.errors import InputError

HELD_OUT = {f"e{n:02}" for n in range(60) if is_held_out(Episode(id=f"e{n:02}"))}
TUNING = sorted({f"e{n:02}" for n in range(60)} - HELD_OUT)
SAMPLES = Path(__file__).parent.parent / "samples"


class Writer:
    """Proposes and rewords criteria, and remembers what it was shown."""

    def __init__(self):
        self.prompts = []

    def __call__(self, messages):
        self.prompts.append(prompt := "\n".join(one["content"] for one in messages))
        if "Propose up to" in prompt:
            offers = [("Tone: kind!", "Does it avoid sarcasm?"), ("again", "Is the reply free of insults?")]
            return json.dumps({"criteria": [{"id": name, "description": text} for name, text in offers]})
        return json.dumps({"why": "Sneers are rude.", "description": "Is it free of insults and sarcasm?"})

    def episodes_seen(self):
        return {f"e{int(n):02}" for n in re.findall(r"(?:number |note-)(\d+)", " ".join(self.prompts))}


def test_the_whole_loop(graded, literal_judge):
    graded.freeze("First try.")
    before = graded.check()["held_out"][0]
    insults, sneers = (sum(int(name[1:]) % 3 == kind for name in HELD_OUT) for kind in (1, 2))
    assert (before["bad_failed"], before["bad"], before["good_failed"]) == (insults, insults + sneers, 0)

    for one in graded.disagreements():
        graded.grade(one["episode"], 0, criterion="polite", note=one["note"])
    (suggestion,) = graded.suggest(Writer())["suggestions"]
    assert graded.rubric()["version"] == 1
    assert graded.accept(suggestion["id"], "Sarcasm is rude.")["version"] == 2
    with pytest.raises(InputError, match="no scores under tone version 2"):
        graded.check()

    judged = graded.judge(literal_judge, progress=False)
    assert judged["moved"] == graded.moved()
    polite, clear = judged["moved"]["criteria"]
    assert (polite["now_fail"], polite["now_pass"], clear["change"]["mean"]) == (20, 0, 0)
    graded.freeze()
    assert graded.check()["held_out"][0]["alignment"] == 1
    assert [one["reasons"] for one in graded.history()] == [["First try."], ["Sarcasm is rude."]]
    assert graded.diff()["changes"] == suggestion["changes"]
    assert graded.suggestions() == []
    with pytest.raises(InputError, match="no longer applies"):
        graded.accept(suggestion["id"], "Again.")
    json.dumps([judged, graded.check(), graded.history(), graded.grades(), suggestion], allow_nan=False)


def test_held_out_episodes_never_reach_the_rubric(graded):
    for n in range(2, 60, 6):
        graded.grade(f"e{n:02}", "bad", criterion="polite", note=f"note-{n:02}")
    writer = Writer()
    found = graded.suggest(writer)["suggestions"] + graded.propose(writer)["suggestions"]
    assert [one["criterion"] for one in found] == ["polite", "tone_kind", "tone_kind"]
    seen = writer.episodes_seen() | {one["episode"] for one in graded.disagreements()}
    assert len(seen) > 12 and not seen & HELD_OUT
    with pytest.raises(InputError, match="held out"):
        graded.mark(min(HELD_OUT), "polite", "negative", "number", "counts")


def test_propose_starts_a_file_and_is_not_paid_for_twice(run, tmp_path):
    writer = Writer()
    for name in ("a.yaml", "b.yaml"):
        found = Workbench(run, tmp_path / name).propose(writer)
        assert found["created"] and [one["id"] for one in found["rubric"]["criteria"]] == [
            "tone_kind",
            "again",
        ]
    assert len(writer.prompts) == 1


def test_a_failed_suggestion_is_reported(graded):
    found = graded.suggest(lambda messages: "I would rather not.")
    assert found["suggestions"] == [] and found["failed"]["a new criterion"].startswith("unparseable")


def test_next_alternates_and_holds_out_every_third(bench, literal_judge):
    assert {one["why"] for one in bench.next(6)} == {"random", "held out"}
    bench.judge(literal_judge, progress=False)
    queue = bench.next(6)
    assert [one["why"] for one in queue] == ["most suspect", "least suspect", "held out"] * 2
    for one in queue:
        assert one["held_out"] or ("fool" in str(one["messages"])) == (one["why"] == "most suspect")
        assert bench.next() == [one]
        bench.grade(one["episode"], "good")
    assert len(bench.next(100)) == 54


def add_scores(run, bench, scores, judge="scripted"):
    with Store(run) as store:
        for name, values in scores.items():
            given = {key: Score(value=value) for key, value in values.items()}
            store.add_verdict(name, Verdict(judge=judge, rubric_hash=bench.rubric()["hash"], scores=given))


def test_unscored_is_neither_a_pass_nor_a_fail(run, bench):
    first, second = sorted(HELD_OUT)[:2]
    add_scores(run, bench, {first: {"polite": None, "clear": 5}, second: {"polite": 0, "clear": 5}})
    bench.grade(first, "bad"), bench.grade(second, "bad")
    polite, clear, together = bench.check()["held_out"]
    assert [(row["n"], row["unscored"], row["coverage"]) for row in (polite, clear, together)] == [
        (1, 1, 1),
        (2, 0, 0),
        (1, 1, 1),
    ]
    assert polite["alignment"] is None


def test_judges_are_never_mixed(run, bench, rubric_file):
    add_scores(run, bench, {min(HELD_OUT): {"polite": 1}}, "lenient")
    add_scores(run, bench, {min(HELD_OUT): {"polite": 0}}, "strict")
    bench.grade(min(HELD_OUT), "bad")
    with pytest.raises(InputError, match="several judges"):
        bench.check()
    assert Workbench(run, rubric_file, judged_by="str").check()["held_out"][0]["coverage"] == 1


def test_a_better_pass_mark_is_suggested(run, bench):
    add_scores(run, bench, {name: {"polite": 1, "clear": 4 + n % 2} for n, name in enumerate(TUNING)})
    for n, name in enumerate(TUNING):
        bench.grade(name, n % 2)
    change = bench.suggest(Writer())["suggestions"][0]
    assert change["changes"] == [{"criterion": "clear", "field": "pass_mark", "before": 4, "after": 5}]
    assert bench.accept(change["id"], "Stricter.")["criteria"][1]["pass_mark"] == 5


def test_grades_are_superseded_and_never_erased(bench):
    for value in (2, "5", None):
        bench.grade("e01", value, criterion="Clear")
    assert bench.grades() == []
    assert [one["value"] for one in bench.grades(superseded=True)] == [2, 5, None]


def test_grades_on_an_old_scale_are_not_used(run, bench):
    bench.grade(min(HELD_OUT), 5, criterion="clear")
    bench.edit("Finer.", [{"id": "clear", "description": "How clear?", "scale": [1, 10]}])
    add_scores(run, bench, {min(HELD_OUT): {"clear": 9}})
    report = bench.check()
    assert report["held_out"][0]["n"] == 0 and "scale that has since changed" in report["notes"][-1]


def test_grades_from_a_file_in_either_shape(bench, tmp_path):
    (path := tmp_path / "g.csv").write_text(
        "ID;Grade;Clear;Notes\ne01;Bad;2;too rude\ne02;;5;\n", encoding="utf-8"
    )
    assert bench.import_grades(path) == {"saved": 3, "unchanged": 0}
    path.write_text(json.dumps(bench.grades()), encoding="utf-8")
    assert bench.import_grades(path) == {"saved": 0, "unchanged": 3}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("e02,clear,6", "row 3, 'grade': 6 is off the scale of 1 to 5"),
        ("e02,,3", "row 3, 'grade': an overall grade is good or bad"),
        ("e02,claer,3", "row 3.*Did you mean 'clear'"),
        ("e99,,good", "row 3: 'e99' matches no episode"),
        ("e01,overall,bad", "row 3: 'e01' has another grade"),
    ],
)
def test_one_bad_row_saves_nothing(bench, tmp_path, row, message):
    (path := tmp_path / "g.csv").write_text(f"episode,criterion,grade\ne01,,good\n{row}\n", encoding="utf-8")
    with pytest.raises(InputError, match=message):
        bench.import_grades(path)
    assert bench.grades() == []


def test_the_first_grade_format_is_read_and_a_newer_one_refused(run, bench):
    lines = (SAMPLES / "grades_v1.jsonl").read_text(encoding="utf-8").splitlines()
    with Store(run) as store:
        for number, line in enumerate(lines):
            store.put("grade", str(number), json.loads(line))
        assert bench.grades() == list(map(json.loads, lines))
        assert bench.import_grades(SAMPLES / "grades_v1.jsonl") == {"saved": 0, "unchanged": 2}
        store.put("grade", "new", {"format_version": 2})
    with pytest.raises(InputError, match="Upgrade knowsim"):
        bench.grades()


def test_a_marked_fragment_must_occur_and_has_one_kind(bench):
    bench.freeze()
    with pytest.raises(InputError, match="is in no reply"):
        bench.mark(TUNING[0], "polite", "negative", "How do I share", "asks")
    bench.mark(TUNING[0], "polite", "negative", "cut it", "gives an order")
    rubric = bench.mark(TUNING[0], "polite", "excluded", "cut it", "gives an order")
    example = {"function": "gives an order", "snippet": "cut it"}
    assert rubric["version"] == 2
    assert rubric["criteria"][0]["examples"] == {"positive": [], "negative": [], "excluded": [example]}


def test_judging_stops_at_its_limit_and_resumes(bench, literal_judge):
    calls = []

    def counted(messages):
        calls.append(1)
        return literal_judge(messages)

    stopped = bench.judge(counted, max_calls=10, concurrency=1, progress=False)
    assert "limit of 10 calls" in stopped["problem"] and stopped["criteria"][0]["unscored"] == 50
    assert bench.judge(counted, progress=False)["problem"] is None
    assert len(calls) == 60


def test_grading_in_the_terminal(cli, run, rubric_file, bench, monkeypatch):
    first, _, third = (one["episode"] for one in bench.next(3))
    monkeypatch.setattr("sys.stdin", io.StringIO("maybe\nb\nToo curt.\ns\ng\n"))
    status, out, asked = cli("rubric", "grade", run, "--rubric", rubric_file, "--json")
    assert (status, json.loads(out)) == (0, {"saved": 2}) and "good or bad (or 1 or 0)" in asked
    given = [(one["episode"], one["value"], one["note"]) for one in bench.grades()]
    assert given == [(first, "bad", "Too curt."), (third, "good", "")]


@pytest.mark.parametrize(
    ("verb", "shown"),
    [("check", "(all together)"), ("disagreements", "(passes all)"), ("next", "Every episode is graded")],
)
def test_commands_print_words_or_json(cli, run, rubric_file, graded, verb, shown):
    assert shown in cli("rubric", verb, run, "--rubric", rubric_file)[1]
    assert (
        json.loads(cli("rubric", verb, run, "--rubric", rubric_file, "--json")[1]) == getattr(graded, verb)()
    )


def test_a_sheet_goes_out_and_comes_back(cli, run, rubric_file, bench, tmp_path):
    with Store(run) as store:
        store.save(Episode(id="-1+1", messages=[{"role": "assistant", "content": "Hello."}]))
    sheet = tmp_path / "todo.csv"
    command = ("rubric", "next", run, "--rubric", rubric_file, "--count", 99, "--sheet", sheet)
    assert cli(*command)[0] == 0
    sheet.write_text(sheet.read_text(encoding="utf-8").replace("'-1+1,,", "'-1+1,good,"), encoding="utf-8")
    assert "may hold grades" in cli(*command)[2]
    assert cli("rubric", "grade", run, "--rubric", rubric_file, "--file", sheet)[0] == 0
    assert [(one["episode"], one["value"]) for one in bench.grades()] == [("-1+1", "good")]
