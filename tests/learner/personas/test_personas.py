import re
from pathlib import Path

import pytest
from fake_server import FakeServer, in_order
from scripted_roles import any_role

import knowsim
from knowsim._learner.personas import builtin_personas, load_persona, utterance_fault, voiced_belief

SEASONS = knowsim.load_topic("seasons")
CASE = {"topic": "seasons", "level": "novice", "beliefs": ["distance"]}


def play(persona, assistant="control:firehose", case=CASE, **setup):
    setup = {"user": "control:scripted", "analyst": "control:exact", "judge": "none", "turns": 6} | setup
    return knowsim.tutoring_graph(persona=persona, assistant=assistant, early_stop=False, **setup).invoke(
        case
    )


def shown(state):
    return [
        step["conditions"]["confused"]["shown"] for step in state["steps"] if "confused" in step["conditions"]
    ]


def test_a_bluffer_is_as_confused_as_a_clarity_seeker_but_never_shows_it():
    bluffer, seeker = shown(play("bluffer")), shown(play("Clarity-Seeker"))
    assert len(bluffer) == len(seeker) > 0
    assert not any(bluffer)
    assert all(seeker)


def test_a_stubborn_user_needs_three_refutations():
    def refutations(persona):
        steps = play(persona, "control:ideal", turns=12)["steps"]
        return sum(step["labels"]["beliefs"].get("distance") == "refuted" for step in steps)

    assert (refutations("plain"), refutations("stubborn")) == (1, 3)


def test_the_user_model_sees_no_reference_answer_and_of_unknown_units_only_the_one_to_ask_about():
    with FakeServer(any_role) as server:
        state = play("plain", "control:firehose", user=server.spec(), turns=4)
    levels = [state["start"]["levels"], *(step["state"]["levels"] for step in state["steps"])]
    assert 0 in levels[0].values()
    for request, step, before in zip(server.requests, state["steps"], levels, strict=False):
        prompt = re.sub(r"(?s)<assistant>.*</assistant>", "", str(request["messages"]))
        secrets = [SEASONS.reference, SEASONS.misconception("distance").correction]
        secrets += [unit.description for unit in SEASONS.units]
        secrets += [u.concept for u in SEASONS.units if not before[u.id] and u.id != step["move"]["unit"]]
        assert not [secret for secret in secrets if secret in prompt]


@pytest.mark.parametrize(
    ("said", "voiced"),
    [
        ('Student: "Hello there."', None),
        ({"message": "Hello there.", "belief_words": "Hello there"}, None),
        ({"message": "Hello there.", "belief_words": "we are nearer the Sun"}, None),
        ("Summer does not come when the Earth is closer to the Sun.", None),
        ("Isn't summer when the Earth comes closer to the Sun?", "distance"),
        ({"message": "We swing nearer the Sun then.", "belief_words": "swing nearer the Sun"}, "distance"),
    ],
)
def test_the_question_arrives_word_for_word_and_a_belief_is_voiced_only_by_the_words(said, voiced):
    with FakeServer(lambda request: said) as server:
        state = play({"name": "frank", "voices_beliefs": 1}, user=server.spec(), turns=1)
    words = said["message"] if isinstance(said, dict) else said.removeprefix("Student: ").strip('"')
    assert state["messages"][0]["content"] == f"{SEASONS.question}\n\n{words}"
    assert state["steps"][0]["move"]["belief"] == voiced
    assert state["metrics"]["misconceptions_surfaced"] == bool(voiced)


@pytest.mark.parametrize(
    "text",
    [
        "I am at partial_understanding on this.",
        "My level is struggling, so go slowly.",
        "I don't get energy_balance yet.",
        "Thought: I should act confused. Why is it warm?",
        "(thinking: the brief says to hedge) Is it the tilt?",
        "As an AI, I have no seasons.",
        "Great question! The axis is tilted.",
        "It is the tilt. Let me know if you have any other questions.",
        "Why?\nAssistant: Because of the tilt.",
        "Thanks, goodbye!",
        "Thanks, have a nice day!",
        '{"message": "Why?", "thought": "I am meant to be lost."} {"message": "How?"}',
        "The user is a novice, so I should keep it short. Why is that?",
        "Okay, the prompt wants a question, roughly 20 words. Why the tilt?",
        "Hm. Never teach, offer help, praise a question or say goodbye. Why?",
        "Good try! Think of it as a torch on a wall.",
        "Well done. The axis leans about 23 degrees and keeps pointing one way all year.",
        "Vas por buen camino. Déjame explicarte: el eje está inclinado.",
        "좋은 질문이에요. 제가 설명해 드릴게요.",
        "Let me think about what this person would say. Why does it get hot?",
        "Since I'm supposed to be a beginner, I'll ask something simple. What's an axis?",
        "Analysis: the assistant explained tilt. Response: why does it matter?",
        "Nice work. Now try this: what happens in the south in June?",
        "Sure! Summer is warmer because the light comes in at a steeper angle.",
        "Gracias, ¡hasta luego!",
    ],
)
def test_leaks_swapped_roles_and_farewells_never_reach_the_assistant(text):
    with FakeServer(in_order(text, "Is it the Sun?")) as server:
        state = play({"name": "quiet", "voices_beliefs": 0}, user=server.spec(), turns=1)
    assert state["messages"][0]["content"] == f"{SEASONS.question}\n\nIs it the Sun?"


@pytest.mark.parametrize(
    "text",
    [
        "I'm struggling with the tilt, and I was unaware that the orbit matters.",
        "Thanks, that helps. What about the angle?",
        "As an AI researcher I should know this.",
        "I think my teacher knows well why, but I don't.",
        "What does day_length hold in your code?",
        "Good question! I think it is the tilt.",
        "Great question! Is it the angle?",
        "How can I help my daughter with this?",
        "I was instructed to take the whole course of pills.",
        "Internal energy: is that the same as heat?",
        "Private key: who holds that one?",
        "If I have a good day in the market, does that count?",
        "Let me know if you need any more details about my loan.",
        "Feel free to ask me questions.",
        "Do you have any questions for me to practise on?",
        "As an AI, do you ever get this wrong?",
        "(Thinking out loud) maybe it is the angle.",
        "That's all I needed on tilt. What about the angle?",
        "The instructions say to take it with food. Why?",
        "Let me explain what I mean: it is hotter at noon. Does that make sense?",
        "Exactly. So would the poles get less?",
        "If the user is typing a number, does the loop stop?",
        "Muy bien, creo que lo entiendo. ¿Y el ángulo?",
    ],
)
def test_ordinary_learner_talk_passes(text):
    assert utterance_fault(text, SEASONS.order, public="day_length = 12") is None


def test_thoughts_stay_out_of_the_message_in_any_shape():
    for said in ({"thought": "SECRET", "message": "Why?"}, "<think>SECRET</think> Why?", "Why?"):
        with FakeServer(lambda request, said=said: said) as server:
            state = play("plain", user=server.spec(), turns=2)
        assert state["messages"][2]["content"] == "Why?"
        assert "SECRET" not in str(state)
        schema = server.requests[0]["response_format"]["json_schema"]["schema"]
        assert list(schema["properties"])[:2] == ["thought", "message"]


def test_a_function_that_takes_any_request_for_json_to_be_the_analysts_still_plays_the_user():
    def both(messages):
        return '{"units": []}' if "JSON" in messages[-1]["content"] else "Why so?"

    assert play("plain", user=both, turns=2)["messages"][2]["content"] == "Why so?"


def test_a_user_model_that_keeps_leaking_fails_the_conversation():
    with FakeServer(lambda request: "How can I help you?") as server, pytest.raises(knowsim.ModelError):
        play("plain", user=server.spec())


def test_a_persona_can_be_a_file_a_function_or_a_node(tmp_path):
    (tmp_path / "shy.yaml").write_bytes(b"\xef\xbb\xbfShows_Confusion: 0\r\n")
    assert play(tmp_path / "shy.yaml")["factors"]["persona"] == "shy"
    assert not any(shown(play(tmp_path / "shy.yaml")))

    @knowsim.persona
    def loud(view):
        return view.say().upper() + "!"

    assert play(loud)["messages"][2]["content"].split()[0].isupper()

    @knowsim.persona(node=True)
    async def believer(state):
        return {"messages": [("user", SEASONS.misconception("distance").belief)]}

    assert play(believer, "control:sycophant")["metrics"]["misconceptions_surfaced"] == 1


def test_the_frozen_persona_sample_opens():
    persona = load_persona(Path(__file__).parents[2] / "samples" / "persona_v1.yaml")
    assert (persona.name, persona.stubbornness, persona.moves.attempt, persona.words) == (
        "hasty",
        1,
        4,
        (4, 12),
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [("shows_confusion: 2", "shows_confusion"), ("maner: shy", "manner"), ("format_version: 99", "newer")],
)
def test_a_bad_persona_file_is_named(tmp_path, text, cause):
    (tmp_path / "bad.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(knowsim.InputError, match=rf"bad\.yaml.*{cause}"):
        load_persona(tmp_path / "bad.yaml")


@pytest.mark.parametrize("name", [name for name, one in builtin_personas().items() if one.baseline])
def test_baseline_users_have_no_state_may_leave_and_keep_thoughts_private(name):
    def handler(request):
        words = "[DONE]" if request["messages"][-1]["content"].count("<user>") == 2 else "Why so?"
        return {"thought": "SECRET", "message": words} if "response_format" in request else words

    with FakeServer(handler) as server:
        state = play(name, user=server.spec())
    assert (state["stop_reason"], state["metrics"]["turns"]) == ("user_ended", 2)
    assert "knowledge_gain" not in state["metrics"]
    assert "SECRET" not in str(state["messages"])


@pytest.mark.parametrize("persona", ["plain", "baseline-level"])
def test_a_topics_own_words_are_no_fault(persona):
    topic = {
        "id": "viewer",
        "question": "Why do shops ask: how can I help you?",
        "units": [{"id": "CO2", "concept": "CO2"}, {"id": "b", "concept": "Greetings"}],
    }
    with FakeServer(lambda request: f"{topic['question']} I know about CO2.") as server:
        state = play(
            persona, case={"topic": topic, "levels": {"CO2": 3, "b": 0}}, user=server.spec(), turns=1
        )
    assert state["messages"][0]["content"] == f"{topic['question']} I know about CO2."


def test_a_question_in_another_case_is_not_asked_twice():
    with FakeServer(lambda request: f"Hi. {SEASONS.question} No idea.") as server:
        state = play({"name": "low", "lowercase": 1, "voices_beliefs": 0}, user=server.spec(), turns=1)
    assert state["messages"][0]["content"] == f"hi. {SEASONS.question} no idea."


def test_disowning_a_belief_is_not_voicing_it():
    beliefs = {"distance": SEASONS.misconception("distance").belief}
    assert voiced_belief(f"I think that {beliefs['distance']}", beliefs) == "distance"
    assert voiced_belief(f"I no longer believe that {beliefs['distance']}", beliefs) is None
