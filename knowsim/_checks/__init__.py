"""Checks on the simulator that cost no model call."""

from knowsim._checks.speech import speech_act
from knowsim._checks.words import Check, check_rows, free_checks

__all__ = ["Check", "check_rows", "free_checks", "speech_act"]
