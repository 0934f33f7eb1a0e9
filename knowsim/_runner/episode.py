"""Play one job, and turn whatever happens into an episode."""

import logging
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from knowsim._models import ModelError
from knowsim._models.faults import redact
from knowsim._models.scope import CallScope, call_scope
from knowsim._records import Episode
from knowsim._runner.suite import Job, Suite
from knowsim._util.errors import InputError, RunStopped

_log = logging.getLogger(__name__)


async def play_job(suite: Suite, job: Job, scope: CallScope) -> Episode | RunStopped:
    """A complete or a failed episode, or the reason that the whole run must stop."""
    progress: dict[str, Any] = {}
    try:
        with call_scope(scope):
            outcome = await suite.play(job, progress)
        episode = Episode(**_identity(suite, job), **_storable(outcome))
    except RunStopped as error:
        return RunStopped(str(error))
    except (Exception, SystemExit) as error:
        if isinstance(error, ModelError) and error.fatal:
            return RunStopped(str(error))
        _log.debug("Episode %s failed", job.id, exc_info=True)
        episode = failed_episode(suite, job, redact(_describe(error)), progress)
    # A node that catches every exception must not turn a spent budget or a bad key into a score.
    return RunStopped(scope.stops[0]) if scope.stops else episode


def failed_episode(suite: Suite, job: Job, error: str, progress: dict[str, Any]) -> Episode:
    kept = {name: value for name, value in progress.items() if name in ("messages", "details")}
    failed = Episode(**_identity(suite, job), status="failed", error=error)
    with suppress(Exception):  # What made the episode fail may be that these cannot be stored.
        return Episode(**dict(failed) | _storable(kept))
    return failed


def _identity(suite: Suite, job: Job) -> dict[str, Any]:
    names = ("id", "assistant", "case", "cluster", "factors", "seed")
    return {"suite": suite.name} | {name: getattr(job, name) for name in names}


def _storable(fields: dict[str, Any]) -> dict[str, Any]:
    """Custom nodes may leave any object in the details."""
    details = to_jsonable_python(fields.get("details", {}), fallback=repr, inf_nan_mode="null")
    messages = [{"role": m["role"], "content": m["content"]} for m in fields.get("messages", ())]
    return fields | {"details": details, "messages": messages}


def _describe(error: BaseException) -> str:
    if isinstance(error, ModelError):
        return f"{error.kind}: {error}"
    if isinstance(error, InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
