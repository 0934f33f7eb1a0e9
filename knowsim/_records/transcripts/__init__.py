"""Conversations recorded elsewhere, in one shape for judging."""

from knowsim._records.transcripts.reading import read_transcripts
from knowsim._records.transcripts.transcript import Transcript

__all__ = ["Transcript", "read_transcripts"]
