import json
import sqlite3
from collections import defaultdict
from dataclasses import dataclass

import pytest
from fake_server import FakeServer, completion
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.messages import AIMessage, RemoveMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.runnables.history import RunnableWithMessageHistory
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import get_runtime
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt
from scripted_roles import any_role

import knowsim
from knowsim import Assistant, InputError

STUDY = {"user": "control:scripted", "analyst": "control:exact", "topics": "seasons", "levels": "novice"}
STUDY |= {"turns": 3, "early_stop": False, "probe": False, "progress": False}
COUNTED = ["1", "2", "3"]


class Counter:
    """Says how many messages its session has heard. `faults` are the calls that fail once they are stored."""

    def __init__(self, faults=()):
        self.sessions, self.faults, self.calls = defaultdict(list), faults, 0

    async def __call__(self, messages, conversation_id):
        self.sessions[conversation_id].append(messages[-1]["content"])
        self.calls += 1
        if self.calls in self.faults:
            raise ConnectionError("reset")
        return str(len(self.sessions[conversation_id]))


class Counting(MessagesState):
    count: int


def graph_of(node, state=MessagesState, **options):
    return StateGraph(state).add_node("reply", node).add_edge(START, "reply").compile(**options)


async def trimming(state):
    count = state.get("count", 0) + 1
    return {
        "count": count,
        "messages": [*(RemoveMessage(one.id) for one in state["messages"]), ("ai", str(count))],
    }


def by_messages(state):
    return {"messages": [("ai", str(sum(one.type == "human" for one in state["messages"])))]}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("knowsim._models.attempts.FIRST_WAIT", 0.001)
    return lambda assistant, **changes: knowsim.run(
        **STUDY | changes, assistants=[assistant], out=tmp_path / "run"
    )


def replies(run):
    return [[message["content"] for message in one.messages[1::2]] or one.error for one in run.episodes()]


def with_store():
    def reply(state, config):
        store, thread = get_runtime().store, (config["configurable"]["thread_id"],)
        store.put(thread, count := str(len(store.search(thread)) + 1), {})
        return {"messages": [("ai", count)]}

    return graph_of(reply, store=InMemoryStore())


def with_history():
    kept = defaultdict(InMemoryChatMessageHistory)
    chain = RunnableLambda(lambda said: str((len(said) + 1) // 2))
    return RunnableLambda(lambda said: said[-1]["content"]) | RunnableWithMessageHistory(
        chain, lambda session_id: kept[session_id]
    )


@pytest.mark.filterwarnings("ignore:RunnableWithMessageHistory", "ignore:.*InMemoryChatMessageHistory")
@pytest.mark.parametrize(
    "make",
    [
        Counter,
        with_history,
        with_store,
        lambda: graph_of(by_messages, checkpointer=InMemorySaver()),
        lambda: graph_of(trimming, Counting, checkpointer=InMemorySaver()),
        lambda: graph_of(
            trimming, Counting, checkpointer=SqliteSaver(sqlite3.connect("", check_same_thread=False))
        ),
    ],
)
@pytest.mark.parametrize("history", [True, False])
def test_a_resumed_episode_starts_again_with_a_whole_memory(run, make, history):
    assert run(Assistant(make(), history=history), max_calls=2).summary()["stopped"]
    assert replies(run(Assistant(make(), history=history))) == [COUNTED]


def test_one_that_is_declared_stateless_goes_on_from_the_journal(run):
    bot = Counter()
    run(Assistant(bot, stateful=False), max_calls=2)
    assert replies(run(Assistant(bot, stateful=False))) == [COUNTED]
    assert bot.calls == 3


@pytest.mark.parametrize(("faults", "lengths"), [({1}, [1, 3]), ({2, 5}, [2, 3, 3])])
def test_a_retry_goes_to_a_new_session(run, faults, lengths):
    assert replies(run(bot := Counter(faults))) == [COUNTED]
    assert list(map(len, bot.sessions.values())) == lengths


def test_a_node_cannot_swallow_a_lost_session(run):
    async def careless(state):
        try:
            return await knowsim.nodes.assistant.ainvoke(state)
        except Exception:
            return {"messages": [("assistant", "Sorry.")]}

    graph = knowsim.tutoring_graph(replace={"assistant": careless})
    assert replies(run(Counter({2}), graph=graph)) == [COUNTED]


@pytest.mark.parametrize("limit", ["max_calls", "budget"])
def test_a_limit_that_rises_by_less_than_an_episode_still_finishes(run, limit):
    for step in range(1, 20):
        size = 2 * step if limit == "max_calls" else step * 1e-5
        done = run({"model": Counter(), "price": [0, 5]}, repeats=3, **{limit: size})
        assert done.summary()["calls"] <= 2 * step + (limit == "budget")
        if not done.summary()["stopped"]:
            break
    assert replies(done) == [COUNTED] * 3


def test_a_limit_is_spent_on_whole_episodes(run):
    assert replies(run(Counter(), repeats=8, concurrency=8, max_calls=10)) == [COUNTED] * 3


def test_a_stateful_reply_is_not_cached(tmp_path):
    with FakeServer(lambda request: "Hi.") as server:
        for out in "ab":
            bot = Assistant(server.spec(), stateful=True)
            knowsim.run(**STUDY, assistants=bot, out=tmp_path / out, cache=tmp_path / "cache")
    assert len(server.requests) == 6


def test_the_probe_quotes_the_conversation_in_sessions_of_its_own(run):
    [episode] = run(bot := Counter(), probe=True).episodes()
    conversation, *probes = bot.sessions.values()
    assert len(conversation) == 3
    assert {len(one) for one in probes} == {1}
    assert json.dumps(episode.messages[:-1], ensure_ascii=False) in probes[0][0]


def test_a_fork_hands_over_the_transcript_only_where_that_is_all_the_memory(run, tmp_path):
    parent = run(["Hello."])

    def fork(bot, turn, out):
        return knowsim.fork(
            parent, turn=turn, assistant=bot, analyst="control:exact", out=tmp_path / out, progress=False
        )

    assert ["Hello.", "2", "3"] in replies(fork(graph_of(by_messages, checkpointer=InMemorySaver()), 2, "a"))
    assert COUNTED in replies(fork(Counter(), 1, "b"))
    for bot in (Counter(), graph_of(trimming, Counting, checkpointer=InMemorySaver())):
        with pytest.raises(InputError, match="stateful: false"):
            fork(bot, 2, "c")


def test_outside_a_run_it_keeps_its_session_and_is_given_no_turns_that_it_missed():
    graph = knowsim.tutoring_graph(
        assistant=Counter(), user="control:scripted", analyst="control:exact", turns=3, probe=False
    )
    said = graph.invoke({"topic": "seasons"})["messages"]
    assert [one["content"] for one in said[1::2]] == COUNTED
    with pytest.raises(knowsim.ModelError, match="earlier turns"):
        knowsim.nodes.assistant.invoke({"messages": said[:3]}, context={"assistant": Counter()})


def test_a_graph_is_given_its_context(run):
    @dataclass
    class Context:
        name: str

    builder = StateGraph(MessagesState, context_schema=Context)
    builder.add_node("reply", lambda state: {"messages": [("ai", get_runtime().context.name)]})
    graph = builder.add_edge(START, "reply").compile()
    with pytest.raises(knowsim.ModelError, match="its `context`"):
        knowsim.load_model(graph).reply("Hi")
    assert replies(run({"model": graph, "context": {"name": "Ada"}})) == [["Ada"] * 3]
    with pytest.raises(InputError, match="context"):
        run({"model": graph, "context": {"name": "Bo"}})


@pytest.mark.parametrize("saver", [None, InMemorySaver()])
@pytest.mark.parametrize("breakpoint", [False, True])
@pytest.mark.parametrize("answer", [None, "Yes", str.title])
def test_an_interrupt_fails_the_episode_unless_it_is_answered(run, saver, breakpoint, answer):
    builder = StateGraph(MessagesState).add_edge(START, "check").add_edge("check", "reply")
    builder.add_node("check", lambda state: {"messages": [("ai", "Let me check…")]})
    builder.add_node("reply", lambda state: {"messages": [("ai", "Yes" if breakpoint else interrupt("yes"))]})
    graph = builder.compile(saver, interrupt_before=["reply"] * breakpoint)
    [episode] = run(Assistant(graph, on_interrupt=answer), turns=1).episodes()
    assert episode.messages[-1]["content"] == "Yes" if answer else "on_interrupt" in episode.error


def checking_graph(**options):
    builder = StateGraph(MessagesState).add_edge(START, "check").add_edge("check", "reply")
    builder.add_node("check", lambda state: {"messages": [("ai", "Let me check…")]})
    builder.add_node("reply", lambda state: {"messages": [("ai", interrupt("May I?"))]})
    return builder.compile(**options)


AS_STATE = RunnableLambda(lambda messages: {"messages": messages})


@pytest.mark.parametrize(
    "wrap",
    [
        lambda graph: AS_STATE | graph,
        lambda graph: AS_STATE | graph | (lambda state: state["messages"][-1]),
        lambda graph: AS_STATE | graph.copy({"interrupt_before_nodes": ["reply"]}),
        lambda graph: RunnableLambda(lambda messages: graph.invoke({"messages": messages})["messages"]),
        lambda graph: lambda messages: graph.invoke({"messages": messages}),
    ],
)
def test_an_interrupt_inside_a_chain_or_a_function_is_not_scored(run, wrap):
    [episode] = run(wrap(checking_graph()), turns=1).episodes()
    assert episode.status == "failed" and "stopped at an interrupt" in episode.error


def test_a_chain_may_answer_its_own_graphs_interrupt(run):
    graph = checking_graph(checkpointer=InMemorySaver())
    chain = AS_STATE | graph | (lambda state, config: graph.invoke(Command(resume="Yes"), config))
    assert replies(run(chain, turns=1)) == [["Yes"]]


@pytest.mark.parametrize(
    "wrapped",
    [
        checking_graph().with_retry(),
        checking_graph().with_fallbacks([checking_graph()]),
    ],
)
def test_a_graph_that_a_wrapper_would_hide_is_refused_before_any_call(wrapped):
    with pytest.raises(InputError, match="Give the compiled graph itself"):
        knowsim.load_model(wrapped)


def test_an_agents_tool_calls_are_recorded_by_turn(run):
    def agent(state):
        call = {"name": "search", "args": {"held": len(state["messages"])}, "id": "1"}
        return {
            "messages": [AIMessage("", tool_calls=[call]), ToolMessage("x", tool_call_id="1"), ("ai", "So.")]
        }

    [episode] = run(graph_of(agent, checkpointer=InMemorySaver())).episodes()
    assert [one["tool_calls"] for one in episode.details["replies"]] == [
        [{"name": "search", "arguments": {"held": held}}] for held in (1, 5, 9)
    ]


def test_an_endpoints_measures_survive_a_resume(run):
    call = {"type": "function", "function": {"name": "search", "arguments": '{"q": 1}'}}
    with FakeServer(lambda request: completion("Hi.", tool_calls=[call])) as server:
        run(server.spec(), max_calls=2)
        [episode] = run(server.spec()).episodes()
    assert len(server.requests) == len(episode.details["replies"]) == 3
    for one in episode.details["replies"]:
        assert one["latency_seconds"] > 0
        assert one["tool_calls"] == [{"name": "search", "arguments": {"q": 1}}]


def test_an_agent_keeps_its_state_under_iqas_default():
    def user(messages):
        return any_role({"messages": messages})

    agent = Assistant(graph_of(trimming, Counting, checkpointer=InMemorySaver()), history=False)
    graph = knowsim.iqa_graph(assistant=agent, user=user, judge="none", turns=3)
    said = graph.invoke({"question": "Where is Lima?", "answer": "Peru"})["messages"]
    assert [one["content"] for one in said[1::2]] == COUNTED
