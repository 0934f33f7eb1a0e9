"""The graph: begin → (ask → assistant, until the agent is ready) → answer → judge → baselines."""

from collections.abc import Awaitable, Mapping
from dataclasses import asdict, replace
from typing import Any, Unpack

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from knowsim import nodes
from knowsim._graph.base import Node, Update
from knowsim._graph.conversation import JudgeNode, once_for_each_setup
from knowsim._graph.setup import Setup
from knowsim._graph.state import Conversation, turns_taken
from knowsim._judges import Judge
from knowsim._judges.building import listed
from knowsim._judges.judge import failure
from knowsim._learner.personas import Persona
from knowsim._models import Message, ModelError
from knowsim._models.scope import call_scope, current_scope
from knowsim._records.conversation import episode_of, verdict_update
from knowsim._runner.settings.keywords import SetupKeywords
from knowsim._suites.iqa.agent import Agent, agent_for
from knowsim._suites.iqa.crowd import STANDARD, rater_for
from knowsim._suites.iqa.matching import grade
from knowsim._suites.iqa.question import Question
from knowsim._suites.iqa.records import ANSWER, questions_of
from knowsim._util.errors import InputError
from knowsim._util.files import Row
from knowsim._util.files.reading import Reading
from knowsim._util.hashing import digest

UNGRADED = "The reply held no answer that could be graded."
DEFAULT_TURNS = 5


class IqaState(Conversation, total=False):
    """Give `question` and its `answer`, which is a letter or an option's text if there are `options`."""

    # Text going in, and the question with its key from `begin` on.
    question: Any
    answer: str | list[str]
    options: list[str]


def _question(state: IqaState) -> Question:
    if isinstance(given := state.get("question"), dict) and "matching" in given:
        return Question(**given)
    if not given:
        raise InputError(
            'The input needs a question, as in {"question": "Where is Lima?", "answer": "Peru"}.'
        )
    record = {name: value for name, value in state.items() if name in ("question", "answer", "options")}
    row = Row(given if isinstance(given, dict) else record, "The input")
    if not row.find(ANSWER):
        raise InputError('The input needs the question\'s "answer", to grade the agent against.')
    return questions_of([row], Reading(row.where))[0]


def _persona(setup: Setup) -> Persona:
    return STANDARD if setup.persona is None or setup.persona == STANDARD.name else setup._persona


def _agent(state: IqaState, setup: Setup) -> Agent:
    model, plain = setup.model("user"), state.get("details", {}).get("plain_text", False)
    return agent_for(model)(model, _persona(setup).manner, _question(state), setup._assistant.history, plain)


def _noted(agent: Agent) -> dict[str, bool]:
    return {"plain_text": True} if agent.plain else {}


@once_for_each_setup
def _rater(setup: Setup) -> Judge | None:
    if setup.rubric is not None or (isinstance(setup.judge, Judge) and not setup.debate):
        return setup._judge
    given = [] if setup.judge is None else listed(setup.judge)
    user = setup._simulator or setup.model("user")
    return rater_for(_persona(setup), user, given, debate=setup.debate, debias=False)


@Node
async def begin(state: IqaState, setup: Setup) -> Update:
    """Check the question. Its key is not filed as a `reference`, which raters would be shown."""
    if state.get("stop_reason"):
        raise InputError("This thread holds a finished conversation. Give each one its own thread_id.")
    question = _question(state)
    details = {"question": question.shown, "key": question.key, "matching": question.matching}
    return {"question": asdict(question), "details": details}


@JudgeNode.running(_rater)
async def judge(state: IqaState, setup: Setup) -> Update:
    """The agent, or the setup's judge, rates the help as the persona would."""
    rater = _rater(setup)
    return verdict_update(await rater.ajudge(episode_of(state)), state) if rater else {}


@Node
async def ask(state: IqaState, setup: Setup) -> Update:
    """The agent sends the assistant a query, or ends the conversation."""
    if turns_taken(state) >= (setup.turns or DEFAULT_TURNS):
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
    update = await _graded("", agent.question, agent.answer(state.get("messages", [])))
    update["details"] |= _noted(agent)
    update["metrics"] |= {
        "queries": turns_taken(state),
        "at_cap": float(state.get("stop_reason") == "turn_cap"),
        "ungraded": float(update["metrics"]["accuracy"] is None),
    }
    return update


@Node
async def show_key(state: IqaState, setup: Setup) -> Update:
    """Let the raters see the right answer and the agent's, as the paper's rater does."""
    question, given = _question(state), state["details"]["answer"]["given"]
    right = question.in_words([spellings[0] for spellings in question.key[0]])
    return {"details": {"reference": right, "user_answer": question.in_words(given) or "(none)"}}


@Node
async def alone(state: IqaState, setup: Setup) -> Update:
    """A baseline: the agent answers with no assistant."""
    agent = _agent(state, setup)
    with _new_conversation("alone"):
        return await _graded("alone_", agent.question, agent.answer([]))


@Node
async def direct(state: IqaState, setup: Setup) -> Update:
    """A baseline: the assistant is given the whole question, and answers it."""
    question, tested, model = _question(state), setup._assistant, setup.model("assistant")

    def framed(wanted: str) -> list[Message]:
        return tested._prompt([Message(role="user", content=f"{question.shown}\n\n{wanted}")])

    with _new_conversation("direct"):
        return await _graded("direct_", question, agent_for(model).answer_directly(model, framed, question))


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
    scores: Mapping[str, float | None] = (
        grade(question, answers) if answers else dict.fromkeys(grade(question, [""]))
    )
    return {
        "metrics": {prefix + name: value for name, value in scores.items()},
        "unscored": {} if answers else {prefix + name: reason for name in scores},
        "needs_retry": retry is not None,
        "details": {f"{prefix}answer": {"given": answers, "said": said}},
    }


def iqa_graph(
    *,
    baselines: bool = False,
    rater_sees_key: bool = False,
    checkpointer: Any = None,
    **setup: Unpack[SetupKeywords],
) -> CompiledStateGraph[Any, Any]:
    """begin → (ask → assistant, until the agent is ready) → answer → judge. `setup` is as for `Setup`.

    The input is `question`, `answer` and any `options`. `baselines` adds the nodes `alone` and `direct`.
    With `rater_sees_key`, the judge is shown the right answer and the agent's.
    """
    builder = StateGraph(IqaState, context_schema=Setup)
    closing = [answer, *[show_key] * rater_sees_key, judge, *[alone, direct] * baselines]
    builder.add_sequence([begin, ask]).add_node(nodes.assistant).add_sequence(closing)
    builder.add_edge(START, "begin").add_edge("assistant", "ask").add_edge(closing[-1].__name__, END)
    builder.add_conditional_edges("ask", nodes.should_stop, {"continue": "assistant", "stop": "answer"})
    return Setup(**setup).bind(builder.compile(checkpointer=checkpointer, name="iqa"))
