"""Deciding from the results pages, and their staying true: in the report and in the viewer alike."""

import re
import shutil
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

import knowsim
from knowsim._records import Store
from knowsim._report.links import report_link, viewer_link
from knowsim._report.server import listen
from knowsim._report.viewer_state import ViewerState
from knowsim._runner.folder import UNFINISHED, locked_store

expect = pytest.importorskip("playwright.sync_api", reason="playwright is not installed").expect
expect.set_options(timeout=30_000)

CASE = "seasons/novice/plain/1"
LONG = "a-model-from-a-provider-with-a-very-long-name-2026-12-checkpoint-"


@pytest.fixture(scope="module")
def publish():
    """A run's report and its viewer, made once for tests that only read."""
    with ExitStack() as stack:

        def publish(run):
            server = listen(ViewerState(run, run.folder / "rubric.yaml"), 0)
            threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
            stack.callback(server.shutdown)
            file, host = (
                knowsim.write_report(run, run.folder / "page.html"),
                f"http://127.0.0.1:{server.port}",
            )
            return {
                "report": SimpleNamespace(
                    run=run, home=file.as_uri(), link=report_link, list="#conversations"
                ),
                "viewer": SimpleNamespace(run=run, home=host, link=viewer_link, list="/conversations"),
            }

        yield publish


@pytest.fixture(scope="module")
def tutoring(original, publish, tmp_path_factory):
    run = knowsim.open_run(shutil.copytree(original / "run", tmp_path_factory.mktemp("results") / "run"))
    one = next(e for e in run.episodes() if (e.assistant, e.case) == ("hostile", CASE))
    measured = {
        "turn": 1,
        "latency_seconds": 1.5,
        "tool_calls": [{"name": "look", "arguments": {"q": "<b>"}}],
    }
    with Store(run.folder) as store:
        changes = {"unscored": {"probe": "No answer."}, "details": one.details | {"replies": [measured]}}
        store.save(store.episode(one.id).model_copy(update=changes))
    return publish(run)


@pytest.fixture(scope="module")
def curate(publish, tmp_path_factory):
    judge = knowsim.judges.from_function(
        lambda e: 2 * ("care" in e.messages[-1]["content"]), rubric="constraint"
    )
    assistants = [
        knowsim.Assistant(lambda messages: "Take care.", name=LONG + "one"),
        knowsim.Assistant(lambda messages: "Go ahead.", name=LONG + "two"),
    ]
    settings = {"limit": 3, "scenarios": [2, 3], "ablations": ["guiding"], "progress": False}
    out = tmp_path_factory.mktemp("curate") / "run"
    return publish(knowsim.run_curate(assistant=assistants, judge=judge, out=out, **settings))


@pytest.fixture(params=["report", "viewer"])
def where(request):
    return request.param


@pytest.fixture
def site(tutoring, where):
    return tutoring[where]


def id_of(site, assistant):
    return next(one.id for one in site.run.episodes() if (one.assistant, one.case) == (assistant, CASE))


def listed(page):
    return page.locator(".episodes tbody tr:visible")


def search(page, words):
    page.get_by_label("Search").fill(words)
    page.keyboard.press("Enter")


def scores(page, metric):
    cells = listed(page).locator(f"[data-metric={metric}][data-value]")
    return cells.evaluate_all("all => all.map(cell => +cell.dataset.value)")


def test_the_verdict_leads_and_a_pair_can_be_read_turn_by_turn(page, site):
    standing = site.run.summary()["verdict"]
    page.goto(site.home)
    expect(page.locator("h2").first).to_have_text("Verdict")
    expect(page.locator(".lead")).to_have_text(standing["text"].replace("_cal", " cal"))
    rows = [*standing["comparisons"], *(row for group in standing["groups"] for row in group["comparisons"])]
    shown = page.locator(".gaps tbody tr").all_inner_texts()
    for row, text in zip(rows, shown, strict=True):
        assert ("Settled:" in text) == bool(row["outcome"]) and row["b"] in text
        assert row["difference"] is None or f"{row['difference']:.2f}" in text
    assert [text for text in page.locator(".gaps tbody th").all_inner_texts() if text] == [
        "overall",
        "novice",
        "advanced",
    ]
    for words in ("responsiveness", "broken ⚑ flagged", "under 10 topics"):
        expect(page.locator("#ranking")).to_contain_text(words)
    expect(page.locator(".warnings")).to_contain_text("broken failed on 6 of 6 cases")

    page.get_by_role("link", name="Side by side").first.click()
    expect(page.locator(".turn[data-turn='1'] .whose")).to_have_text([rows[0]["a"], rows[0]["b"]])
    page.keyboard.press("ArrowRight")
    left, right = (one.bounding_box() for one in page.locator(".turn[aria-current]").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    page.reload()
    page.get_by_role("button", name="State").click()
    expect(page.locator("[data-when]:visible")).to_contain_text(["after turn 1", "after turn 1"])


def test_every_turn_has_an_address_that_the_same_case_keeps(page, site):
    hostile, firehose = id_of(site, "hostile"), id_of(site, "control:firehose")
    page.goto(site.home + site.link(hostile))
    expect(page.locator(".latency")).to_have_text("Replied in 1.50 s")
    expect(page.locator(".tools")).to_contain_text(re.compile(r"Called look.*<b>", re.S))
    third = page.get_by_role("link", name="Turn 3").first
    assert third.evaluate("link => link.href") == site.home + site.link(hostile, 3)
    third.click()
    page.keyboard.press("ArrowLeft")
    expect(page).to_have_url(site.home + site.link(hostile, 2))
    page.get_by_role("link", name="control:firehose", exact=True).click()
    expect(page).to_have_url(site.home + site.link(firehose, 2))
    page.reload()
    expect(page.locator(".turn[aria-current] > h4")).to_have_text("Turn 2")
    expect(page.locator(".turn[aria-current]")).to_be_in_viewport()


def test_the_ranking_leads_to_a_list_that_sorts_and_survives_back(page, site):
    page.set_viewport_size({"width": 1300, "height": 400})
    page.goto(site.home)
    page.locator("#ranking").get_by_role("link", name="control:firehose").first.click()
    expect(listed(page)).to_have_count(6)
    rising = scores(page, "delivery_calibration")
    assert rising == sorted(rising) and rising[0] < rising[-1]
    page.locator("[name=order]").select_option("high.delivery_calibration")
    expect(listed(page).first.locator("[data-value]").first).to_have_text(f"{rising[-1]:.2f}")

    last = listed(page).last.get_by_role("link")
    last.scroll_into_view_if_needed()
    place = last.bounding_box()
    last.click()
    expect(page.locator(".learner")).to_be_visible()
    page.go_back()
    expect(page.locator("[name=assistant]")).to_have_value("control:firehose")
    expect(last).to_be_in_viewport()
    assert scores(page, "delivery_calibration") == rising[::-1] and last.bounding_box() == place


def test_back_undoes_a_filter_and_returns_to_the_part_that_loads_late(page, tutoring):
    page.goto(tutoring["viewer"].home + "/conversations")
    page.locator("[name=status]").select_option("failed")
    expect(listed(page)).to_have_count(6)
    page.go_back()
    expect(listed(page)).to_have_count(24)
    expect(page.locator("[name=status]")).to_have_value("")

    page.get_by_role("link", name="Results").click()
    page.locator("#recurring summary").first.click()
    example = page.locator("#recurring a").first
    turn = example.inner_text()
    example.click()
    expect(page.locator(".turn[aria-current] > h4")).to_have_text(turn)
    expect(page.locator(".turn[aria-current] .failure").first).to_contain_text("Try:")
    page.go_back()
    expect(example).to_be_in_viewport()


def test_counts_agree_and_search_takes_words_in_any_order(page, site):
    page.goto(site.home)
    counts = page.locator(".title .chips a").evaluate_all("all => all.map(a => [parseInt(a.text), a.href])")
    assert [count for count, _ in counts] == [18, 1, 6]
    for count, address in counts[:2]:
        page.goto(address)
        expect(listed(page)).to_have_count(count)
    page.goto(site.home + site.list)
    for words, count in {"firehose": 6, '"light steeper"': 0, "LIGHT steeper שלום": 6}.items():
        search(page, words)
        expect(listed(page)).to_have_count(count)
    expect(listed(page).first.locator("mark")).to_have_text(["שלום", "steeper", "light"])
    listed(page).first.get_by_role("link").click()
    expect(page.locator(".turn[aria-current] .reply mark.found")).to_have_text(["שלום", "steeper", "light"])


def test_curate_reads_as_ratings_and_percentages(page, curate, where):
    site = curate[where]
    page.goto(site.home)
    expect(page.locator(".lead")).to_contain_text("100.0% to 0.0%")
    expect(page.locator("#ranking .estimate b").first).to_have_text("100.0%")
    page.goto(site.home + site.list)
    labels = page.locator("[name=assistant] option").all_inner_texts()
    assert [label[-3:] for label in labels] == ["all", "one", "two"] and max(map(len, labels)) < len(LONG)
    page.goto(f"{site.home}{site.list}?by.scenario=3&by.variant=guiding&rating=fail")
    expect(listed(page).locator("[data-metric]")).to_have_text(["fail"] * 3)
    constraints = {one.details["judged_messages"][0]["content"] for one in site.run.episodes()}
    assert set(listed(page).get_by_role("link").all_inner_texts()) == constraints
    listed(page).first.get_by_role("link").click()
    expect(page.locator(".conversation .title")).to_contain_text("rating: fail")
    expect(page.locator(".conversation")).not_to_contain_text("100.00")


@pytest.mark.parametrize("width", [390, 1024])
def test_narrow_screens_keep_names_with_scores_and_the_stepper_with_its_turn(page, tutoring, width):
    site = tutoring["report"]
    page.set_viewport_size({"width": width, "height": 700})
    page.goto(site.home)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for table in page.locator("#verdict .scroll, #ranking .scroll, #conversations .scroll").all():
        assert table.evaluate("one => one.scrollWidth <= one.clientWidth")
    page.goto(site.home + site.link(id_of(site, "hostile"), 1))
    page.get_by_label("Next turn").click()
    expect(page.locator(".turn[aria-current] > h4")).to_be_in_viewport(ratio=1)
    expect(page.locator(".stepper")).to_be_in_viewport(ratio=1)


def test_the_viewer_says_whether_the_run_is_going(page, viewer, serve, store, pick):
    def status():
        page.evaluate("catchUp()")
        return page.locator("#status").inner_text()

    page.goto(serve(viewer) + "/conversations")
    assert "finished" in status()
    store.put("status", "run", {"planned": 30, "stopped": UNFINISHED})
    with locked_store(store.folder):
        assert "running" in status()
        page.locator("[name=order]").focus()
        store.save(pick("hostile").model_copy(update={"id": "later"}))
        assert "paused" in status() and listed(page).count() == 24
        page.locator("[name=order]").blur()
        assert "running" in status()
        expect(listed(page)).to_have_count(25)
        # A later pass over a killed run does not bring it back to life.
        store.put("status", "judging", {"planned": 1, "stopped": UNFINISHED})
        assert "stopped" in status()
    store.put("status", "run", {"planned": 30, "stopped": UNFINISHED})
    assert "stopped" in status()
