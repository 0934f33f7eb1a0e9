"""Play one job, and turn whatever happens into an episode."""

import logging
import traceback
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from knowsim._errors import InputError, RunStopped
from knowsim._models import ModelError
from knowsim._models.scope import CallScope, call_scope
from knowsim._records import Episode
from knowsim._runner.suite import Job, Suite

_log = logging.getLogger(__name__)


async def play_job(suite: Suite, job: Job, scope: CallScope) -> Episode:
    """A complete or a failed episode. Only what must stop the whole run is raised, as RunStopped."""
    identity: dict[str, Any] = {
        "id": job.id,
        "suite": suite.name,
        "assistant": job.assistant,
        "case": job.case,
        "cluster": job.cluster,
        "factors": job.factors,
        "seed": job.seed,
    }
    progress: dict[str, Any] = {}
    try:
        with call_scope(scope):
            outcome = await suite.play(job, progress)
        return Episode(**identity, **_storable(outcome))
    except RunStopped:
        raise
    except Exception as error:
        if isinstance(error, ModelError) and error.fatal:
            raise RunStopped(str(error)) from error
        _log.debug("Episode %s failed", job.id, exc_info=True)
        kept = {name: progress[name] for name in ("messages", "details") if name in progress}
        return Episode(**identity, **_storable(kept), status="failed", error=_describe(error))


def _storable(fields: dict[str, Any]) -> dict[str, Any]:
    """Custom nodes may leave any object in the details."""
    details = to_jsonable_python(fields.get("details", {}), fallback=repr, inf_nan_mode="null")
    messages = [{"role": m["role"], "content": m["content"]} for m in fields.get("messages", ())]
    return fields | {"details": details, "messages": messages}


def _describe(error: Exception) -> str:
    if isinstance(error, ModelError):
        return f"{error.kind}: {error}"
    if isinstance(error, InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
