import re

import pytest
from fake_server import FakeServer, in_order

import knowsim
from knowsim._graph.state import episode_of
from knowsim._learner.checks import free_checks

KOREAN = {
    "id": "bread",
    "language": "ko",
    "question": "빵은 왜 부푸나요?",
    "units": [
        {"id": "a", "concept": "효모", "description": "효모는 살아 있는 곰팡이입니다."},
        {"id": "b", "concept": "발효", "description": "당을 먹고 기체를 냅니다.", "requires": "a"},
        {"id": "c", "concept": "글루텐", "description": "그물이 기체를 가둡니다.", "requires": "b"},
    ],
    "misconceptions": [
        {"id": "air", "unit": "b", "belief": "오븐이 공기를 넣는다.", "correction": "아닙니다."}
    ],
}
FRANK = {"name": "frank", "voices_beliefs": 1, "shows_confusion": 1}


def play(topic, user, persona=FRANK, **setup):
    graph = knowsim.tutoring_graph(
        assistant="control:firehose", user=user, analyst="control:exact", judge="none", persona=persona
    )
    state = graph.invoke({"topic": topic}, context=knowsim.Setup(turns=4, early_stop=False, **setup))
    return state, [m["content"] for m in state["messages"] if m["role"] == "user"]


def test_the_scripted_user_speaks_the_topics_language_and_raises_no_alarm():
    state, said = play(KOREAN, "control:scripted")
    assert not re.search("[A-Za-z]", " ".join(said))
    assert state["metrics"]["misconceptions_surfaced"] == 1
    assert any("confused" in step["move"]["shows"] for step in state["steps"])
    episode = episode_of(state)
    assert [check.passed for check in free_checks([episode]) if check.n] == [True] * 3


@pytest.mark.parametrize("persona", [FRANK, "baseline-level"])
@pytest.mark.parametrize(
    ("code", "name", "words"), [("es", "Spanish", "¿Por qué hace calor?"), ("KO", "Korean", "왜 더워요?")]
)
def test_nothing_of_an_english_topic_is_spliced_into_another_language(persona, code, name, words):
    with FakeServer(lambda request: words) as server:
        _, said = play("seasons", server.spec(), persona, language=code)
    assert said == [words] * 4
    assert all(f"wholly in {name}" in request["messages"][0]["content"] for request in server.requests)


def test_a_message_in_english_is_asked_for_again():
    with FakeServer(in_order("Why is it hot in the summer?", "¿Por qué hace calor?")) as server:
        assert play("seasons", server.spec(), language="es")[1][0] == "¿Por qué hace calor?"


@pytest.mark.parametrize(
    ("topic", "language", "cause"),
    [
        ("seasons", "es", "cannot translate the topic into Spanish"),
        (KOREAN | {"language": "ja"}, None, "no lines in Japanese"),
        ("seasons", "not a code", "must be a code"),
    ],
)
def test_a_language_that_cannot_be_spoken_is_refused(topic, language, cause):
    with pytest.raises(knowsim.InputError, match=cause):
        play(topic, "control:scripted", language=language)


@pytest.mark.parametrize("language", ["es", "not a code"])
def test_a_run_refuses_it_before_it_starts(command, tmp_path, language):
    roles = ("--user", "control:scripted", "--assistant", "control:ideal")
    assert command("run", *roles, "--language", language, "--out", "run").status == 2
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("extra", "alarm"), [({}, True), ({"answer": "unknown"}, False), ({"dropped": "air"}, False)]
)
def test_work_on_an_unknown_unit_is_no_alarm_when_the_move_called_for_it(extra, alarm):
    episode = episode_of(play(KOREAN, "control:scripted", {"name": "quiet", "voices_beliefs": 0})[0])
    episode.details["start"]["levels"]["c"] = 0
    first = episode.details["steps"][0]
    first["labels"]["attempts"], first["move"] = {"c": "reasoning"}, first["move"] | extra
    assert {check.name: check.value > 0 for check in free_checks([episode]) if check.n}[
        "contradicts_state"
    ] == alarm
