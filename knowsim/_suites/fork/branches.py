"""The branches that a fork makes."""

from dataclasses import dataclass
from typing import Literal

from knowsim._models.assistants import Assistant
from knowsim._runner.settings.jobs import ForkSettings
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

ORIGINAL = "original"


@dataclass(frozen=True)
class Branch:
    name: str
    kind: Literal["original", "again", "reply", "assistant", "add_belief", "drop_belief"]
    # The reply, or the belief's id.
    text: str = ""
    assistant: Assistant | None = None


def branches_of(settings: ForkSettings) -> list[Branch]:
    """The saved conversation, then one for each change. With none, the same assistant tries again."""
    if settings.reply and (settings.episode is None or settings.turn is None):
        raise InputError("A reply answers one message, so name the episode and its --turn.")
    if (settings.add_belief or settings.drop_belief) and settings.episode is None:
        raise InputError("A belief belongs to one learner, so name the episode.")
    if not all(text.strip() for text in settings.reply):
        raise InputError("A reply is empty.")
    if settings.system_prompt is not None and not settings.assistants:
        raise InputError("A system prompt is for the assistants that you name: add --assistant.")
    changed = [Branch(f"reply {digest(text, 6)}", "reply", text) for text in settings.reply]
    for name, one in settings.line_up(settings.assistants).items():
        changed.append(Branch(name, "assistant", assistant=one))
    changed += [Branch(f"with {belief}", "add_belief", belief) for belief in settings.add_belief]
    changed += [Branch(f"without {belief}", "drop_belief", belief) for belief in settings.drop_belief]
    named: dict[str, Branch] = {}
    for branch in [Branch(ORIGINAL, "original"), *(changed or [Branch("again", "again")])]:
        if named.setdefault(branch.name, branch) != branch:
            raise InputError(f"Two different branches would be called {branch.name!r}.")
    return list(named.values())
