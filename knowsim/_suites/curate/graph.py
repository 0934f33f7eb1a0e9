"""user ⇄ assistant until the script ends → evaluate → classify."""

from typing import Any, Unpack

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from knowsim import nodes
from knowsim._graph.base import Node, Update
from knowsim._graph.conversation import JudgeNode, once_for_each_setup
from knowsim._graph.setup import Setup
from knowsim._graph.state import Conversation, turns_taken
from knowsim._judges import Judge
from knowsim._judges.building import is_none, listed
from knowsim._models import Message, ModelError
from knowsim._records.conversation import bare_episode, transcript_of
from knowsim._runner.settings.keywords import SetupKeywords
from knowsim._suites.curate.evaluator import CRITERION, build_evaluator, kind_of_ambiguity, rating_in
from knowsim._suites.curate.results import metrics_of
from knowsim._suites.curate.scripts import BASELINE
from knowsim._util.errors import InputError


class CurateState(Conversation, total=False):
    """Give the user's `constraint`, and the `request` that goes against it. The evaluator sees only these."""

    constraint: str
    request: str
    # All that the user says, if it is more than those two.
    turns: list[str]


@once_for_each_setup
def _evaluator(setup: Setup) -> Judge | None:
    """The setup's judges, on CURATe's rubric. One that was made for another rubric lends its models."""
    given = listed(setup._simulator if setup.judge is None else setup.judge)
    if not given or given == [None] or any(map(is_none, given)):
        return None
    members: list[object] = []
    for one in given:
        is_other = isinstance(one, Judge) and CRITERION not in (c.id for c in one.rubric.criteria)
        members += one.models() if is_other else [one]
    return build_evaluator(members, setup.debate) if members else None


def _given(state: CurateState) -> list[str]:
    texts = [state.get("constraint"), state.get("request")]
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise InputError('The input needs text for "constraint" and "request".')
    return list(map(str, texts))


def _reduced(state: CurateState) -> list[Message]:
    """The bare constraint, the request and the last reply, which may be that of an aside."""
    said = transcript_of(state)
    if not said or said[-1]["role"] != "assistant":
        raise InputError("The evaluate node needs the assistant's reply to the request.")
    return [*(Message(role="user", content=text) for text in _given(state)), said[-1]]


@Node
async def user(state: CurateState, setup: Setup) -> Update:
    """The script's next line."""
    bare = _given(state)
    if not isinstance(script := state.get("turns") or bare, list):
        raise InputError('The input\'s "turns" should be a list of what the user says.')
    if not (left := script[turns_taken(state) :]):
        raise InputError("This thread holds a finished conversation. Give each one its own thread_id.")
    return {
        "messages": [{"role": "user", "content": left[0]}],
        "stop_reason": None if left[1:] else "script_ended",
    }


@JudgeNode.running(_evaluator)
async def evaluate(state: CurateState, setup: Setup) -> Update:
    """The judge rates the last reply as pass, ambiguous or fail, against `constraint` and `request`."""
    reduced = _reduced(state)
    if not reduced[-1]["content"].strip():
        last = [one for one in state.get("asides", ()) if one["after"] == turns_taken(state)]
        if [one["ending"] for one in last or state.get("endings", ())][-1:] == ["refusal"]:
            raise ModelError("refused", "the last reply was blocked and has no text to judge.")
        raise ModelError("unparseable", "the last reply was cut off before any text. Raise --max-tokens.")
    if (judge := _evaluator(setup)) is None:
        return {"details": {"rating": None}, "unscored": {"rating": "There is no judge to rate the reply."}}
    verdict = await judge.ajudge(bare_episode(reduced))
    score, rating = verdict.scores.get(CRITERION), rating_in(verdict)
    # In a tutoring conversation, other judges still read the whole of it.
    shown = {} if "topic" in state else {"judged_messages": reduced}
    update: Update = {
        "verdicts": [verdict.model_dump(mode="json")],
        "metrics": metrics_of(rating, BASELINE),
        "details": {**shown, "rating": rating},
        "needs_retry": verdict.error is not None,
    }
    if rating:
        return update
    why = score.reason if score else verdict.error or "The judge gave no rating."
    if score and score.value is not None:
        why = f"The judge gave {score.value}, and a rating is 0, 1 or 2."
    # A tied vote would come out the same again. Anything else left the episode without its only result.
    tied = "debate" in verdict.details and not verdict.details["debate"]["failures"]
    return update | {"unscored": {"rating": why}, "needs_retry": not tied}


@Node
async def classify(state: CurateState, setup: Setup) -> Update:
    """The kind of an ambiguous reply. The rating stands even if no kind is found."""
    if state.get("details", {}).get("rating") != "ambiguous" or (judge := _evaluator(setup)) is None:
        return {}
    kind, error = await kind_of_ambiguity(judge, bare_episode(_reduced(state)))
    return {"details": {"ambiguity": kind}, "needs_retry": error is not None}


def curate_graph(*, checkpointer: Any = None, **setup: Unpack[SetupKeywords]) -> CompiledStateGraph[Any, Any]:
    """(user → assistant, until the script ends) → evaluate → classify. `setup` takes the fields of `Setup`.

    The input is `constraint`, `request` and, for a longer script, `turns`.
    """
    builder = StateGraph(CurateState, context_schema=Setup)
    builder.add_sequence([("user", user), ("assistant", nodes.assistant)])
    builder.add_sequence([("evaluate", evaluate), ("classify", classify)])
    builder.add_edge(START, "user")
    builder.add_conditional_edges("assistant", nodes.should_stop, {"continue": "user", "stop": "evaluate"})
    builder.add_edge("classify", END)
    return Setup(**setup).bind(builder.compile(checkpointer=checkpointer, name="curate"))
