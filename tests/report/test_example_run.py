import pytest

import knowsim
from knowsim._report import server


def test_the_example_is_marked_and_replays_and_each_copy_is_its_own():
    run = knowsim.example_run()
    summary = run.summary()
    assert "model-written" in summary["warnings"][0]
    assert (summary["episodes"]["complete"], len(summary["assistants"])) == (32, 4)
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
