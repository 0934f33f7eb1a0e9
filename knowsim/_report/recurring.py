"""The failures that `knowsim diagnose` would rank, for a run or for the logs that it read."""

from collections.abc import Sequence
from typing import TypedDict

from knowsim._records import Episode
from knowsim._report.snapshot import Snapshot
from knowsim._suites.diagnose.logs import SUITE
from knowsim._suites.diagnose.ranking import Conversation, Recurring, ranked
from knowsim._util.hashing import digest

# A learner's turns are slow to read, and a live page reads them at each change.
_MOST_SIMULATED = 400


class Diagnosis(TypedDict):
    failures: list[Recurring]
    # Conversations, which are a sample if there are more in all.
    read: int
    total: int


def diagnosis(snapshot: Snapshot, heads: Sequence[Episode]) -> Diagnosis:
    chosen = complete = [head for head in heads if head.status == "complete"]
    if len(complete) > _MOST_SIMULATED and complete[0].suite != SUITE:
        chosen = sorted(complete, key=lambda head: digest(head.case or head.id))[:_MOST_SIMULATED]
        chosen.sort(key=lambda head: head.id)
    found = filter(None, map(Conversation.of, snapshot.whole(chosen)))
    return Diagnosis(failures=ranked(found), read=len(chosen), total=len(complete))
