"""Keep an assistant that has a memory in step with its conversation.

A session hears each message once. When that can no longer be relied on, a run plays the episode again.
"""

import json
import uuid
from collections import OrderedDict
from dataclasses import replace

from knowsim._models.backend import Backend, Request
from knowsim._models.scope import CallScope, SessionLost
from knowsim._models.types import Message, ModelError, Session
from knowsim._util.prompts import render

# How the journal's keys start for replies that hold only while their session lasts.
SESSION_KEY = "session:"
IF_STATELESS = "If it needs only the messages that it is given, declare it `stateful: false`."
_MOST_KEPT = 10_000
# A graph that is invoked outside a run has no episode to hold its sessions.
_outside_runs: OrderedDict[tuple[str, str], Session] = OrderedDict()


def unanswered(messages: list[Message]) -> list[Message]:
    """What follows the assistant's last reply, without the opening system prompt."""
    start = next((place for place, one in enumerate(messages) if one["role"] != "system"), 0)
    ends = [place for place, one in enumerate(messages, 1) if one["role"] == "assistant"]
    return messages[max([start, *ends]) :]


def _words(messages: list[Message]) -> list[str]:
    return [one["content"] for one in messages if one["role"] == "user"]


def retold(request: Request) -> Request:
    """The request with its earlier turns quoted in the last message, for one who hears only that."""
    earlier, last = request.messages[:-1], request.messages[-1]
    if not (said := [one for one in earlier if one["role"] != "system"]):
        return request
    text = render("models/retold", transcript=json.dumps(said, ensure_ascii=False), message=last["content"])
    system = [one for one in earlier if one["role"] == "system"]
    return replace(request, messages=[*system, Message(role="user", content=text)])


class Delivery:
    """One request's way to a stateful model. Without a scope, each try has a session that is then dropped."""

    def __init__(
        self, backend: Backend, messages: list[Message], scope: CallScope | None, tries: int
    ) -> None:
        self._backend, self._scope, self._tries = backend, scope, tries
        self._playing = scope.playing if scope else None
        self._place = (scope.conversation_id if scope else "", backend.name + backend.query_hash)
        self._kept = self._playing.sessions if self._playing else _outside_runs if scope else {}
        self._new, said = _words(unanswered(messages)), _words(messages)
        self._earlier = said[: len(said) - len(self._new)]
        self._session = found = self._kept.get(self._place)
        heard = found.heard if found else []
        # A caller may leave out the earlier turns, but a repeated opening asks for another sample.
        only_latest = all(one["role"] != "assistant" for one in messages) and self._new != heard
        self.continues = bool(heard and self._new) and (self._earlier == heard or only_latest)
        if self.continues:
            self._earlier = heard
        self.fault = "an earlier message got no reply"

    @property
    def history(self) -> list[str]:
        """What the user has said before, which a request need not show."""
        return self._earlier

    def open(self) -> Session:
        """The session for the next try."""
        session, backend = self._session, self._backend
        if not (self.continues and session and session.state == "live"):
            if self.continues and self._playing:
                resumed = bool(session and session.state == "replayed")
                lost = SessionLost(f"{backend.name}: {self.fault}", resumed, self._tries)
                self._playing.lost = lost
                raise lost
            if self._scope and self._earlier and not backend.takes_transcript(stateful=True):
                why = self.fault if self.continues else "it did not take this conversation's earlier turns"
                raise ModelError(
                    "unavailable", f"{backend.name} keeps its own memory, and {why}. {IF_STATELESS}"
                )
            # Outside a run, the first session goes by the id that the graph's state shows.
            is_first = self._scope and not (self._playing or session or self._earlier)
            session = self._session = Session(self._place[0] if is_first else uuid.uuid4().hex)
            self._keep(session)
        session.state = "in doubt"
        return session

    def turned_away(self) -> None:
        """The message is known not to have arrived."""
        if self._session and self.continues:
            self._session.state = "live"

    def answered(self) -> None:
        if self._session:
            self._session.heard, self._session.state = [*self._earlier, *self._new], "live"

    def recalled(self) -> None:
        """The journal gave the reply, so no session has heard the message."""
        self._keep(Session("", [*self._earlier, *self._new], "replayed"))

    def _keep(self, session: Session) -> None:
        self._kept[self._place] = session
        if len(_outside_runs) > _MOST_KEPT:
            _outside_runs.popitem(last=False)
