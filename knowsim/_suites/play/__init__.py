"""A person in the assistant's or the user's seat."""

from knowsim._suites.play.graph import END
from knowsim._suites.play.session import hold_conversation
from knowsim._suites.play.suite import Left, PlaySuite, Prompt

__all__ = ["END", "Left", "PlaySuite", "Prompt", "hold_conversation"]
