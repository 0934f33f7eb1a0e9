import re

import pytest

import knowsim
from knowsim._grading.grades import is_held_out
from knowsim._judges.rubrics import load_rubric
from knowsim._util.hashing import digest

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect
expect.set_options(timeout=30_000)


@pytest.fixture(params=["report", "viewer"])
def visit(request, page, run, viewer, serve):
    """Opens an episode, or the results."""
    if request.param == "report":
        address = knowsim.write_report(run, run.folder / "page.html").as_uri()
        return lambda episode=None: page.goto(address + (f"#c-{digest(episode.id)}" if episode else ""))
    address = serve(viewer)
    return lambda episode=None: page.goto(address + (f"/conversation?id={episode.id}" if episode else ""))


def test_stepping_through_a_conversation(page, visit, pick):
    episode = pick("control:firehose")
    states = [episode.details["start"], *(step["state"] for step in episode.details["steps"])]
    assert states[0]["levels"] != states[-1]["levels"]
    visit(episode)
    for turn, state in enumerate(states):
        expect(page.locator("[data-when]")).to_contain_text(f"after turn {turn}" if turn else "at the start")
        drawn = page.locator(".unit").evaluate_all("all => all.map(u => [u.dataset.unit, +u.dataset.level])")
        assert dict(drawn) == state["levels"]
        if turn:
            expect(page.locator(".turn[aria-current] > h4")).to_have_text(f"Turn {turn}")
            expect(page.locator(".load:visible")).to_contain_text(
                f"{episode.details['steps'][turn - 1]['load']:.3g}"
            )
        page.keyboard.press("ArrowRight")
    page.get_by_label("Previous turn").click()
    expect(page.locator("[data-when]")).to_contain_text(f"after turn {len(states) - 2}")
    page.locator(".debate [data-go]").first.click()
    expect(page.locator("[data-when]")).to_contain_text("after turn 1")
    expect(page.locator(".debate")).to_contain_text("stern moved from 2 to 4")


def test_a_hostile_transcript_stays_text(page, visit, pick):
    visit(pick("hostile"))
    reply = page.locator(".reply .text").first
    for words in (
        "<script>window.ran = 1</script>",
        "</template>",
        "{{ 7 * 7 }} {% raw %} ${braces}",
        "![picture]",
    ):
        expect(reply).to_contain_text(words)
    assert page.evaluate("window.ran") is None
    assert reply.locator("img, a, script, b").count() == 0
    expect(reply.locator("mfrac")).to_be_visible()
    expect(reply.locator("strong mark")).to_have_text("steeper light")
    gaps = """p => { const text = document.createRange(); text.selectNodeContents(p);
        const [inner, outer] = [text, p].map(one => one.getBoundingClientRect());
        return [inner.left - outer.left, outer.right - inner.right]; }"""
    left, right = reply.get_by_text("שלום עולם").evaluate(gaps)
    assert right < 1 < left
    assert reply.get_by_text("It is").evaluate(gaps)[0] < 1
    expect(page.locator(".probe")).to_contain_text("3 too high")


def test_the_results_have_charts_and_lead_to_the_worst_conversation(page, visit):
    visit()
    expect(page.locator("canvas")).to_have_count(4)
    lines = page.evaluate(
        "Object.values(Chart.instances)[0].data.datasets.filter(d => d.label).map(d => d.pointStyle)"
    )
    assert len(lines) == len(set(lines)) == 3
    page.locator("#worst a").first.click()
    expect(page.locator(".learner")).to_be_visible()
    page.go_back()
    expect(page.locator("#worst")).to_be_visible()


def test_the_report_can_be_searched_offline(page, run):
    page.goto(knowsim.write_report(run, run.folder / "page.html").as_uri())
    page.get_by_label("Search").fill("שלום")
    page.locator("select[name='by.level']").select_option("novice")
    expect(page.locator(".episodes tbody tr:visible")).to_have_count(3)


def test_the_page_follows_a_run(page, viewer, serve, store, pick):
    page.goto(serve(viewer))
    expect(page.locator("[data-count]")).to_have_text("18")
    page.get_by_text("By persona").click()
    store.save(pick("hostile").model_copy(update={"id": "later", "assistant": "newcomer"}))
    expect(page.locator("[data-count]")).to_have_text("19")
    expect(page.locator("#by-1").get_by_text("newcomer")).to_be_visible()


def test_grade_revise_and_freeze(page, viewer, serve, run):
    episode = next(one for one in run.episodes() if one.assistant == "hostile" and not is_held_out(one))
    address = serve(viewer)
    page.goto(f"{address}/rubric")
    page.get_by_role("button", name="Freeze version 1").click()
    expect(page.locator("#stamp")).to_contain_text("frozen")

    page.goto(f"{address}/grade?id={episode.id}")
    page.keyboard.type("gbtgarbled, and no help\nj2")
    expect(page.locator("[aria-pressed=true]")).to_have_text(["bad", "2"])
    given = {(one["criterion"], one["value"], one["note"]) for one in viewer.bench().grades()}
    assert given == {(None, "bad", "garbled, and no help"), ("clear", 2, "")}
    page.reload()
    expect(page.locator("[aria-pressed=true]")).to_have_text(["bad", "2"])
    page.keyboard.press("n")
    expect(page.locator("#progress")).to_have_text("1 of 18 graded")
    expect(page).not_to_have_url(re.compile(f"id={episode.id}"))

    page.get_by_role("link", name="Alignment").click()
    expect(page.locator("#disagreements")).to_contain_text("missed")
    page.get_by_role("link", name="grade again").click()
    page.locator(".reply strong").first.select_text()
    page.keyboard.type("mhides the cause")
    page.get_by_role("button", name="negative").click()
    expect(page.locator("#marking output")).to_contain_text("version 2")

    page.get_by_role("link", name="Rubric").click()
    form = page.locator("#criterion-clear")
    form.locator("summary").click()
    form.get_by_label("Question for the judge").fill("Is it short and clear?")
    form.get_by_label("Why this change?").fill("It passed a garbled reply.")
    form.get_by_role("button", name="Save").click()
    expect(page.locator("#diff del")).to_have_text("Is it clear?")
    expect(page.locator("#diff ins")).to_have_text(
        ["Is it short and clear?", "hides the cause: “steeper light”"]
    )

    page.get_by_role("link", name="Alignment", exact=True).click()
    expect(page.locator("main")).to_contain_text("This version has no scores yet")
    page.get_by_role("button", name="Score the run").click()
    expect(page.locator("#disagreements")).to_contain_text("never disagree")

    page.get_by_role("link", name="Rubric").click()
    page.get_by_role("button", name="Freeze version 2").click()
    expect(page.locator("#stamp")).to_contain_text("frozen")
    rubric = load_rubric(viewer.rubric_file)
    assert (rubric.version, rubric.frozen, rubric.reasons[-1]) == (2, True, "It passed a garbled reply.")
    assert rubric.at(1).criteria[0].description == "Is it clear?"


def test_a_grade_that_was_not_saved_does_not_look_saved(page, viewer, serve, pick):
    page.goto(f"{serve(viewer)}/grade?id={pick('hostile').id}")
    viewer.rubric_file.write_text("criteria: [", encoding="utf-8")
    page.keyboard.press("g")
    expect(page.locator("#problem")).to_contain_text("Not saved")
    expect(page.locator("[aria-pressed=true]")).to_have_count(0)
