"""Conversations recorded elsewhere, in one shape for judging."""

from knowsim._transcripts.reading import read_transcripts
from knowsim._transcripts.transcript import Transcript

__all__ = ["Transcript", "read_transcripts"]
