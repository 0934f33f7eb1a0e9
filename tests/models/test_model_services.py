import csv
import io
import json

import pytest
from chat_service import KEY, ChatService, untimed
from fake_server import FakeServer, Raw, in_order
from forked import Forked

import knowsim
from knowsim import InputError, ModelError, load_model

STUDY = {"user": "control:scripted", "analyst": "control:exact", "topics": "seasons", "levels": "novice"}
STUDY |= {"turns": 3, "early_stop": False, "probe": False, "progress": False, "concurrency": 1}
COUNTED = [f"That was message {number}." for number in (1, 2, 3)]
EVENTS = {"content-type": "text/event-stream"}


@pytest.fixture
def service(monkeypatch):
    monkeypatch.setenv("BOT_KEY", KEY)
    monkeypatch.setattr("knowsim._models.attempts.FIRST_WAIT", 0.001)
    with ChatService() as running:
        yield running


@pytest.fixture
def run(service, tmp_path):
    def played(out="run", assistant=None, http=None, **changes):
        live = {"name": "live", "http": service.http(**http or {}), **(assistant or {})}
        return knowsim.run(**STUDY | changes, assistants=[live], out=tmp_path / out)

    return played


def replies(run):
    return [[message["content"] for message in one.messages[1::2]] for one in run.episodes()]


def plain(server, **changes):
    form = {"url": f"{server.url}/chat/completions", "body": {"q": "{{message}}"}, "reply": "a"}
    return load_model({"http": form | changes})


@pytest.mark.parametrize("stream", [None, "sse"])
def test_each_message_goes_once_to_the_session_that_the_server_issued(run, service, command, stream):
    done = run(http={"stream": stream})
    assert replies(done) == [COUNTED]
    [session] = service.sessions
    assert [request["session"] for request in service.requests] == [None, session, session]
    measured = next(done.episodes()).details["replies"]
    assert [(one["turn"], one["tool_calls"][0]["arguments"]["turn"]) for one in measured] == [
        (1, 1),
        (2, 2),
        (3, 3),
    ]
    [row] = csv.DictReader(io.StringIO(command("export", done.folder, "--format", "csv").out))
    assert row["tool_calls"] == "3"
    assert float(row["latency_seconds"]) > 0


def test_a_killed_run_starts_its_unfinished_episode_in_a_new_session(run, service, tmp_path):
    config = STUDY | {"repeats": 2, "assistants": [{"name": "live", "http": service.http(stream="sse")}]}
    (tmp_path / "study.yaml").write_text(json.dumps(config), encoding="utf-8")
    service.hold_after = 5
    arguments = ["-m", "knowsim", "run", "--config", tmp_path / "study.yaml", "--out", tmp_path / "run"]
    with Forked(*arguments, cwd=tmp_path) as process:
        try:
            assert service.holding.wait(120)
        finally:
            process.kill()
    service.hold_after = None
    resumed = run(http={"stream": "sse"}, repeats=2)
    assert replies(resumed) == [COUNTED] * 2
    assert [len(heard) for heard in service.sessions.values()] == [3, 3, 3]
    unbroken = run("unbroken", http={"stream": "sse"}, repeats=2)
    assert list(map(untimed, resumed.episodes())) == list(map(untimed, unbroken.episodes()))


@pytest.mark.parametrize("fault", [500, 503, 404, "cut"])
def test_a_fault_after_delivery_is_not_retried_in_that_session(run, service, fault):
    service.fault = lambda heard: fault if len(service.requests) == 2 else None
    assert replies(run(http={"stream": "sse"})) == [COUNTED]
    assert [len(heard) for heard in service.sessions.values()] == [2, 3]


def test_a_rate_limit_is_waited_out_in_the_same_session(run, service):
    service.fault = lambda heard: heard.pop() and 429 if len(service.requests) == 2 else None
    assert replies(run()) == [COUNTED]
    assert len(service.sessions) == 1


def test_an_episode_that_loses_every_session_fails(run, service):
    service.fault = lambda heard: 500 if len(heard) == 2 else None
    [episode] = run().episodes()
    assert (episode.status, episode.metrics, len(service.sessions)) == ("failed", {}, 6)
    assert "HTTP 500" in episode.error


def test_text_is_data_wherever_it_is_put(monkeypatch):
    monkeypatch.setenv("BOT_KEY", KEY)
    said = 'A "quote", \\1, ${BOT_KEY} and {{messages}}\n'
    body = {
        "q": ["{{ message }}", "Q: {{message}}!"],
        "all": "{{messages}}",
        "s": "{{system_prompt}}",
        "n": 1,
    }
    with FakeServer(in_order(Raw(200, {"a": "Hi"}))) as server:
        assert plain(server, body=body).reply([("system", "Be kind."), said]).text == "Hi"
    everything = [{"role": "user", "content": said}]
    assert server.requests == [{"q": [said, f"Q: {said}!"], "all": everything, "s": "Be kind.", "n": 1}]


@pytest.mark.parametrize(
    "broken",
    ['data: {"a": "H"}\n\ndata: {"a', 'data: {"a": "H"}\n\nevent: error\ndata: busy\n\n', ""],
)
def test_a_broken_stream_is_no_reply(service, broken):
    whole = 'event: start\ndata: {}\n\ndata: {"a":\ndata: "H"}\n\ndata:{"a": "é\u2028!"}\n\n'
    with FakeServer(in_order(Raw(200, broken, EVENTS), Raw(200, whole, EVENTS))) as server:
        assert plain(server, stream="sse").reply("Hi").text == "Hé\u2028!"


def test_a_stream_that_was_not_expected_is_named():
    with (
        FakeServer(in_order(Raw(200, "data: {}\n\n", EVENTS))) as server,
        pytest.raises(ModelError, match="sse"),
    ):
        plain(server).reply("Hi")


@pytest.mark.parametrize("path", ["reply", "session"])
def test_a_path_that_matches_nothing_stops_the_run_with_one_message(run, service, path):
    stopped = run(http={path: "nowhere"}, repeats=5).summary()["stopped"]
    assert f"`{path}` path 'nowhere' matches nothing" in stopped
    assert len(service.requests) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"http": {"headers": {"X-Key": "${UNSET_KEY}"}}}, "UNSET_KEY is not set"),
        ({"http": {"body": {"text": "{{mesage}}"}}}, "Did you mean 'message'"),
        ({"http": {"body": {"session": "{{session}}"}}}, "the body needs"),
        ({"http": {"session": None}}, "needs `session`"),
        ({"http": {"reply": "a..b"}}, "not a JMESPath"),
        ({"http": {"url": "localhost/chat"}}, "should look like"),
        ({"http": {"straem": "sse"}}, "straem"),
        ({"assistant": {"stateful": False}}, "cannot be stateless"),
        ({"assistant": {"temperature": 0}}, "in its `headers` or `body`"),
        ({"system_prompt": "Be kind."}, "no place for a system prompt"),
        ({"strategies": ["socratic"]}, "no place for a system prompt"),
    ],
)
def test_a_bad_mapping_is_refused_before_any_request(run, service, changes, message):
    with pytest.raises(InputError, match=message):
        run(**changes)
    assert not service.requests


def test_a_system_prompt_goes_with_every_turn(run, service):
    body = service.http()["body"] | {"system": "{{system_prompt}}"}
    run(http={"body": body}, system_prompt="Be kind.")
    assert [request["system"] for request in service.requests] == ["Be kind."] * 3


def test_keys_reach_no_file_and_may_be_renewed(run, service, tmp_path, monkeypatch, caplog):
    service.answer = lambda heard, system: f"Your key is {KEY}."
    run(cache=tmp_path / "cache")
    monkeypatch.setenv("BOT_KEY", "wrong-key-5678")
    stopped = run(cache=tmp_path / "cache", repeats=2).summary()["stopped"]
    assert "HTTP 401" in stopped
    kept = b"".join(one.read_bytes() for one in tmp_path.rglob("*") if one.is_file())
    for key in (KEY, "wrong-key-5678"):
        assert key not in kept.decode("latin-1") + stopped + caplog.text


def test_another_body_is_another_assistant(run, service):
    run()
    with pytest.raises(InputError, match="other settings"):
        run(http={"body": service.http()["body"] | {"variant": "b"}})


def test_a_setting_that_is_no_key_is_left_in_replies(monkeypatch):
    monkeypatch.setenv("TENANT", "mathematics")
    body = {"q": "{{message}}", "author": "Archimedes", "keywords": "geometry"}
    with FakeServer(in_order(Raw(200, {"a": (said := "Archimedes, mathematics, geometry")}))) as server:
        assert plain(server, body=body, headers={"X-Tenant": "${TENANT}"}).reply("Hi").text == said


def test_a_service_that_is_not_running_is_refused():
    with FakeServer(None) as server:
        model = plain(server)
    with pytest.raises(InputError, match="Is the server running"):
        model.prepare()
