import json
from io import StringIO

from chat_service import KEY, ChatService


def test_the_person_sees_the_new_replies_of_a_restarted_assistant(command, monkeypatch, tmp_path):
    monkeypatch.setenv("BOT_KEY", KEY)
    monkeypatch.setattr("knowsim._models.attempts.FIRST_WAIT", 0.001)
    monkeypatch.setattr("sys.stdin", StringIO("one\ntwo\nthree\n"))
    with ChatService() as service:
        service.answer = lambda heard, system: f"Session {len(service.sessions)}, message {len(heard)}."
        service.fault = lambda heard: 503 if heard[-1] == "two" else None
        (tmp_path / "bot.yaml").write_text(
            json.dumps({"assistants": [{"name": "bot", "http": service.http()}]})
        )
        flags = "--seat user --assistant bot.yaml --analyst control:exact --judge none"
        done = command("play", *flags.split(), "--topics", "seasons", "--turns", 2)
    assert done.status == 0
    assert list(service.sessions.values())[:2] == [["one", "two"], ["one", "three"]]
    after = done.out.partition("started again")[2]
    assert after.index("Session 2, message 1.") < after.index("You: three")
