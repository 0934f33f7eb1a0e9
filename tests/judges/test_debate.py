import operator
import re
from typing import Annotated, TypedDict

import pytest
from judge_scripts import CLEAR, Scripted, chat, down, episode, tutoring
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

from knowsim import ModelError, judges


def overflow():
    return ModelError("context_overflow", "too long")


def heard(model):
    """For each of the model's prompts, the remarks that were in it."""
    return [sorted(re.findall(r"\w+-said-\d", prompt)) for prompt in model.prompts]


def trio():
    return Scripted("a", 1), Scripted("b", 3), Scripted("c", 5)


FIRST = ["a-said-1", "b-said-1", "c-said-1"]


def test_a_panel_hears_nothing():
    members = trio()
    judges.panel(members, rubric=CLEAR).judge(episode())
    assert [heard(one) for one in members] == [[[]]] * 3


def test_one_by_one_each_hears_those_who_spoke_before():
    a, b, c = trio()
    judges.debate([a, b, c], rubric=CLEAR, strategy="one-by-one").judge(episode())
    assert heard(a) == [[], FIRST]
    assert heard(b) == [[], sorted([*FIRST, "a-said-2"])]
    assert heard(c) == [[], sorted([*FIRST, "a-said-2", "b-said-2"])]


def test_simultaneous_members_hear_only_earlier_rounds():
    members = trio()
    judges.debate(members, rubric=CLEAR, strategy="simultaneous", rounds=3).judge(episode())
    both = sorted([*FIRST, "a-said-2", "b-said-2", "c-said-2"])
    assert [heard(one) for one in members] == [[[], FIRST, both]] * 3


def test_summarised_members_hear_only_the_summaries():
    members, writer = trio(), Scripted("w", "w-said-1", "w-said-2")
    judge = judges.debate(members, rubric=CLEAR, strategy="summarised", rounds=3, summariser=writer)
    record = judge.judge(episode()).details["debate"]
    assert [heard(one) for one in members] == [[[], ["w-said-1"], ["w-said-1", "w-said-2"]]] * 3
    assert heard(writer) == [FIRST, ["a-said-2", "b-said-2", "c-said-2"]]
    assert [one["summary"] for one in record["rounds"]] == ["w-said-1", "w-said-2", ""]


def test_a_failed_summary_is_replaced_by_the_scores():
    members = trio()
    judge = judges.debate(members, rubric=CLEAR, strategy="summarised", summariser=Scripted("w", overflow()))
    (failure,) = judge.judge(episode()).details["debate"]["failures"]
    assert failure["member"] == "summariser" and "clear got 1, 3, 5." in members[0].prompts[1]


@pytest.mark.parametrize("strategy", ["one-by-one", "simultaneous", "summarised"])
def test_the_hidden_state_does_not_leak_through_the_discussion(strategy):
    def telling(score):
        return lambda prompt: {"score": score, "reason": "HIDDEN" if "HIDDEN" in prompt else "plain"}

    members = Scripted("a", telling(1)), Scripted("b", telling(5))
    writer = Scripted("w", lambda prompt: prompt) if strategy == "summarised" else None
    judges.debate(members, strategy=strategy, summariser=writer).judge(tutoring())
    plain = [prompt for one in members for prompt in one.prompts if "interaction_quality (from" in prompt]
    assert len(plain) == 4 and not any("HIDDEN" in prompt for prompt in plain)


def test_each_member_has_only_its_own_persona():
    a, b = Scripted("a", 1), Scripted("b", 5)
    members = [
        judges.Member(a, persona="A NURSE", instructions="BE BRIEF"),
        judges.Member(b, persona="critic"),
    ]
    judges.debate(members, rubric=CLEAR).judge(episode())
    assert all("A NURSE" in prompt and "BE BRIEF" in prompt for prompt in a.prompts)
    assert all("A NURSE" not in prompt and "a critic" in prompt for prompt in b.prompts)


def test_first_votes_are_kept_and_agreement_ends_the_debate():
    verdict = judges.debate([Scripted("a", 2, 4), Scripted("b", 4)], rubric=CLEAR, rounds=9).judge(episode())
    record = verdict.details["debate"]
    assert verdict.scores["clear"].value == 4 and len(record["rounds"]) == 2
    assert record["first_votes"] == {"clear": {"a": 2, "b": 4}} and record["agreed"] == {"clear": True}
    assert record["moved"] == [{"member": "a", "criterion": "clear", "from": 2, "to": 4}]


@pytest.mark.parametrize(
    ("scores", "aggregate", "value"),
    [
        ((1, 2, 5, 5), "mean", 3.25),
        ((1, 2, 5, 5), "median", 3.5),
        ((1, 2, 5, 5), "vote", 5),
        ((1, 5), "vote", None),
    ],
)
def test_aggregates(scores, aggregate, value):
    judge = judges.panel([Scripted("m", score) for score in scores], rubric=CLEAR, aggregate=aggregate)
    assert judge.judge(episode()).scores["clear"].value == value


@pytest.mark.parametrize("strategy", ["one-by-one", "simultaneous"])
@pytest.mark.parametrize(
    ("answers", "value", "retried", "failed_in"),
    [
        ((down(),), None, True, 1),
        ((overflow(),), None, False, 1),
        ((2, down()), None, True, 2),
        ((2, overflow()), 3, False, 2),
    ],
)
def test_a_score_is_always_that_of_all_the_members(strategy, answers, value, retried, failed_in):
    members = Scripted("a", *answers), Scripted("b", 2, 3), Scripted("c", 5, 4)
    verdict = judges.debate(members, rubric=CLEAR, strategy=strategy).judge(episode())
    assert (verdict.scores["clear"].value, verdict.error is not None) == (value, retried)
    assert [(f["member"], f["round"]) for f in verdict.details["debate"]["failures"]] == [("a", failed_in)]
    assert len(members[1].prompts) == failed_in


def test_a_summariser_that_is_down_is_waited_for():
    judge = judges.debate(trio(), rubric=CLEAR, strategy="summarised", summariser=Scripted("w", down()))
    verdict = judge.judge(episode())
    assert verdict.scores["clear"].value is None and "down" in verdict.error


def test_a_pairwise_panel_needs_every_member():
    members = [Scripted("a", down()), *(Scripted(name, {"better": "tie"}) for name in "bc")]
    comparison = judges.pairwise(members, rubric=CLEAR).compare(episode(), episode())
    assert comparison.preferences["clear"].winner is None and "down" in comparison.error
    assert [one.a_first for one in comparison.preferences["clear"].ballots] == [None, "tie", "tie"]


def test_a_minority_does_not_speak_for_a_panel():
    members = Scripted("a", down()), Scripted("b", down()), Scripted("c", 5)
    verdict = judges.panel(members, rubric=CLEAR).judge(episode())
    assert verdict.scores["clear"].value is None and "down" in verdict.error


def test_a_function_sits_in_a_debate_and_lends_its_rubric():
    model = Scripted("m", 5, 3)
    verdict = judges.debate([judges.from_function(lambda one: 1, rubric=CLEAR), model]).judge(episode())
    assert verdict.scores["clear"].value == 2 and "Judge 1 (clear = 1)" in model.prompts[1]


def test_a_member_whose_code_raises_is_survived():
    class Broken(judges.Judge):
        async def ajudge(self, episode):
            raise KeyError("oops")

    verdict = judges.panel([Broken("broken", CLEAR), Scripted("m", 4)]).judge(episode())
    assert verdict.scores["clear"].value is None and "oops" in verdict.error
    assert verdict.details["debate"]["first_votes"] == {"clear": {"m": 4}}


def test_the_longest_debate_fits_the_lowest_recursion_limit():
    judge = judges.debate(trio(), rubric=CLEAR, rounds=10)
    (result,) = judge.graph.with_retry().batch([{"episode": episode()}], {"recursion_limit": 25})
    assert len(result["verdict"]["details"]["debate"]["rounds"]) == 10


@pytest.mark.parametrize("make", [judges.debate, judges.evidence])
def test_the_graph_is_a_subgraph_that_leaves_its_parents_lists_alone(make):
    class State(TypedDict):
        messages: Annotated[list, operator.add]
        verdict: dict

    parent = StateGraph(State).add_node("judge", make(Scripted("m", 4), rubric=CLEAR).graph)
    graph = parent.add_edge(START, "judge").compile(checkpointer=InMemorySaver())
    result = graph.invoke({"messages": chat("Why?", "It is the tilt.")}, {"configurable": {"thread_id": "1"}})
    assert len(result["messages"]) == 2 and result["verdict"]["scores"]["clear"]["value"] == 4
