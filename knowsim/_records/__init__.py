"""Episodes, verdicts and the run store."""

from knowsim._records.episode import Episode, Score, Verdict
from knowsim._records.store import Store

__all__ = ["Episode", "Score", "Store", "Verdict"]
