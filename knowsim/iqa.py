"""The state and nodes of `knowsim.iqa_graph`. Its assistant node is `knowsim.nodes.assistant`."""

from knowsim._suites.iqa.graph import IqaState as State
from knowsim._suites.iqa.graph import alone, answer, ask, begin, direct, judge

__all__ = ["State", "alone", "answer", "ask", "begin", "direct", "judge"]
