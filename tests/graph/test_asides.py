"""An exchange that is not scored as teaching."""

import pytest
from langgraph.graph import START, StateGraph

import knowsim
from knowsim import nodes

SCRIPTED = {"user": "control:scripted", "analyst": "control:exact", "turns": 3, "probe": False}


def chatty():
    builder = StateGraph(knowsim.State, context_schema=knowsim.Setup)
    between = nodes.aside(lambda state: "MIDDLE" if len(state["steps"]) == 1 else None)
    turn = [nodes.user, nodes.assistant, nodes.analyst, nodes.learn]
    builder.add_sequence([nodes.begin, ("first", nodes.aside("<b>FIRST")), *turn, ("between", between)])
    builder.add_edge(START, "begin").add_node(nodes.score)
    builder.add_conditional_edges("between", nodes.should_stop, {"continue": "user", "stop": "score"})
    return builder.compile()


def counting(messages):
    return f"Reply to {len(messages)} messages."


def test_an_aside_changes_no_score_even_if_its_reply_teaches():
    setup = knowsim.Setup(assistant="control:ideal", **SCRIPTED)
    state, usual = (
        one.invoke({"topic": "seasons"}, context=setup) for one in (chatty(), knowsim.tutoring_graph())
    )
    assert all(state[key] == usual[key] for key in ("messages", "steps", "metrics"))
    assert [one["after"] for one in state["asides"]] == [0, 1]


def test_forks_rewards_replays_and_pages_keep_their_place(tmp_path):
    case = {"topics": "seasons", "levels": "novice", "graph": chatty()}
    run = knowsim.run(assistants=counting, out=tmp_path / "run", **case, **SCRIPTED)
    (episode,) = run.episodes()
    replies = [f"Reply to {count} messages." for count in (3, 7, 9)]
    assert [one["content"] for one in episode.messages[1::2]] == replies
    assert [len(row["prompt"]) for row in knowsim.rewarded_turns(run)] == [3, 7, 9]
    page = episode._repr_html_()
    assert (
        page.index("&lt;b&gt;FIRST") < page.index(replies[0]) < page.index("MIDDLE") < page.index(replies[1])
    )
    assert knowsim.replay(run.folder)
    forked = knowsim.fork(run.folder, assistants=counting, graph=chatty(), out=tmp_path / "fork")
    branches = list(forked.episodes())
    assert len(branches) > 3 and {one.error for one in branches} == {None}
    assert all(
        (one.messages, one.details["asides"]) == (episode.messages, episode.details["asides"])
        for one in branches
    )


def test_an_aside_cannot_cut_into_a_turn():
    with pytest.raises(knowsim.InputError, match="between turns"):
        nodes.aside("Hello.").invoke({"messages": [("user", "Why?")]})
