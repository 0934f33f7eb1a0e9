"""The state and nodes of `knowsim.curate_graph`. Its assistant node is `knowsim.nodes.assistant`."""

from knowsim._suites.curate.graph import CurateState as State
from knowsim._suites.curate.graph import classify, evaluate, user

__all__ = ["State", "classify", "evaluate", "user"]
