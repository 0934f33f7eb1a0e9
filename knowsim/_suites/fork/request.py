"""What to fork, and the branches to make."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from knowsim._models.assistants import Assistant, line_up
from knowsim._runner.settings import Many, Names, listed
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


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")

    episode: str | None = None
    turn: int | None = Field(default=None, ge=1)
    reply: Annotated[list[str], BeforeValidator(listed)] = []
    assistant: Many = []
    system_prompt: str | None = None
    add_belief: Names = []
    drop_belief: Names = []
    ahead: int | None = Field(default=None, ge=1)
    repeats: int = Field(default=1, ge=1)
    # In place of the run's own, which it may not be able to load again.
    continue_with: Any = None
    user: Any = None
    analyst: Any = None
    personas: Many = []
    graph: Any = None
    # The assistants of the run's config file, by name.
    configured: dict[str, Any] = {}

    def branches(self) -> list[Branch]:
        """The saved conversation, then one for each change. With none, the same assistant tries again."""
        if self.reply and (self.episode is None or self.turn is None):
            raise InputError("A reply answers one message, so name the episode and its --turn.")
        if (self.add_belief or self.drop_belief) and self.episode is None:
            raise InputError("A belief belongs to one learner, so name the episode.")
        if not all(text.strip() for text in self.reply):
            raise InputError("A reply is empty.")
        if self.system_prompt is not None and not self.assistant:
            raise InputError("A system prompt is for the assistants that you name: add --assistant.")
        changed = [Branch(f"reply {digest(text, 6)}", "reply", text) for text in self.reply]
        for name, one in line_up(self.assistant, system_prompt=self.system_prompt).items():
            changed.append(Branch(name, "assistant", assistant=one))
        changed += [Branch(f"with {belief}", "add_belief", belief) for belief in self.add_belief]
        changed += [Branch(f"without {belief}", "drop_belief", belief) for belief in self.drop_belief]
        named: dict[str, Branch] = {}
        for branch in [Branch(ORIGINAL, "original"), *(changed or [Branch("again", "again")])]:
            if named.setdefault(branch.name, branch) != branch:
                raise InputError(f"Two different branches would be called {branch.name!r}.")
        return list(named.values())
