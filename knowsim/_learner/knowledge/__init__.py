"""Topics, the learner's state, the learning rule and its metrics. Pure: no I/O, no model, no LangGraph."""

from knowsim._learner.knowledge.conditions import (
    CONDITIONS,
    calibration_metrics,
    conditions_after,
    judge_conditions,
)
from knowsim._learner.knowledge.metrics import state_metrics, stop_point, stop_reason
from knowsim._learner.knowledge.rule import LearningRule, can_rise, within_reach
from knowsim._learner.knowledge.starting import USER_LEVELS, starting_state
from knowsim._learner.knowledge.state import LEVEL_NAMES, Asked, KnowledgeState, Labels, StateJson, Step
from knowsim._learner.knowledge.topic import Misconception, Topic, Unit, break_cycles
from knowsim._learner.knowledge.trajectory import LEARNER_VERSION, Trajectory, replay_steps

__all__ = [
    "CONDITIONS",
    "LEARNER_VERSION",
    "LEVEL_NAMES",
    "USER_LEVELS",
    "Asked",
    "KnowledgeState",
    "Labels",
    "LearningRule",
    "Misconception",
    "StateJson",
    "Step",
    "Topic",
    "Trajectory",
    "Unit",
    "break_cycles",
    "calibration_metrics",
    "can_rise",
    "conditions_after",
    "judge_conditions",
    "replay_steps",
    "starting_state",
    "state_metrics",
    "stop_point",
    "stop_reason",
    "within_reach",
]
