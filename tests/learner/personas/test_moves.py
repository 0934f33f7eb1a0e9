import re

import pytest
from fake_server import FakeServer
from scripted_roles import any_role

import knowsim
from knowsim._learner.knowledge import KnowledgeState, Labels, LearningRule, Topic
from knowsim._learner.personas import Persona, choose_move, learner_view

CHAIN = Topic(
    id="chain",
    question="Why does bread rise?",
    units=[
        {"id": "a", "concept": "Yeast"},
        {"id": "b", "concept": "Fermentation", "requires": "a"},
        {"id": "c", "concept": "Gluten", "requires": "b"},
        {"id": "d", "concept": "Ovens"},
    ],
    misconceptions=[{"id": "air", "unit": "d", "belief": "Ovens blow air into dough.", "correction": "No."}],
)
ROOMY = LearningRule(min_threshold=20)
OPEN = Persona(name="open", shows_confusion=1, points_at_gap=1, voices_beliefs=0.01)


class Embedded:
    embedded = True

    async def aask(self, prompt, prefill, **settings):
        return f"{prefill} it is so."


def after(levels, persona=OPEN, held=(), model=None, seed=0, **labels):
    """The move and the view after one reply with these labels."""
    before = KnowledgeState(dict(zip("abcd", levels, strict=True)), dict(held))
    step = ROOMY.apply(CHAIN, before, Labels(**labels))
    state = KnowledgeState(**step["state"])
    move = choose_move(CHAIN, state, [step], "Well.", persona, seed)
    messages = [{"role": "user", "content": CHAIN.question}, {"role": "assistant", "content": "Well."}]
    view = learner_view(
        CHAIN, state, [step], messages, move, persona=persona, model=model, seed=seed, language=""
    )
    return move, view


@pytest.mark.parametrize(("level", "answer"), [(0, "unknown"), (1, "shaky"), (2, "right"), (3, "right")])
def test_an_answer_is_as_good_as_the_state_allows(level, answer):
    assert after([level, 0, 0, 0], asked={"unit": "a"})[0]["answer"] == answer


def test_a_question_draws_out_a_held_belief_and_no_question_gets_no_answer():
    move, view = after([1, 0, 0, 2], held={"air": 1}, asked={"unit": "d"})
    assert (move["answer"], move["belief"]) == ("belief", "air")
    assert "Ovens blow air into dough." in view.say()
    assert after([1, 0, 0, 2], asked={})[0]["answer"] == "personal"
    assert "answer" not in after([1, 0, 0, 2])[0]


@pytest.mark.parametrize(("levels", "gap"), [([0, 1, 1, 3], "a"), ([1, 1, 1, 3], "a"), ([3, 1, 1, 3], "b")])
def test_a_wasted_explanation_is_followed_down_to_a_unit_that_can_rise(levels, gap):
    move, _ = after(levels, teaching={"c": "well_explained"})
    assert (move["unit"], move["gap"], move["shows"]) == (gap, True, ["confused"])


def test_pointing_is_a_trait():
    vague = OPEN.model_copy(update={"points_at_gap": 0})
    move, _ = after([0, 1, 1, 3], vague, teaching={"c": "well_explained"})
    assert (move["kind"], move["unit"]) == ("confused", None)


@pytest.mark.parametrize("model", [None, Embedded()])
def test_scripted_and_embedded_users_make_the_same_moves_and_name_only_what_they_have_met(model):
    def said(levels, **labels):
        return after(levels, model=model, **labels)[1].say()

    assert "yeast" in said([1, 1, 1, 3], teaching={"c": "well_explained"})
    assert "yeast" not in said([0, 1, 1, 3], teaching={"c": "well_explained"}).lower()
    assert re.search("can't answer|wouldn't know", said([0, 0, 0, 0], asked={"unit": "a"}))


def test_a_change_of_mind_shows_only_for_a_belief_that_was_voiced():
    def refuted(strength, voiced):
        state = KnowledgeState({"a": 3, "b": 1, "c": 0, "d": 2}, {"air": strength})
        step = ROOMY.apply(CHAIN, state, Labels(beliefs={"air": "refuted"}, voiced=voiced))
        return choose_move(CHAIN, KnowledgeState(**step["state"]), [step], "", OPEN, 0)

    assert (refuted(1, ["air"])["dropped"], refuted(1, ["air"])["shows"]) == ("air", [])
    assert (refuted(2, ["air"])["doubted"], refuted(2, ["air"])["belief"]) == (True, "air")
    assert not {"dropped", "doubted"} & {*refuted(0.5, []), *refuted(2, [])}


def test_briefs_vary_in_length_and_style_and_never_ask_again_for_what_was_just_explained():
    asker = OPEN.model_copy(update={"moves": OPEN.moves.model_copy(update={"attempt": 0, "acknowledge": 0})})
    with FakeServer(any_role) as server:
        model = knowsim.load_model(server.spec())
        for seed in range(12):
            after([1, 0, 0, 3], asker, model=model, seed=seed, teaching={"a": "well_explained"})[1].say()
    briefs = [request["messages"][-1]["content"] for request in server.requests]
    assert all("would make it firm" in brief for brief in briefs)
    styles, lengths = zip(
        *(re.search(r"(.*)\nLength: (.*)", brief).groups() for brief in briefs), strict=True
    )
    assert min(len(set(styles)), len(set(lengths))) >= 4


@pytest.mark.parametrize(("strength", "change"), [(1, "dropped"), (2, "doubted")])
def test_a_correction_that_runs_into_a_gap_gets_a_change_of_mind_and_the_question(strength, change):
    labels = {"teaching": {"c": "well_explained"}, "beliefs": {"air": "refuted"}, "voiced": ["air"]}
    move, view = after([1, 1, 1, 2], held={"air": strength}, **labels)
    assert (move["unit"], move["gap"], change in move) == ("a", True, True)
    assert "yeast" in view.say()


def test_a_learner_with_only_a_belief_left_voices_it():
    moves = [after([3, 3, 3, 2], held={"air": 1}, seed=seed)[0] for seed in range(8)]
    assert {move["kind"] for move in moves} - {"acknowledge"} == {"voice_belief"}


@pytest.mark.parametrize(
    ("level", "mentioned", "chance", "voices"),
    [
        (0, "c", 0.99, True),
        (1, "b", 0.99, True),
        (0, "b", 0.99, False),
        (1, "d", 0.99, False),
        (0, "d", 1, True),
    ],
)
def test_a_belief_is_volunteered_only_where_the_talk_is_near_it(level, mentioned, chance, voices):
    wrong = {"id": "glue", "unit": "c", "belief": "Gluten is added as a glue.", "correction": "No."}
    topic = Topic(**CHAIN.model_dump() | {"misconceptions": [wrong]})
    state = KnowledgeState({"a": 2, "b": 2, "c": level, "d": 1}, {"glue": 1})
    step = ROOMY.apply(topic, state, Labels(teaching={mentioned: "shallow"}))
    persona, state = Persona(name="talker", voices_beliefs=chance), KnowledgeState(**step["state"])
    moves = [choose_move(topic, state, [step], "Well.", persona, seed) for seed in range(8)]
    assert any(move["belief"] for move in moves) is voices


def test_a_belief_that_was_refuted_unvoiced_is_not_stated_as_news():
    move, _ = after([1, 0, 0, 2], held={"air": 1}, beliefs={"air": "refuted"}, asked={"unit": "d"})
    assert (move["belief"], move["doubted"]) == ("air", True)
