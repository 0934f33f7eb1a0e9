"""Ordinary LangGraph nodes over `knowsim.State`. They read their models from `knowsim.Setup`."""

from knowsim._graph.conversation import aside, assistant, judge, judge_with
from knowsim._graph.learner import analyst, begin, learn
from knowsim._graph.routing import should_stop
from knowsim._graph.scoring import probe, score
from knowsim._graph.state import topic_of
from knowsim._graph.user import user
from knowsim._records.conversation import episode_of, transcript_of

__all__ = [
    "analyst",
    "aside",
    "assistant",
    "begin",
    "episode_of",
    "judge",
    "judge_with",
    "learn",
    "probe",
    "score",
    "should_stop",
    "topic_of",
    "transcript_of",
    "user",
]
