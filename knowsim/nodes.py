"""Ordinary LangGraph nodes over `knowsim.State`. They read their models from `knowsim.Setup`."""

from knowsim._nodes.conversation import assistant, judge, judge_with
from knowsim._nodes.learner import analyst, begin, learn, user
from knowsim._nodes.routing import should_stop
from knowsim._nodes.scoring import probe, score
from knowsim._nodes.state import episode_of, topic_of

__all__ = [
    "analyst",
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
    "user",
]
