"""The guide's commands, as written, against a real service with sessions and streaming."""

import json
import shlex
import shutil
from functools import cache
from pathlib import Path

from chat_service import KEY, ChatService
from fake_server import FakeServer
from forked import Forked
from scripted_builder import ARTICLES, builder
from scripted_roles import any_role
from suites.diagnose.test_diagnose import AGAIN, LOST, analyst
from test_docs import ROOT, blocks

import knowsim

GUIDE = (ROOT / "docs" / "guide.md").read_text("utf-8")
PLANTED = "Explain one idea at a time."
ONE_MORE = """# Exporting reports

An export copies every chart of a report into one archive. Archives are assembled overnight in a queue.
A download link arrives by post once the archive is ready. That link expires after seven days for safety.
Expired archives are shredded, so nobody can recover them. Ask for a fresh export whenever a link has lapsed.
Large reports are divided into several numbered volumes. Every volume opens on its own in any spreadsheet.
"""


@cache
def built():
    return knowsim.load_topics(["topics"])


def tutor(heard, system):
    topics = [topic for topic in built() if topic.question in heard[0]]
    if not topics or PLANTED not in system:
        return "Please see our help pages."
    return "\n".join(f"{unit.concept}: {unit.description}" for unit in topics[0].units[:3])


def every_model(request):
    said = "\n".join(message["content"] for message in request["messages"])
    if request["model"] == "topic":
        return builder(request)
    if request["model"] == "diagnose":
        return analyst(request["messages"])
    return PLANTED if "<fixed_instructions>" in said else any_role(request)


def test_the_guide(command, monkeypatch):
    monkeypatch.setenv("BOT_KEY", KEY)
    shutil.copytree(ARTICLES, "help")
    Path("help/exports.md").write_text(ONE_MORE, "utf-8")
    Path("prompt.md").write_text("You are the help desk.", "utf-8")
    turns = zip(("user", "assistant") * 2, ("Why?", AGAIN, LOST, AGAIN), strict=True)
    chat = {"messages": [{"role": role, "content": words} for role, words in turns]}
    chats = [chat | {"id": f"c{n}", "prompt_version": f"v{n % 2}"} for n in range(4)]
    Path("chats.jsonl").write_text("\n".join(map(json.dumps, chats)), "utf-8")

    with ChatService(tutor) as service, FakeServer(every_model) as models:
        (config,) = blocks(GUIDE, "yaml")
        config = config.replace("http://127.0.0.1:8000/chat", service.http()["url"])
        config = config.replace("openai:NAME", models.spec("user")).replace("turns: 5", "turns: 2")
        Path("team.yaml").write_text(f"{config}analyst: control:exact\n", "utf-8")
        printed = {}
        for line in "".join(blocks(GUIDE, "sh")).splitlines():
            words = shlex.split(line.replace("openai:NAME", models.spec(line.split()[1])))[1:]
            if words[-2:] == ["--out", "runs/before"]:
                kill_part_way(words, service)
            done = command(*words)
            assert done.status == 0, f"{line}\n{done.err}"
            printed[words[0]] = done.out

    assert knowsim.open_run("runs/before").summary()["episodes"]["complete"] == 8
    assert "Does not simplify for a user who is lost" in printed["diagnose"]
    assert f"+{PLANTED}" in printed["improve"]
    assert "| delivery_calibration |" in printed["compare"]
    assert not [
        path for path in Path("runs").rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()
    ]


def kill_part_way(words, service):
    service.hold_after = len(service.requests) + 10
    with Forked("-m", "knowsim", *words, cwd=Path.cwd()) as running:
        is_held = service.holding.wait(60)
        running.kill()
    assert is_held
    service.hold_after = None
