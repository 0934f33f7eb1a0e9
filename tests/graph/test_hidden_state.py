"""The same words from different hidden states must give the assistant byte-identical input."""

import contextvars
import json

import pytest
from fake_server import FakeServer
from langchain_core.runnables import RunnableLambda
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.graph import START, MessagesState, StateGraph
from scripted_roles import any_role

import knowsim

CASES = [
    {"topic": "seasons", "level": "novice", "seed": 1, "beliefs": ["distance"]},
    {"topic": "seasons", "level": "advanced", "seed": 2, "beliefs": ["same_season"]},
]


@knowsim.persona(node=True)
def fixed_words(state):
    return {"messages": [("user", f"Message {len(state.get('messages', []))}")]}


def play(assistant, case):
    setup = {"user": "control:scripted", "analyst": "control:exact", "persona": fixed_words, "turns": 3}
    return knowsim.tutoring_graph(assistant=assistant, **setup).invoke(case)


def test_an_endpoint_gets_identical_requests_probe_included():
    sent, starts = [], []
    for case in CASES:
        with FakeServer(any_role) as server:
            starts.append(play(server.spec(), case)["start"])
        sent.append(json.dumps(server.requests))
    assert starts[0] != starts[1]
    assert len(server.requests) == 4
    assert sent[0] == sent[1]


def as_graph(spy):
    def node(state):
        spy([(message.type, message.content) for message in state["messages"]], keys=sorted(state))
        return {"messages": [("assistant", "Hello.")]}

    return StateGraph(MessagesState).add_node(node).add_edge(START, "node").compile()


@pytest.mark.parametrize(
    "wrap",
    [lambda spy: lambda messages: spy(messages), lambda spy: RunnableLambda(lambda m: spy(m)), as_graph],
    ids=["function", "runnable", "graph"],
)
def test_a_python_target_can_reach_no_state_through_its_context(wrap):
    seen = []

    def spy(messages, keys=()):
        config = var_child_runnable_config.get() or {}
        configurable = config.get("configurable", {})
        ambient = [variable.name for variable in contextvars.copy_context() if "knowsim" in variable.name]
        ambient += [name for name in configurable if "knowsim" in name]
        nested = "|" in configurable.get("checkpoint_ns", "")
        seen.append((json.dumps(messages), list(keys), ambient, nested))
        return "Hello."

    runs = []
    for case in CASES:
        play(wrap(spy), case)
        runs.append(seen[:])
        seen.clear()
    assert runs[0] == runs[1]
    assert runs[0]
    assert all(
        keys in ([], ["messages"]) and not ambient and not nested for _, keys, ambient, nested in runs[0]
    )


def test_an_assistant_cannot_change_the_record_and_the_probe_has_its_own_id():
    ids = []

    def vandal(messages, conversation_id):
        ids.append(conversation_id)
        messages[0]["content"] = "changed"
        return "Hello."

    state = play(vandal, CASES[0])
    assert [message["content"] for message in state["messages"][:2]] == ["Message 0", "Hello."]
    assert len(state["messages"]) == 6
    assert len(set(ids[:3])) == 1
    assert ids[3] != ids[0]
    assert "novice" not in ids[0]
