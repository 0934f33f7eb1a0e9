"""Search for a better system prompt, and test it on topics that the search never saw."""

from knowsim._suites.improve.api import aimprove, improve

__all__ = ["aimprove", "improve"]
