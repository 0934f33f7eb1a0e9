import asyncio
import json

import pytest
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

import knowsim
from knowsim import nodes

SCRIPTED = {"user": "control:scripted", "assistant": "control:ideal"}
CASE = {"topic": "seasons", "level": "novice"}


def test_one_episode_needs_no_run_folder_and_its_state_is_json():
    graph = knowsim.tutoring_graph(**SCRIPTED)
    state = graph.invoke(CASE)
    assert state["stop_reason"] == "mastery"
    assert state["metrics"]["knowledge_gain"] == 1
    assert state["messages"][0]["content"].startswith("Why is it warmer in summer?")
    assert json.loads(json.dumps(state)) == state
    assert asyncio.run(graph.ainvoke(CASE))["steps"] == state["steps"]


def test_the_blocking_form_works_repeatedly_inside_a_running_loop():
    async def notebook_cell():
        return [
            knowsim.tutoring_graph(**SCRIPTED, turns=2).invoke(CASE)["metrics"]["turns"] for _ in range(2)
        ]

    assert asyncio.run(notebook_cell()) == [2, 2]


@pytest.mark.parametrize(
    "call",
    [
        lambda graph: graph.batch([CASE])[0],
        lambda graph: graph.with_retry().invoke(CASE),
        lambda graph: (RunnableLambda(lambda case: case) | graph).invoke(CASE),
    ],
)
def test_long_conversations_survive_langchain_wrappers(call):
    state = call(knowsim.tutoring_graph(user="control:scripted", assistant="control:vague", turns=20))
    assert (len(state["steps"]), state["stop_reason"]) == (20, "turn_cap")


def test_a_context_overrides_only_what_it_names():
    graph = knowsim.tutoring_graph(**SCRIPTED, turns=3)
    for context in (knowsim.Setup(assistant="control:vague"), {"assistant": "control:vague"}):
        metrics = graph.invoke(CASE, context=context)["metrics"]
        assert (metrics["turns"], metrics["knowledge_gain"]) == (3, 0)


def test_early_stop_can_be_turned_off():
    state = knowsim.tutoring_graph(**SCRIPTED, early_stop=False).invoke(CASE | {"level": "advanced"})
    assert len(state["steps"]) == 15 > state["details"]["stop_turn"]
    assert (
        state["metrics"]["delivery_calibration"]
        <= state["details"]["metrics_at_stop"]["delivery_calibration"]
    )


def test_a_checkpointer_resumes_a_failed_conversation_and_refuses_a_finished_one():
    calls = []

    def flaky(state):
        calls.append(len(state["messages"]))
        if len(calls) == 2:
            raise ConnectionError
        return {"labels": {"teaching": {"tilt": "well_explained"}}}

    graph = knowsim.tutoring_graph(
        **SCRIPTED, turns=3, checkpointer=InMemorySaver(), replace={"analyst": flaky}
    )
    config = {"configurable": {"thread_id": "one"}}
    with pytest.raises(ConnectionError):
        graph.invoke(CASE, config)
    assert len(graph.invoke(None, config)["steps"]) == 3
    assert calls == [2, 4, 4, 6]
    with pytest.raises(knowsim.InputError, match="thread_id"):
        graph.invoke(CASE, config)


def test_nodes_recompose_and_a_subgraph_duplicates_nothing():
    turn = StateGraph(knowsim.State).add_sequence([nodes.user, nodes.assistant, nodes.analyst, nodes.learn])
    turn.add_edge(START, "user")
    builder = StateGraph(knowsim.State).add_sequence([nodes.begin, ("turn", turn.compile())])
    builder.add_edge(START, "begin")
    builder.add_node(nodes.score)
    builder.add_conditional_edges("turn", nodes.should_stop, {"continue": "turn", "stop": "score"})
    state = knowsim.Setup(**SCRIPTED).bind(builder.compile()).invoke(CASE)
    standard = knowsim.tutoring_graph(**SCRIPTED).invoke(CASE)
    assert (state["messages"], state["metrics"]) == (standard["messages"], standard["metrics"])


def test_a_graph_with_no_analyst_fails_rather_than_scoring_zero():
    with pytest.raises(knowsim.InputError, match="analyst"):
        knowsim.tutoring_graph(**SCRIPTED, replace={"analyst": lambda state: {}}).invoke(CASE)


def test_a_given_starting_state_wins():
    levels = dict.fromkeys(knowsim.load_topic("seasons").order, "struggling")
    state = knowsim.tutoring_graph(**SCRIPTED, turns=1).invoke(
        CASE | {"levels": levels, "beliefs": ["distance"]}
    )
    assert set(state["start"]["levels"].values()) == {1}
    assert state["start"]["beliefs"] == {"distance": 1}


def test_a_custom_metric_that_fails_is_unscored_and_spoils_no_other():
    def words(episode):
        return len(episode.messages[1]["content"].split())

    def broken(episode):
        return float("nan")

    def usurper(episode):
        return {"knowledge_gain": 9}

    state = knowsim.tutoring_graph(**SCRIPTED, metrics=[broken, usurper, words]).invoke(CASE)
    assert state["metrics"]["words"] > 0
    assert state["metrics"]["knowledge_gain"] == 1
    assert set(state["unscored"]) == {"broken", "usurper"}
