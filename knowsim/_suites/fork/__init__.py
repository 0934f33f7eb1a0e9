"""Ask what if: carry a saved conversation on from one of its turns, with something changed."""

from knowsim._suites.fork.api import afork, fork

__all__ = ["afork", "fork"]
