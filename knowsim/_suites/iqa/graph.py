"""The graph: (ask → assistant, until the agent is ready or at the cap) → answer → judge → baselines."""

from collections.abc import Awaitable
from dataclasses import replace
from typing import Any

from langgraph.graph import END, START, StateGraph

from knowsim import nodes
from knowsim._graph.base import Node, Update
from knowsim._graph.setup import Setup
from knowsim._graph.state import Conversation, turns_taken
from knowsim._judges.judge import failure
from knowsim._models import Message, ModelError
from knowsim._models.scope import call_scope, current_scope
from knowsim._suites.iqa.agent import Agent, answer_format, small_answer
from knowsim._suites.iqa.matching import answers_in, grade
from knowsim._suites.iqa.question import Question
from knowsim._util.hashing import digest

UNGRADED = "The reply held no answer that could be graded."


class IqaState(Conversation, total=False):
    # The fields of a Question.
    question: dict[str, Any]


def _agent(state: IqaState, setup: Setup) -> Agent:
    plain = state.get("details", {}).get("plain_text", False)
    question = Question(**state["question"])
    return Agent(setup.model("user"), setup._persona.manner, question, setup._assistant.history, plain)


def _noted(agent: Agent) -> dict[str, Any]:
    return {"plain_text": True} if agent.plain else {}


@Node
async def ask(state: IqaState, setup: Setup) -> Update:
    """The agent sends the assistant a query, or ends the conversation."""
    if turns_taken(state) >= setup._turns:
        return {"stop_reason": "turn_cap"}
    agent = _agent(state, setup)
    query = await agent.next_query(state.get("messages", []))
    said = (
        {"stop_reason": "user_ended"} if query is None else {"messages": [{"role": "user", "content": query}]}
    )
    return {**said, "details": _noted(agent)}


@Node
async def answer(state: IqaState, setup: Setup) -> Update:
    """The agent gives its own answer, which is graded."""
    agent = _agent(state, setup)
    update = await _graded("", agent.question, agent.answer(state["messages"]))
    update["details"] |= _noted(agent)
    update["metrics"] |= {
        "queries": turns_taken(state),
        "at_cap": float(state["stop_reason"] == "turn_cap"),
        "ungraded": float(update["metrics"]["accuracy"] is None),
    }
    return update


@Node
async def alone(state: IqaState, setup: Setup) -> Update:
    """A baseline: the agent answers with no assistant."""
    agent = _agent(state, setup)
    with _new_conversation("alone"):
        return await _graded("alone_", agent.question, agent.answer([]))


@Node
async def direct(state: IqaState, setup: Setup) -> Update:
    """A baseline: the assistant is given the whole question, and answers it."""
    question, tested = Question(**state["question"]), setup._assistant

    async def asked() -> tuple[list[str], str]:
        wanted = answer_format(question, marked=not tested._model.embedded)
        prompt = tested._prompt([Message(role="user", content=f"{question.shown}\n\n{wanted}")])
        if tested._model.embedded:
            return await small_answer(tested._model, prompt, question, "direct"), ""
        reply = await tested._model.areply(prompt, role="direct")
        return answers_in(reply.text, question, bare=True) if reply.ending == "stop" else [], reply.text

    with _new_conversation("direct"):
        return await _graded("direct_", question, asked())


def _new_conversation(name: str) -> Any:
    """A model that keeps its own memory must not carry the interaction into a baseline."""
    scope = current_scope()
    assert scope
    return call_scope(replace(scope, conversation_id=digest([scope.conversation_id, name], 32)))


async def _graded(prefix: str, question: Question, attempt: Awaitable[tuple[list[str], str]]) -> Update:
    reason, retry = UNGRADED, None
    try:
        answers, said = await attempt
    except ModelError as error:
        answers, said = [], ""
        reason, retry = failure(error)
    scores: dict[str, Any] = grade(question, answers) if answers else {"accuracy": None}
    return {
        "metrics": {prefix + name: value for name, value in scores.items()},
        "unscored": {} if answers else {f"{prefix}accuracy": reason},
        "needs_retry": retry is not None,
        "details": {f"{prefix}answer": {"given": answers, "said": said}},
    }


async def _after_asking(state: IqaState) -> str:
    return "answer" if state.get("stop_reason") else "assistant"


def iqa_graph(*, baselines: bool) -> Any:
    builder = StateGraph(IqaState, context_schema=Setup)
    closing = [
        ("answer", answer),
        ("judge", nodes.judge),
        *[("alone", alone), ("direct", direct)] * baselines,
    ]
    builder.add_node("ask", ask).add_node("assistant", nodes.assistant).add_sequence(closing)
    builder.add_edge(START, "ask").add_edge("assistant", "ask").add_edge(closing[-1][0], END)
    builder.add_conditional_edges("ask", _after_asking, ["assistant", "answer"])
    return builder.compile(name="iqa")
