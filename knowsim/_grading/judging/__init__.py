"""Judge a saved run or imported transcripts, with no new simulation."""

from knowsim._grading.judging.api import ajudge_run, judge_run
from knowsim._grading.judging.sources import episode_of

__all__ = ["ajudge_run", "episode_of", "judge_run"]
