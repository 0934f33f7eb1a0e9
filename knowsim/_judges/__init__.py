"""Judges: one model, panels, debates, and those that work from fragments or evidence."""

from knowsim._judges.building import build_judge
from knowsim._judges.judge import Judge
from knowsim._judges.member import Member

__all__ = ["Judge", "Member", "build_judge"]
