"""Python objects as the system under test."""

import asyncio
import contextvars
import threading
from typing import TypedDict

import pytest
from fake_server import CUT, FakeServer, Raw, error, in_order
from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda
from langchain_core.runnables.config import var_child_runnable_config
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from knowsim._models import ModelError, Reply, load_model
from knowsim._models.scope import CallScope, call_scope, current_scope
from knowsim._util.errors import InputError, RunStopped

hidden = contextvars.ContextVar("hidden", default=None)


def graph_of(node, state=MessagesState, **options):
    return StateGraph(state).add_node("only", node).add_edge(START, "only").compile(**options)


def as_coroutine(speak):
    async def bot(messages):
        return speak(messages)

    return bot


def as_stream(speak):
    async def bot(messages):
        for letter in speak(messages):
            yield letter

    return bot


def as_chat(speak):
    class Chat(FakeListChatModel):
        def _call(self, messages, *args, **kwargs):
            return speak(messages)

    return Chat(responses=[])


FORMS = {
    "function": lambda speak: speak,
    "coroutine": as_coroutine,
    "stream": as_stream,
    "chat model": as_chat,
    "runnable": RunnableLambda,
    "chain": lambda speak: ChatPromptTemplate([("placeholder", "{messages}")]) | as_chat(speak),
    "graph": lambda speak: graph_of(lambda state: {"messages": [("ai", speak(state["messages"]))]}),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_target_sees_the_words_and_no_hidden_state(form):
    seen = []

    def speak(messages):
        config = var_child_runnable_config.get() or {}
        seen.append((repr(messages), repr(config), hidden.get(), current_scope()))
        return "Hello"

    class Outer(TypedDict):
        said: Reply

    model = load_model(FORMS[form](speak))

    async def turn(state):
        hidden.set("PRIVATE")
        return {"said": await model.areply([{"role": "user", "content": "Why?", "level": "PRIVATE"}])}

    with call_scope(CallScope("opaque", 0)):
        state = asyncio.run(graph_of(turn, Outer).ainvoke({}, {"configurable": {"level": "PRIVATE"}}))
    assert state["said"] == Reply("Hello")
    [(messages, config, variable, scope)] = seen
    assert "Why?" in messages
    assert "PRIVATE" not in messages + config
    assert variable is scope is None


def test_a_function_gets_copies_and_the_conversation_id():
    def bot(messages, conversation_id):
        messages[0]["content"] = "Changed"
        return {"role": "assistant", "content": conversation_id}

    messages = [{"role": "user", "content": "Hi"}]
    with call_scope(CallScope("opaque", 0)):
        assert load_model(bot).reply(messages).text == "opaque"
    assert messages[0]["content"] == "Hi"


def test_a_graph_with_memory_hears_each_turn_once():
    def count(state):
        return {"messages": [("ai", str(len(state["messages"])))]}

    model, second = load_model(graph_of(count, checkpointer=InMemorySaver())), ["a", ("ai", "1"), "b"]
    with call_scope(CallScope("opaque", 0)):
        assert [model.reply(said).text for said in (["a"], second, second)] == ["1", "3", "3"]


def test_a_script_replies_by_turn():
    model = load_model(["One", "Two"])
    assert [model.reply(["Hi", ("ai", "x")] * n + ["Hi"]).text for n in (0, 0, 1, 2)] == ["One"] * 2 + [
        "Two"
    ] * 2


def test_a_file_is_loaded(tmp_path):
    (tmp_path / "bot.py").write_text("def bot(messages):\n    return 'Hello'\n", encoding="utf-8")
    assert load_model(f"{tmp_path / 'bot.py'}:bot").ask("Hi") == "Hello"


@pytest.mark.parametrize("output", [None, 7, {"answer": "x"}, [{"role": "user", "content": "Hi"}]])
def test_an_output_that_is_no_reply_is_an_error(output):
    with pytest.raises(ModelError) as caught:
        load_model(lambda messages: output).reply("Hi")
    assert caught.value.kind == "unparseable"


@pytest.mark.parametrize(
    ("raised", "caught"),
    [(KeyError, ModelError), (SystemExit, ModelError), (StopIteration, ModelError), (RunStopped, RunStopped)],
)
def test_a_crash_is_reported_and_not_retried(raised, caught):
    tries = []

    def bot(messages):
        tries.append(messages)
        raise raised("Oops")

    with pytest.raises(caught):
        load_model(bot).reply("Hi")
    assert len(tries) == 1


def test_a_hung_function_times_out():
    release = threading.Event()
    with pytest.raises(ModelError, match="no reply within"):
        load_model(lambda messages: release.wait(), timeout=0.05).reply("Hi")
    release.set()


@pytest.mark.parametrize("target", [lambda: "Hi", StateGraph(MessagesState), FakeListChatModel])
def test_an_unusable_target_is_refused_on_loading(target):
    with pytest.raises(InputError):
        load_model(target)


def test_chat_openai_keeps_its_settings_and_survives_faults():
    replies = CUT, Raw(200, ""), error(400, "Unknown field max_completion_tokens"), "Hello"
    with FakeServer(in_order(*replies)) as server:
        settings = {"temperature": 0.3, "max_tokens": 50, "extra_body": {"top_k": 4}, "max_retries": 0}
        model = load_model(ChatOpenAI(model="m", base_url=server.url, api_key="none", **settings))
        assert model.with_defaults(temperature=0).ask("Hi") == "Hello"
    assert server.requests[-1].items() >= {"temperature": 0.3, "max_tokens": 50, "top_k": 4}.items()
    assert "max_completion_tokens" not in server.requests[-1]
    assert model.name == f"ChatOpenAI:m@{server.url}"
