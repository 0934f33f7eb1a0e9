"""A person in the assistant's or the user's seat."""

from knowsim._play.graph import END
from knowsim._play.session import hold_conversation
from knowsim._play.suite import Left, PlaySuite, Prompt

__all__ = ["END", "Left", "PlaySuite", "Prompt", "hold_conversation"]
