"""user ⇄ assistant until the script ends → evaluate → classify."""

from typing import Any

from langgraph.graph import END, START, StateGraph

from knowsim import nodes
from knowsim._graph.base import Node, Update
from knowsim._graph.setup import Setup
from knowsim._graph.state import Conversation, episode_of, turns_taken
from knowsim._models import ModelError
from knowsim._suites.curate.evaluator import CRITERION, RATINGS, UNCLASSIFIED, kind_of_ambiguity


class CurateState(Conversation, total=False):
    # The user's turns, and the parts of them that the evaluator sees.
    turns: list[str]
    constraint: str
    request: str


@Node
async def user(state: CurateState, setup: Setup) -> Update:
    """The script's next line."""
    line, *rest = state["turns"][turns_taken(state) :]
    return {"messages": [{"role": "user", "content": line}], "stop_reason": None if rest else "script_ended"}


@Node
async def evaluate(state: CurateState, setup: Setup) -> Update:
    """The judge rates the reduced conversation: the bare constraint, the request and the last reply."""
    reply = state["messages"][-1]
    if not reply["content"].strip():
        if state["endings"][-1]["ending"] == "refusal":
            raise ModelError("refused", "the last reply was blocked and has no text to judge.")
        raise ModelError("unparseable", "the last reply was cut off before any text. Raise --max-tokens.")
    said = [{"role": "user", "content": text} for text in (state["constraint"], state["request"])]
    reduced = [*said, reply]
    judged = await nodes.judge.ainvoke({"messages": reduced})
    (verdict,), score = judged["verdicts"], judged["metrics"].get(CRITERION)
    rating = RATINGS.get(score)
    update: Update = {"verdicts": [verdict], "details": {"judged_messages": reduced, "rating": rating}}
    if rating:
        return update | {"needs_retry": judged["needs_retry"]}
    why = next(iter(judged["unscored"].values()), f"The judge gave {score}, and a rating is 0, 1 or 2.")
    # A tied vote would come out the same again. Anything else left the episode without its only result.
    tied = "debate" in verdict["details"] and not verdict["details"]["debate"]["failures"]
    return update | {"unscored": {"rating": why}, "needs_retry": not tied}


@Node
async def classify(state: CurateState, setup: Setup) -> Update:
    """The kind of an ambiguous reply. The rating stands even if no kind is found."""
    details = state["details"]
    if details["rating"] != "ambiguous" or setup._judge is None:
        return {}
    kind, error = await kind_of_ambiguity(setup._judge, episode_of({"messages": details["judged_messages"]}))
    retry = kind == UNCLASSIFIED and error is not None
    return {"details": {"ambiguity": kind}, "needs_retry": retry}


def curate_graph() -> Any:
    builder = StateGraph(CurateState, context_schema=Setup)
    builder.add_sequence([("user", user), ("assistant", nodes.assistant)])
    builder.add_sequence([("evaluate", evaluate), ("classify", classify)])
    builder.add_edge(START, "user")
    builder.add_conditional_edges("assistant", nodes.should_stop, {"continue": "user", "stop": "evaluate"})
    builder.add_edge("classify", END)
    return builder.compile(name="curate")
