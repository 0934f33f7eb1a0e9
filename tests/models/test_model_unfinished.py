"""Replies that look whole, and must not be scored."""

import asyncio

import pytest
from fake_server import FakeServer, completion
from langchain_core.messages import AIMessage, RemoveMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

import knowsim
from knowsim._models import ModelError, load_model


def test_the_preamble_to_a_tool_call_is_no_reply():
    calls = [{"id": "1", "type": "function", "function": {"name": "search", "arguments": "{}"}}]
    with (
        FakeServer(lambda request: completion("Let me check.", "tool_calls", tool_calls=calls)) as server,
        pytest.raises(ModelError, match="ended on a call to a tool"),
    ):
        asyncio.run(load_model(server.spec()).areply("Is it open?"))


@pytest.mark.parametrize(
    ("prompt", "cap"), [("潮" * 5461, 4096), ("A long afternoon. " * 475, 2000)], ids=["ja", "en"]
)
def test_a_cut_is_noticed_where_the_count_looks_usual(prompt, cap):
    def cutting(request):
        text = request["messages"][0]["content"]
        return completion("Yes.", usage=(min(cap, len(text) // (4 if text.isascii() else 1)), 2))

    with FakeServer(cutting) as server, pytest.raises(ModelError, match="cut the prompt"):
        model = load_model(server.spec())
        model.ask("A long afternoon. " * 100)
        model.ask(prompt)


def test_a_graph_is_not_scored_on_its_reply_to_the_turn_before(tmp_path):
    def guard(state):
        *earlier, last = state["messages"]
        return {"messages": [RemoveMessage(id=last.id) if earlier else AIMessage("The axis leans.")]}

    graph = StateGraph(MessagesState).add_node(guard).add_edge(START, "guard").compile(InMemorySaver())
    roles = {"user": "control:scripted", "analyst": "control:exact", "judge": "none"}
    run = knowsim.run(assistant=graph, topics="seasons", levels="novice", turns=2, out=tmp_path, **roles)
    (episode,) = run.episodes()
    assert "added no reply" in episode.error
