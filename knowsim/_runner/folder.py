"""Claim a run folder: one process at a time, and only with the settings that it was started with."""

import json
import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout

from knowsim._records import Store
from knowsim._runner.results import Identity, RunProtocol
from knowsim._runner.suite import Suite
from knowsim._util.errors import InputError

_log = logging.getLogger("knowsim")
# The status of a run until it ends, which a killed one keeps.
UNFINISHED = "The run has not finished."
_LOCK_NAME = "run.lock"
# A viewer takes the lock for an instant to see whether it is free, which must not turn a run away.
_LOCK_SECONDS = 0.3


def new_folder(suite_name: str) -> Path:
    return Path("runs") / f"{suite_name}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"


@contextmanager
def locked_store(folder: Path) -> Iterator[Store]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; a run needs a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    # The system frees this lock when its process dies, so a killed run leaves nothing to clear.
    lock = FileLock(folder / _LOCK_NAME, timeout=_LOCK_SECONDS, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"{folder}: another knowsim process is using this folder.") from None
    try:
        with Store(folder, create=True) as store:
            yield store
    finally:
        lock.release()


def is_locked(folder: Path) -> bool:
    """Whether a process is running in this folder."""
    if not (path := folder / _LOCK_NAME).exists():
        return False
    try:
        with FileLock(path, timeout=0):
            return False
    except OSError as error:  # Otherwise the folder is read-only.
        return isinstance(error, Timeout)


def identity(suite: Suite) -> Identity:
    """All that decides a suite's results, as it reads back from JSON."""
    found = {"suite": suite.name, "settings": suite.settings(), "parts": suite.parts()}
    return cast(Identity, json.loads(json.dumps(found)))


def register(store: Store, suite: Suite) -> RunProtocol:
    """Record the suite's protocol under its key."""
    protocol = extended_protocol(store, suite)
    store.put("protocol", suite.key, protocol)
    return protocol


def extended_protocol(store: Store | None, suite: Suite) -> RunProtocol:
    """A new protocol, or the recorded one with the suite's further parts. Other changes are refused."""
    asked = identity(suite)
    saved = store.get("protocol", suite.key) if store else None
    # A run that never got an answer has nothing to mix, so a mistyped model name can be corrected.
    if saved is None or not (store and store.has_results()):
        saved = {
            **asked,
            "format_version": 1,
            "knowsim": version("knowsim"),
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "salt": uuid.uuid4().hex,
            "hashes_queries": True,
        }
    if not saved.get("hashes_queries") and _adopt_queries(saved, asked):
        _log.warning("This run did not record its URLs' queries, so they are taken to be those given now.")
    changes = list(differences(saved["suite"], asked["suite"], "suite"))
    if store and not changes and saved["settings"].get("learner") != asked["settings"].get("learner"):
        raise InputError(
            f"{store.folder} was made with another version of the simulated learner, whose scores cannot be "
            "mixed with this one's. It still opens and replays; to run more, use another --out."
        )
    changes = changes or list(differences(saved["settings"], asked["settings"]))
    for kind, members in asked["parts"].items():
        known = saved["parts"].setdefault(kind, {})
        for name, definition in members.items():
            changes += differences(known.setdefault(name, definition), definition, f"{kind}.{name}")
    if changes and store:
        listed = "; ".join(changes[:6]) + (f"; and {len(changes) - 6} more" if len(changes) > 6 else "")
        raise InputError(
            f"{store.folder} holds a run with other settings: {listed}. Restore them, or use another --out."
        )
    saved |= {"layout": asdict(suite.layout), "indicative": any(model.embedded for model in suite.models())}
    return cast(RunProtocol, saved)


def _adopt_queries(old: Any, new: Any) -> bool:
    """Give the models of a run from 0.1.0 the query hashes that it lacks. Whether there were any."""
    if isinstance(old, list) and isinstance(new, list):
        return any(list(map(_adopt_queries, old, new)))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    if "query_hash" in new and "query_hash" not in old:
        old["query_hash"] = new["query_hash"]
        return True
    return _adopt_queries([old.get(name) for name in new], list(new.values()))


def differences(old: Any, new: Any, path: str = "") -> Iterator[str]:
    """Each place where two JSON values differ, in words."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from differences(old.get(name), new.get(name), f"{path}.{name}".lstrip("."))
    elif old != new:
        yield f"{path} was {_short(old)} and is now {_short(new)}"


def _short(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 100 else text[:99] + "…"
