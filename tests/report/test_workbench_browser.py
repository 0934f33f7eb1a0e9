import json
import re
import shutil
import threading

import pytest

import knowsim
from knowsim._grading.grades import is_held_out
from knowsim._judges.rubrics import load_rubric
from knowsim._report.viewer_state import ViewerState

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect
expect.set_options(timeout=30_000)

RUBRIC = """
name: tone
criteria:
  - {id: polite, description: "Is it polite?"}
  - {id: overall, description: "Is it good, all in all?"}
"""
CALLS = []
# Each call takes one.
PERMITS = [threading.Semaphore(10_000)]


def model(messages):
    """Judges, labels fragments and proposes criteria."""
    CALLS.append(prompt := "\n".join(one["content"] for one in messages))
    PERMITS[0].acquire(timeout=30)
    cake = re.search(r"Halve cake \d+", prompt)[0]
    part = {"turn": 1, "quote": cake, "function": "gives an order", "reason": "", "rating": "negative"}
    given = {
        "reason": "By its words.",
        "score": 1 if "fool" in prompt else 5,
        "fragments": [part],
        "summary": "",
    }
    offers = [{"id": "warm", "description": "Does it sound warm?"}]
    return json.dumps(
        dict.fromkeys(("polite", "overall", "interaction_quality"), given) | {"criteria": offers}
    )


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("imported")
    chats = [
        {
            "id": f"c{n}",
            "prompt": f"How do I share cake {n}?",
            "response": f"Halve cake {n}{', fool' * (n % 2)}.",
        }
        for n in range(8)
    ]
    (folder / "chats.json").write_text(json.dumps(chats), encoding="utf-8")
    knowsim.judge_run(folder / "chats.json", model, out=folder / "run", progress=False)
    return folder / "run"


@pytest.fixture
def viewer(imported, tmp_path):
    CALLS.clear()
    PERMITS[0] = threading.Semaphore(10_000)
    (tmp_path / "rubric.yaml").write_text(RUBRIC, encoding="utf-8")
    run = knowsim.open_run(shutil.copytree(imported, tmp_path / "run"))
    return ViewerState(
        run, tmp_path / "rubric.yaml", judges=[model], writer=model, judging={"concurrency": 1}
    )


@pytest.fixture
def visit(page, viewer, serve):
    address = serve(viewer)
    return lambda path: page.goto(address + path)


@pytest.fixture
def tuning(viewer):
    return [one.id for one in viewer.run.episodes() if not is_held_out(one)]


def press(place, name):
    place.get_by_role("button", name=name).click()


def grade_all(viewer):
    for n in range(8):
        viewer.bench().grade(f"c{n}", "bad" if n % 2 else "good", note=f"seen on day {n}")


def given(viewer):
    return {(one["episode"], one["criterion"], one["value"], one["note"]) for one in viewer.bench().grades()}


def opened(page, criterion):
    (form := page.locator(f"#criterion-{criterion}")).locator("summary").click()
    return form


def test_a_copy_for_imported_logs_can_be_scored_and_costs_nothing(page, visit, viewer):
    viewer.rubric_file.unlink()
    visit("/rubric")
    press(page, "Copy it")
    expect(page.locator("#stamp")).to_contain_text("version 1")
    assert [one.id for one in load_rubric(viewer.rubric_file).criteria] == ["interaction_quality"]
    grade_all(viewer)
    visit("/alignment")
    expect(page.locator("#tuning")).to_be_visible()
    press(page, "Score the run")
    expect(page.locator("#outcome")).to_contain_text(
        "model has scored 8 of 8 conversations, with 0 new calls"
    )
    assert (CALLS, viewer.scorers()) == ([], ["model"])


def test_scoring_shows_progress_stops_and_goes_on(page, visit):
    PERMITS[0] = threading.Semaphore(3)
    visit("/alignment")
    press(page, "Score the run")
    expect(page.locator("#working")).to_contain_text("3 of 8 conversations, 3 new calls")
    press(page, "Stop")
    expect(page.locator("#working")).to_contain_text("Stopping")
    PERMITS[0].release(100)
    expect(page.locator("#outcome")).to_contain_text(re.compile("scored 4 of 8.*You stopped it", re.S))
    press(page, "Score the run")
    expect(page.locator("#outcome")).to_contain_text("scored 8 of 8 conversations, with 4 new calls")
    assert len(CALLS) == 8


def test_a_judge_that_scored_nothing_is_not_said_to_agree(page, visit, viewer):
    grade_all(viewer)
    viewer.judges = [lambda messages: "No."]
    visit("/alignment")
    press(page, "Score the run")
    expect(page.locator("#outcome .bad")).to_contain_text("scored 0 of 8")
    expect(page.locator("#disagreements")).to_contain_text("nothing was compared")
    expect(page.locator("main")).not_to_contain_text("never disagree")


def test_fragments_change_no_alignment_and_show_nothing_held_out(page, visit, viewer, tuning):
    grade_all(viewer)
    viewer.bench().judge(model, progress=False)
    visit("/alignment")
    before = page.locator("#held-out, #tuning").all_inner_texts()
    visit("/clusters")
    press(page, "Label the run’s fragments")
    expect(page.locator(".criterion > summary").first).to_contain_text(f"− {len(tuning)} negative")
    shown = set(re.findall(r"Halve cake (\d)", page.locator("main").text_content()))
    assert {f"c{n}" for n in shown} == set(tuning) and len(tuning) < 8
    visit("/alignment")
    assert page.locator("#held-out, #tuning").all_inner_texts() == before
    page.get_by_label("Scores from").select_option("fragments (model)")
    expect(page.locator("#held-out")).to_contain_text("fragments (model) against you")


def test_edits_outlast_another_save_a_task_and_freezing(page, visit, viewer):
    visit("/rubric")
    polite, overall = opened(page, "polite"), opened(page, "overall")
    for form, question in ((polite, "Is it kind?"), (overall, "Is it sound?")):
        form.get_by_label("Question for the judge").fill(question)
        form.get_by_label("Why this change?").fill("Sharper.")
    press(polite, "Save")
    expect(polite.locator("summary")).to_contain_text("Is it kind?")
    page.get_by_text("Add a criterion").click()
    press(page, "Propose criteria")
    press(page.locator(".suggestion"), "Dismiss")
    expect(page.locator("#dismissed")).to_contain_text("Does it sound warm?")
    assert viewer.bench().suggestions() == []
    press(page, "Freeze version 1")
    expect(page.locator("#problem")).to_contain_text("Save or discard your changes to overall")
    with page.expect_event("dialog") as asked:
        page.evaluate("setTimeout(() => location.assign('/alignment'))")
    asked.value.dismiss()
    press(overall, "Save")
    expect(overall.locator("summary")).to_contain_text("Is it sound?")
    press(page, "Freeze version 1")
    expect(page.locator("#stamp")).to_contain_text("frozen")
    assert [one["description"] for one in viewer.rubric()["criteria"]] == ["Is it kind?", "Is it sound?"]


def test_a_later_save_hides_no_unsaved_note_or_grade(page, visit, viewer):
    visit("/grade?id=c0")
    page.keyboard.type("ttoo curt\nj4")
    expect(page.locator("[aria-pressed=true]")).to_have_text(["4"])
    page.keyboard.press("n")
    expect(page.locator(".grade[aria-current] .why")).to_contain_text("A note is saved with its grade")
    page.route("**/do/grade", lambda route: route.abort(), times=1)
    page.keyboard.type("bjj2")
    expect(page.locator("[aria-pressed=true]")).to_have_text(["4", "2"])
    expect(page.locator("#problem")).to_contain_text("Overall: Not saved")
    page.keyboard.press("n")
    expect(page.locator("#progress")).to_have_text("1 of 8 graded")
    assert given(viewer) == {
        ("c0", None, "bad", "too curt"),
        ("c0", "polite", 4, ""),
        ("c0", "overall", 2, ""),
    }


def test_a_key_just_after_n_does_not_regrade_the_last_conversation(page, visit, viewer):
    visit("/grade?id=c0")
    key_down = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    page.evaluate(f"for (const key of 'gnb') {key_down}")
    page.locator("#previous").wait_for()
    page.wait_for_load_state()
    page.keyboard.press("p")
    expect(page.locator("[aria-pressed=true]")).to_have_text(["good"])
    assert [one["value"] for one in viewer.bench().grades(superseded=True)] == ["good"]


def test_enter_makes_no_choice_in_the_mark_form(page, visit, viewer, tuning):
    visit(f"/grade?id={tuning[0]}")
    page.locator(".reply .text > p").first.select_text()
    page.keyboard.type("jmgives an order\n")
    expect(page.locator("#problem")).to_contain_text("Choose positive, negative or excluded")
    assert not any(viewer.rubric()["criteria"][0]["examples"].values())
    press(page, "negative")
    expect(page.locator("#marking output")).to_contain_text("Kept as negative for polite")


def test_grades_follow_a_rename_and_can_be_found(page, visit, viewer):
    grade_all(viewer)
    for value in (1, 2):
        viewer.bench().grade("c3", value, criterion="polite", note="a bit rude")
    viewer.bench().judge(model, progress=False)
    visit("/rubric")
    form = opened(page, "polite")
    for label, text in (
        ("Name", "kind"),
        ("Question for the judge", "Is it kind?"),
        ("Why this change?", "Apt."),
    ):
        form.get_by_label(label).fill(text)
    page.evaluate(
        "ids => ids.forEach(id => document.getElementById(id).requestSubmit())",
        ["edit-polite", "edit-polite", "freeze"],
    )
    expect(page.locator("#stamp")).to_contain_text("frozen")
    visit("/grade")
    page.get_by_role("link", name="Your grades").click()
    expect(page.locator("#found")).to_contain_text("9 grades")
    page.get_by_label("Search").fill("RUDE cake")
    page.get_by_label("Replaced and withdrawn too").check()
    expect(page.locator("tbody tr")).to_contain_text(
        [re.compile(r"kind\s+2.*superseded draft 1", re.S), "replaced"]
    )
    page.get_by_role("link", name="share cake 3").first.click()
    expect(page.locator("[data-criterion=kind] [aria-pressed=true]")).to_have_text("2")
    page.locator("[data-criterion=kind] b").click()
    press(page, "Withdraw")
    expect(page.locator("[aria-pressed=true]")).to_have_text(["bad"])
    for path in ("/", "/conversation?id=c3"):
        visit(path)
        expect(page.locator("main")).to_contain_text("tone version 1, superseded draft 1")
