"""Checks on the simulator that cost no model call."""

from knowsim._learner.checks.results import Check, at_least, at_most, check_rows
from knowsim._learner.checks.speech import speech_act
from knowsim._learner.checks.words import free_checks

__all__ = ["Check", "at_least", "at_most", "check_rows", "free_checks", "speech_act"]
