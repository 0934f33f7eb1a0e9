"""Find the learners that an assistant fails."""

from knowsim._suites.search.api import asearch, search

__all__ = ["asearch", "search"]
