"""The nodes and judges as ordinary LangGraph parts."""

import asyncio
import operator
import pickle
import sqlite3
from typing import Annotated, TypedDict

import pytest
import yaml
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

import knowsim
from knowsim import judges, nodes
from knowsim._runner.cluster import pack

SCRIPTED = {"user": "control:scripted", "assistant": "control:ideal"}
CASE = {"topic": "seasons"}
THREAD = {"configurable": {"thread_id": "1"}}
CRITERIA = [one.id for one in knowsim.load_rubric("calibration").criteria]
HI = {"role": "user", "content": "hi"}


def model(messages):
    asked = [name for name in CRITERIA if f"{name} (from" in messages[-1]["content"]]
    return {
        name: {"reason": "Fine.", "score": 4, "turn": 1, "quote": "Why is it warmer in summer?"}
        for name in asked
    }


def chain(schema, *steps, **options):
    named = [(f"step{place}", step) for place, step in enumerate(steps)]
    return StateGraph(schema).add_sequence(named).add_edge(START, "step0").compile(**options)


def inside(graph):
    return [name for name, _ in graph.get_subgraphs()], "judge:vote" in graph.get_graph(xray=True).nodes


@pytest.mark.parametrize(
    "make",
    [judges.debate, judges.single, lambda _: judges.from_function(lambda e: dict.fromkeys(CRITERIA, 4))],
)
def test_a_judges_graph_scores_as_the_judge_node_does(make):
    judge = make(model)
    saver = SqliteSaver(sqlite3.connect(":memory:", check_same_thread=False))
    graph = knowsim.tutoring_graph(replace={"judge": judge.graph}, checkpointer=saver, turns=1, **SCRIPTED)
    state, usual = (
        graph.invoke(CASE, THREAD),
        knowsim.tutoring_graph(judge=judge, turns=1, **SCRIPTED).invoke(CASE),
    )
    assert [state["metrics"][name] for name in CRITERIA] == [4] * len(CRITERIA)
    assert all(state[key] == usual[key] for key in ("verdicts", "metrics", "messages", "steps"))


def test_a_debate_shows_inside_the_graph_however_it_was_set_up():
    debate = judges.debate(model)
    own = StateGraph(knowsim.State).add_sequence([nodes.judge]).add_edge(START, "judge").compile()
    graphs = [
        knowsim.tutoring_graph(judge=model, debate="simultaneous"),
        knowsim.tutoring_graph(judge=[model, model]),
        knowsim.Setup(judge=debate).bind(own),
        *(
            knowsim.tutoring_graph(replace={"judge": one})
            for one in (debate, debate.graph, nodes.judge_with(debate))
        ),
    ]
    assert [inside(graph) for graph in graphs] == [(["judge"], True)] * 6
    assert inside(knowsim.tutoring_graph(judge=model)) == inside(own) == ([], False)


def test_nodes_work_on_messages_state():
    heard = []

    def assistant(messages):
        heard.append(messages)
        return "It is the tilt."

    call = AIMessage("", tool_calls=[{"name": "look", "args": {}, "id": "1"}])
    given = [HumanMessage("hi"), call, ToolMessage("found", tool_call_id="1")]
    graph = chain(MessagesState, nodes.assistant, nodes.judge)
    state = graph.invoke({"messages": given}, context=knowsim.Setup(assistant=assistant, judge=model))
    assert heard == [[HI]] and state["messages"][-1].content == "It is the tilt."


def test_every_node_runs_outside_a_graph():
    setup, state = knowsim.Setup(**SCRIPTED, judge=model, turns=1), dict(CASE)
    assert nodes.begin.invoke(CASE)["factors"]["level"] == "novice"
    for name in ("begin", "user", "assistant", "analyst", "learn", "probe", "judge", "score"):
        update = getattr(nodes, name).with_retry().invoke(state, context=setup)
        state |= update | {"messages": state.get("messages", []) + update.get("messages", [])}
    assert state["metrics"]["knowledge_gain"] > 0 and nodes.should_stop.invoke(state) == "stop"
    assert asyncio.run(nodes.score.ainvoke(state, context=SCRIPTED))["metrics"] == state["metrics"]
    with pytest.raises(knowsim.InputError, match="assistant"):
        nodes.begin.invoke(CASE, context={"asistant": "x"})


@pytest.mark.parametrize(
    "again",
    [
        lambda s: [dict(HI)],
        lambda s: [("user", "hi")],
        lambda s: [HumanMessage("hi")],
        lambda s: s["messages"][-1:],
    ],
)
def test_a_repeated_message_is_kept(again):
    state = chain(knowsim.State, lambda s: {"messages": again(s)}).invoke({"messages": [HI]})
    assert yaml.safe_load(yaml.safe_dump(state["messages"])) == [HI, HI]


class Added(TypedDict):
    messages: Annotated[list, operator.add]


@pytest.mark.parametrize("schema", [knowsim.State, MessagesState, Added])
@pytest.mark.parametrize("added", [[], [HI]])
def test_what_a_subgraph_hands_back_is_not_added_again(schema, added):
    graph = chain(knowsim.State, chain(schema, lambda s: {"messages": added}))
    assert graph.invoke({"messages": [HI]})["messages"] == [HI, *added]


def test_nor_after_an_interrupt_or_beside_another_subgraph():
    waits = chain(knowsim.State, lambda s: {"details": {"ok": interrupt("?")}})
    graph = chain(knowsim.State, waits, checkpointer=InMemorySaver())
    graph.invoke({"messages": [HI]}, THREAD)
    assert graph.invoke(Command(resume=True), THREAD)["messages"] == [HI]
    builder = StateGraph(knowsim.State)
    for name in "ab":
        builder.add_node(name, chain(knowsim.State, lambda s, name=name: {"messages": [("assistant", name)]}))
        builder.add_edge(START, name)
    assert [m["content"] for m in builder.compile().invoke({"messages": [HI]})["messages"]] == [
        "hi",
        "a",
        "b",
    ]


def test_a_learn_node_needs_only_the_documented_keys():
    def wrapped(state):
        update = nodes.learn.invoke(state)
        return {key: update[key] for key in ("steps", "knowledge", "stop_reason")}

    def own(state):
        taught, known = state["labels"]["teaching"], state["knowledge"]
        after = known | {"levels": known["levels"] | dict.fromkeys(taught, 3)}
        return {"steps": [{"state": after}], "knowledge": after, "stop_reason": None}

    usual, same, other = (
        knowsim.tutoring_graph(replace=swap, turns=2, **SCRIPTED).invoke(CASE)
        for swap in ({}, {"learn": wrapped}, {"learn": own})
    )
    assert all(same[key] == usual[key] for key in ("messages", "steps", "metrics"))
    assert [step["turn"] for step in other["steps"]] == [1, 2] and other["stop_reason"] == "turn_cap"
    assert other["steps"][0]["rose"] and {
        other["steps"][0]["state"]["levels"][u] for u in other["steps"][0]["rose"]
    } == {3}


def test_a_result_that_would_be_ignored_is_refused():
    class Own(TypedDict):
        verdict: int

    with pytest.raises(knowsim.InputError, match="'verdict', which the graph would ignore"):
        knowsim.tutoring_graph(replace={"judge": chain(Own, lambda s: {"verdict": 1})})
    with pytest.raises(knowsim.InputError, match="'metric', which the graph would ignore"):
        knowsim.tutoring_graph(
            replace={"probe": lambda s, config: {"metric": 1}}, turns=1, **SCRIPTED
        ).invoke(CASE)


def test_the_input_form_is_small_and_the_other_keys_still_work():
    graph = knowsim.tutoring_graph(**SCRIPTED, turns=1)
    form = graph.get_input_jsonschema()
    assert (set(form["properties"]), form["required"]) == (
        {"topic", "level", "seed", "levels", "beliefs"},
        ["topic"],
    )
    state = graph.invoke(CASE | {"reply": "Mine.", "details": {"a": 1}})
    assert (state["messages"][1]["content"], state["details"]["a"]) == ("Mine.", 1)


def test_a_graph_with_a_debate_inside_can_be_sent_to_a_cluster():
    graph = knowsim.tutoring_graph(replace={"judge": judges.debate(model)}, turns=1, **SCRIPTED)
    assert pickle.loads(pack(graph)).invoke(CASE)["metrics"] == graph.invoke(CASE)["metrics"]


def test_a_run_keeps_what_a_replaced_score_node_wrote(tmp_path):
    graph = knowsim.tutoring_graph(replace={"score": lambda state: {"metrics": {"knowledge_gain": 0.5}}})
    roles = {"assistants": "control:vague", "user": "control:scripted", "turns": 1}
    (episode,) = knowsim.run(
        graph=graph, topics="seasons", levels="novice", out=tmp_path / "run", **roles
    ).episodes()
    assert (episode.metrics["knowledge_gain"], episode.metrics["turns"]) == (0.5, 1)
