from pathlib import Path

import pytest

import knowsim
from knowsim._report import server


def test_the_example_is_marked_and_replays_and_each_copy_is_its_own():
    run = knowsim.example_run()
    summary = run.summary()
    assert "model-written" in summary["warnings"][0]
    assert (summary["episodes"]["complete"], len(summary["assistants"])) == (48, 4)
    stored = {one.id: one.metrics["delivery_calibration"] for one in run.episodes()}
    assert {
        row["id"]: row["metrics"]["delivery_calibration"] for row in knowsim.replay(run)
    } == pytest.approx(stored)
    assert knowsim.example_run().folder != run.folder


def test_view_opens_it(command, monkeypatch):
    pages = []
    monkeypatch.setattr(
        server.BaseWSGIServer,
        "serve_forever",
        lambda self: pages.append(self.app.test_client().get("/").text),
    )
    assert command("view", "--example", "--port", 0).status == 0
    assert "model-written" in pages[0]
    assert (command("view").status, command("view", "run", "--example").status) == (2, 2)


def test_the_readmes_table_is_the_examples():
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8").replace("**", "")
    summary = knowsim.example_run().summary()
    novices = {one["assistant"]: one["metrics"] for one in summary["groups"] if one["value"] == "novice"}
    for one in summary["assistants"]:
        names = ("delivery_calibration", "responsiveness", "knowledge_gain", "cognitive_overload")
        first, *rest = (one["metrics"][name] for name in names)
        means = (first, novices[one["assistant"]]["delivery_calibration"], *rest)
        assert f"| {one['assistant']} | " + " | ".join(f"{mean['mean']:.2f}" for mean in means) in readme


def test_correcting_a_belief_that_the_learner_does_not_hold_is_not_shown_as_a_success():
    for episode in knowsim.example_run().episodes():
        steps, page = episode.details["steps"], episode._repr_html_()
        refuted = sum(list(step["labels"]["beliefs"].values()).count("refuted") for step in steps)
        wasted = episode.metrics["wasted_refutations"]
        assert page.count(">needless correction<") == wasted
        assert page.count(">misconception refuted<") == refuted - wasted
