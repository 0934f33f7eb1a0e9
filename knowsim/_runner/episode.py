"""Play one job, and turn whatever happens into an episode."""

import logging
import traceback
from contextlib import suppress
from pathlib import Path

from pydantic_core import to_jsonable_python

from knowsim._models import ModelError
from knowsim._models.faults import redact
from knowsim._models.scope import CallScope, Playing, call_scope
from knowsim._models.types import Measured
from knowsim._records import Episode
from knowsim._runner.results import Outcome
from knowsim._runner.suite import Job, Suite
from knowsim._util.errors import InputError, RunStopped

_log = logging.getLogger(__name__)


async def play_job(suite: Suite, job: Job, scope: CallScope) -> Episode | RunStopped:
    """A complete or a failed episode, or why it must start again or the whole run must stop."""
    playing = scope.playing = Playing()
    outcome = await _played(suite, job, scope)
    # A node that catches every exception must not turn a spent budget or a lost memory into a score.
    if scope.stops and (playing.lost or isinstance(outcome, Episode)):
        return RunStopped(scope.stops[0])
    if isinstance(outcome, Episode) and playing.replies:
        outcome.details.setdefault("replies", _by_turn(playing, outcome))
    return playing.lost or outcome


def _by_turn(playing: Playing, episode: Episode) -> list[Measured]:
    """Matched from the end, as a fork makes only the later replies. An aside has no turn."""
    said = [one["content"] for one in episode.messages if one["role"] == "assistant"]
    for text, measured in reversed(playing.replies):
        if text in said:
            measured["turn"] = turn = len(said) - said[::-1].index(text)
            del said[turn - 1 :]
    return [measured for _, measured in playing.replies]


async def _played(suite: Suite, job: Job, scope: CallScope) -> Episode | RunStopped:
    progress: Outcome = {}
    try:
        with call_scope(scope):
            outcome = await suite.play(job, progress)
        return _episode(suite, job, outcome)
    except RunStopped as error:
        return RunStopped(str(error))
    except (Exception, SystemExit) as error:
        if isinstance(error, ModelError) and error.fatal:
            return RunStopped(str(error))
        _log.debug("Episode %s failed", job.id, exc_info=True)
        return failed_episode(suite, job, redact(_describe(error)), progress)


def failed_episode(suite: Suite, job: Job, error: str, progress: Outcome) -> Episode:
    kept = Outcome(messages=progress.get("messages", ()), details=progress.get("details", {}))
    with suppress(Exception):  # What made the episode fail may be that these cannot be stored.
        return _episode(suite, job, kept, status="failed", error=error)
    return _episode(suite, job, {}, status="failed", error=error)


def _episode(suite: Suite, job: Job, outcome: Outcome, **state: str) -> Episode:
    """Custom nodes may leave any object in the details."""
    names = ("id", "assistant", "case", "cluster", "factors", "seed")
    identity = {"suite": suite.name} | {name: getattr(job, name) for name in names}
    details = to_jsonable_python(outcome.get("details", {}), fallback=repr, inf_nan_mode="null")
    messages = [{"role": m["role"], "content": m["content"]} for m in outcome.get("messages", ())]
    return Episode.model_validate({**identity, **state, **outcome, "details": details, "messages": messages})


def _describe(error: BaseException) -> str:
    if isinstance(error, ModelError):
        return f"{error.kind}: {error}"
    if isinstance(error, InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
