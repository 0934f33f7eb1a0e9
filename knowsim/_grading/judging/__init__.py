"""Judge a saved run or imported transcripts, with no new simulation."""

from knowsim._grading.judging.sources import episode_of

__all__ = ["episode_of"]
