import json
from pathlib import Path

import pytest
from fake_server import FakeServer
from scripted_roles import any_role


@pytest.fixture
def server():
    with FakeServer(lambda request: "Fine." if request["model"] == "mute" else any_role(request)) as found:
        yield found


@pytest.fixture
def chats(command):
    rows = [{"id": f"c{n}", "prompt": f"Why {n}?", "response": "It tilts. So it warms."} for n in range(4)]
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    return "chats.jsonl"


def test_judging_that_scores_nothing_fails_and_says_why_once(command, server, chats):
    result = command("judge", chats, "--judge", server.spec("mute"), "--json")
    assert result.status == 1
    assert sum("unparseable" in one for one in result.json()["warnings"]) == 1


def test_any_suite_says_why_a_score_is_missing(command, server):
    roles = ("--assistant", server.spec("a"), "--user", server.spec("u"), "--judge", server.spec("mute"))
    summary = command("iqa", *roles, "--limit", "2", "--turns", "1", "--json").json()
    assert summary["metrics"]["helpfulness"] is None
    assert any(one.startswith("2 episodes lack a score, because: unparseable") for one in summary["warnings"])


def test_an_audit_can_be_estimated(command, server, chats):
    audit = ("audit", chats, "--judge", server.spec(), "--out", "audit")
    estimate = command(*audit, "--dry-run", "--json").json()
    assert "Nothing was run" in command(*audit, "--dry-run").out
    assert not server.requests and not Path("audit").exists()
    assert estimate["calls"] == command(*audit, "--json").json()["calls"] > 0


def test_an_audit_that_scores_nothing_fails(command, server, chats):
    result = command("audit", chats, "--judge", server.spec("mute"), "--json")
    assert (result.status, result.json()["biased"]) == (1, None)
    assert "no score at all" in result.err


def test_the_report_of_an_audit_shows_its_findings(command, server, chats):
    assert command("audit", chats, "--judge", server.spec(), "--out", "audit").status == 0
    command("report", "audit", "--html", "audit.html")
    assert "too few scores" in Path("audit.html").read_text(encoding="utf-8")


def test_a_sample_too_small_to_correlate_ratings_says_so(command, server, shared_data):
    roles = ("--assistant", server.spec("a"), "--halie-model", "Jumbo", "--user", server.spec("u"))
    summary = command("iqa", shared_data / "halie", *roles, "--limit", "2", "--turns", "1", "--json").json()
    assert any("were not correlated" in one for one in summary["warnings"])
