"""Nodes that any suite uses: the assistant's turn, an aside, and the judge's verdict."""

from collections.abc import Awaitable, Callable
from operator import attrgetter
from typing import Any

from langchain_core.runnables import Runnable

from knowsim._graph.base import Node, Update
from knowsim._graph.setup import Setup
from knowsim._graph.state import State, topic_of, turns_taken
from knowsim._judges import Judge
from knowsim._judges.judge import GraphJudge
from knowsim._learner.controls import control_reply
from knowsim._learner.knowledge import KnowledgeState
from knowsim._models import Message, Reply
from knowsim._records.conversation import Aside, episode_of, verdict_update, with_asides
from knowsim._util.errors import InputError

JudgeOf = Callable[[Setup], Judge | None]


class JudgeNode(Node):
    """A node that says which judge it will run, so that a bound graph can show a debate inside it."""

    judge_in: JudgeOf

    @classmethod
    def running(cls, judge_in: JudgeOf) -> Callable[[Callable[[Any, Setup], Awaitable[Update]]], Node]:
        def made(work: Callable[[Any, Setup], Awaitable[Update]]) -> Node:
            node = cls(work)
            node.judge_in = judge_in
            return node

        return made


def once_for_each_setup(build: JudgeOf) -> JudgeOf:
    def built(setup: Setup) -> Judge | None:
        # Kept as a cached property is, and so for as long as the setup lives.
        if (key := f"_{build.__name__}") not in vars(setup):
            vars(setup)[key] = build(setup)
        return vars(setup)[key]

    return built


@Node
async def assistant(state: State, setup: Setup) -> Update:
    """The assistant replies. It gets copied messages and an opaque id, and nothing else."""
    reason, last = state.get("stop_reason"), [m["role"] for m in state.get("messages", [])[-1:]]
    if reason and last != ["user"]:
        return {}
    if (given := state.get("reply")) is not None:
        return {"messages": [{"role": "assistant", "content": given}], "reply": None}
    if not (messages := state.get("messages")):
        raise InputError("The assistant node needs `messages` to reply to.")
    asides = state.get("asides")
    reply = await _reply(with_asides(messages, asides) if asides else messages, state, setup)
    update: Update = {"messages": [{"role": "assistant", "content": reply.text}]}
    if reply.ending != "stop":
        update["endings"] = [{"turn": turns_taken(state) + 1, "ending": reply.ending}]
    return update


async def _reply(heard: list[Message], state: State, setup: Setup) -> Reply:
    if (control := setup._assistant._control) is None:
        return await setup._assistant._reply(heard)
    if "topic" not in state:
        raise InputError(f"control:{control} is built from a topic, and this conversation has none.")
    known = KnowledgeState(**data) if (data := state.get("knowledge")) else None
    said = (state.get("move") or {}).get("belief")
    return Reply(control_reply(control, topic_of(state), heard, known, said, setup._rule))


def aside(words: str | Callable[[Any], str | None]) -> Node:
    """A node in which the user says `words` and the assistant replies, and that is not scored as teaching.

    `words` may be a function of the state, which returns None to say nothing. The exchange goes into
    `asides`. The assistant has it in its history; the learner, the analyst and the judge do not.
    """
    if not (callable(words) or (isinstance(words, str) and words.strip())):
        raise InputError(f"aside takes the user's words, or a function of the state, not {words!r}.")

    async def aside(state: State, setup: Setup) -> Update:
        turns, messages = turns_taken(state), state.get("messages", [])
        if (
            state.get("carried_on_at") == turns
            or (said := words(state) if callable(words) else words) is None
        ):
            return {}
        if not (isinstance(said, str) and said.strip()):
            raise InputError(f"An aside's function must return the user's words or None, not {said!r}.")
        if messages and messages[-1]["role"] == "user":
            raise InputError("An aside goes between turns, and here the user is waiting for a reply.")
        heard = [*with_asides(messages, state.get("asides", ())), Message(role="user", content=said)]
        reply = await _reply(heard, state, setup)
        return {"asides": [Aside(after=turns, user=said, assistant=reply.text, ending=reply.ending)]}

    return Node(aside)


@JudgeNode.running(attrgetter("_judge"))
async def judge(state: State, setup: Setup) -> Update:
    """The setup's judge, panel or debate scores the conversation."""
    return verdict_update(await setup._judge.ajudge(episode_of(state)), state) if setup._judge else {}


def judge_with(own: Judge) -> Runnable[Any, Update]:
    """A judge node that uses this judge, panel or debate, whatever the setup names."""
    if not isinstance(own, Judge):
        raise InputError(f"judge_with takes a judge made by knowsim.judges, not {own!r}.")
    if isinstance(own, GraphJudge):
        return own.graph

    async def judge(state: State, setup: Setup) -> Update:
        return verdict_update(await own.ajudge(episode_of(state)), state)

    node = Node(judge)
    vars(node)["own_judge"] = own
    return node


def own_judge(graph: Any) -> Judge | None:
    """The one judge that a graph has in place of its setup's."""
    nodes = [spec.runnable for spec in graph.builder.nodes.values()]
    owned = [getattr(getattr(node, "builder", node), "own_judge", None) for node in nodes]
    found: list[Judge] = list(filter(None, owned))
    return found[0] if len(found) == 1 and not any(isinstance(node, JudgeNode) for node in nodes) else None
