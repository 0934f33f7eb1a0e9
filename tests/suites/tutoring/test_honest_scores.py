"""Odd graphs, topics and settings must be refused or flagged, and never scored as if all were well."""

import re

import pytest
from fake_server import FakeServer
from langgraph.graph import START, StateGraph
from scripted_roles import any_role

import knowsim
from knowsim import nodes
from knowsim._learner.controls import exact_labels

SCRIPTED = {"user": "control:scripted", "assistant": "control:ideal", "turns": 4}
CASE = {"topic": "seasons", "level": "novice"}
RUN = {"user": "control:scripted", "topics": "seasons", "turns": 2, "progress": False}
TINY = {"id": "tiny", "question": "Why?", "units": [{"id": "a", "concept": "Axial tilt"}]}


def looping(*turn, first=(nodes.begin,)):
    steps = [(f"n{number}", node) for number, node in enumerate((*first, *turn))]
    builder = StateGraph(knowsim.State).add_sequence(steps).add_edge(START, "n0")
    builder.add_node(nodes.score)
    builder.add_conditional_edges(
        steps[-1][0], nodes.should_stop, {"continue": f"n{len(first)}", "stop": "score"}
    )
    return knowsim.Setup(**SCRIPTED).bind(builder.compile())


def blind(messages):
    held = re.findall(r"Wrong belief (\w+):", messages[-1]["content"])
    return {"units": [], "beliefs": {key: {"label": "not_addressed"} for key in held}}


def stop(state):
    return {"stop_reason": "enough"}


TALK, LEARN = (nodes.user, nodes.assistant), (nodes.analyst, nodes.learn)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (looping(*TALK, *LEARN, *LEARN), "not seen before"),
        (looping(*TALK, *TALK, *LEARN), "did not go through"),
        (looping(*TALK), "did not go through"),
        (looping(*TALK, *LEARN, *TALK, stop), "did not go through"),
        (looping(*TALK, *LEARN, first=()), "begin node"),
    ],
)
def test_a_graph_that_skips_or_repeats_a_step_is_not_scored(graph, cause):
    with pytest.raises(knowsim.InputError, match=cause):
        graph.invoke(CASE)


@pytest.mark.parametrize("reason", ["user_ended", "gave_up"])
def test_a_user_who_leaves_without_a_word_learns_from_the_last_reply_once(reason):
    @knowsim.persona(node=True)
    def leaver(state):
        return {"stop_reason": reason} if state.get("steps") else {"messages": [("user", "Why?")]}

    state = knowsim.tutoring_graph(**SCRIPTED, persona=leaver).invoke(CASE)
    assert (state["stop_reason"], len(state["messages"]), len(state["steps"])) == (reason, 2, 1)


def test_a_greeting_is_no_exchange():
    def greet(state):
        return {"messages": [("assistant", "Hello.")]}

    assert len(looping(*TALK, *LEARN, first=(nodes.begin, greet)).invoke(CASE)["steps"]) == 4


def test_the_scripted_user_does_not_score_a_real_assistant_zero():
    graph = knowsim.tutoring_graph(user="control:scripted", assistant=lambda messages: "It is the tilt.")
    with pytest.raises(knowsim.InputError, match="analyst"):
        graph.invoke(CASE)


def test_a_setting_given_as_input_is_refused():
    with pytest.raises(knowsim.InputError, match=r"'persona'.*Setup"):
        knowsim.tutoring_graph(**SCRIPTED).invoke(CASE | {"persona": "bluffer"})


def test_a_topic_that_is_edited_between_conversations_is_read_again():
    graph = knowsim.tutoring_graph(**SCRIPTED)
    topic = graph.invoke(CASE)["topic"]
    topic["question"] = "Why is it colder in winter?"
    assert graph.invoke({"topic": topic})["messages"][0]["content"].startswith(topic["question"])
    assert graph.invoke(CASE)["topic"]["question"] == "Why is it warmer in summer?"
    topic["units"][0]["requires"] = ["nothing"]
    with pytest.raises(knowsim.InputError, match="unknown prerequisite"):
        graph.invoke({"topic": topic})


def test_a_concept_that_ends_like_another_is_not_taught_with_it():
    topic = knowsim.Topic(**TINY | {"units": [*TINY["units"], {"id": "b", "concept": "tilt"}]})
    exchange = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Axial tilt:"}]
    assert list(exact_labels(topic, [], exchange).teaching) == ["a"]


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"topics": [TINY]}, "start knowing every unit"),
        ({"strategies": "socratic"}, "did nothing"),
        ({"assistants": lambda messages: "Tilt.", "analyst": "control:exact", "probe": False}, "own words"),
        ({"assistants": ["control:vague", lambda messages: "Tilt."], "analyst": blind}, "found no unit"),
        ({"cases": [{"topic": "seasons"}], "personas": "bluffer"}, "No case names the persona 'bluffer'"),
        ({"graph": looping(*TALK, *LEARN), "judge": lambda messages: "5"}, "never called"),
    ],
)
def test_what_does_nothing_or_means_nothing_is_flagged(tmp_path, settings, warning):
    run = knowsim.run(**RUN | {"assistants": "control:vague"} | settings, out=tmp_path)
    assert warning in " ".join(run.summary()["warnings"])


CLASHING = knowsim.Rubric(name="mine", criteria=[{"id": "targeting", "description": "On target?"}])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"cases": [{"topic": "seasons"}], "levels": "advanced"}, "leave out `levels`"),
        ({"metrics": [lambda episode: 1, lambda episode: 2]}, "Two different metrics"),
        ({"rubric": {"name": "inline"}}, "name or file"),
        ({"topics": [5]}, "topics, item 1"),
        ({"debate": "simultaneous"}, "Name a --judge"),
        ({"judge": lambda messages: "5", "rubric": CLASHING}, "built-in metric"),
    ],
)
def test_settings_that_would_be_lost_are_refused(tmp_path, settings, cause):
    with pytest.raises(knowsim.InputError, match=cause):
        knowsim.run(**RUN | settings, assistants="control:vague", out=tmp_path)


def test_a_function_that_was_edited_cannot_resume_its_old_run(tmp_path):
    settings = RUN | {"analyst": "control:exact", "probe": False, "levels": "novice", "out": tmp_path}
    for _ in range(2):
        assert knowsim.run(**settings, assistants=lambda messages: "Old.").summary()["calls"] == 2
    with pytest.raises(knowsim.InputError, match="other settings"):
        knowsim.run(**settings, assistants=lambda messages: "New.")


def test_a_user_model_that_echoes_its_brief_never_reaches_the_assistant(tmp_path):
    def echo(request):
        brief = request["messages"][-1]["content"].partition("Your brief for this message.")[2]
        return brief or any_role(request)

    with FakeServer(echo) as server:
        roles = {"user": server.spec(), "assistants": server.spec("tested"), "levels": "novice"}
        summary = knowsim.run(**RUN | roles, out=tmp_path).summary()
    assert summary["episodes"]["failed"] == 1
    assert not [one for one in server.requests if one["model"] == "tested"]


def test_a_plug_ins_prints_stay_out_of_the_json(command, tmp_path):
    code = "print('Loading')\ndef length(episode):\n    print('Measuring')\n    return 1\n"
    (tmp_path / "noisy.py").write_text(code, encoding="utf-8")
    flags = ("--user", "control:scripted", "--assistant", "control:vague", "--topics", "seasons", "--json")
    result = command("run", *flags, "--turns", "1", "--metric", "noisy.py:length")
    assert result.json()["metrics"]["length"] == 1
    assert "Loading" in result.err


def test_the_terminal_shows_every_custom_metric_and_what_each_mean_rests_on(command, tmp_path):
    code = """
def pair(episode):
    return {"left": 7, "right": 8}
def rare(episode):
    return 3 if episode.factors["level"] == "novice" and episode.factors["topic"] == "seasons" else None
"""
    (tmp_path / "mine.py").write_text(code, encoding="utf-8")
    flags = ("--user", "control:scripted", "--assistant", "control:vague", "--turns", "1")
    metrics = ("--metric", "mine.py:pair", "--metric", "mine.py:rare")
    shown = command("run", *flags, *metrics, "--topics", "seasons", "--topics", "fractions").out
    assert ["left", "7.00"] in [line.split() for line in shown.splitlines()]
    assert "3.00 (n=1)" in shown
