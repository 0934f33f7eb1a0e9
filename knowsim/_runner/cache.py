"""Replies shared between runs. One is reused only for the same request in the same episode."""

import json
from collections.abc import Iterable
from pathlib import Path

from knowsim._models import Model
from knowsim._models.endpoint import Endpoint
from knowsim._models.model import is_doubtful
from knowsim._models.providers import PROVIDERS, moved_to
from knowsim._models.scope import Call
from knowsim._models.sessions import SESSION_KEY
from knowsim._records.database import Database
from knowsim._runner.suite import Job
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest


def identity_of(model: Model) -> str | None:
    """What answers under this model's name, or None if the same name could be something else tomorrow."""
    if isinstance(model._backend, Endpoint):
        return f"{model.name} {model._backend.url}"
    prefix, _, rest = model.name.partition(":")
    if model.embedded:
        return model.name if prefix == "local" and not Path(rest).expanduser().exists() else None
    # An Azure name is a deployment's, which its owner chooses.
    if prefix not in PROVIDERS or prefix == "azure_openai":
        return None
    return f"{model.name} {digest(moved)}" if (moved := moved_to(prefix)) else model.name


class Cache(Database):
    _KIND, _VERSION = "cache", 1
    _TABLES = """CREATE TABLE IF NOT EXISTS replies (
        key TEXT, identity TEXT, role TEXT, model TEXT, result TEXT, notes TEXT,
        PRIMARY KEY (key, identity));"""

    def __init__(self, folder: Path | str, models: Iterable[Model]) -> None:
        folder = Path(folder).expanduser()
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: this is a file; a cache needs a folder.")
        folder.mkdir(parents=True, exist_ok=True)
        self._identities = {model.name: identity_of(model) for model in models}
        super().__init__(folder / "cache.sqlite", create=True)

    def find(self, job: Job, key: str) -> Call | None:
        """An earlier reply, as a call that made no request and cost nothing."""
        query = "SELECT identity, role, model, result, notes FROM replies WHERE key = ?"
        for identity, role, model, result, notes in self._rows(query, (_place(job, key),)):
            if identity == self._identities.get(model) and not is_doubtful(json.loads(result)):
                return Call(key, role, model, json.loads(result), 0, 0, 0.0, 0, tuple(json.loads(notes)))
        return None

    def add(self, job: Job, call: Call) -> None:
        if call.result is None or (identity := self._identities.get(call.model)) is None:
            return
        if call.key.startswith(SESSION_KEY):  # A reply from here would never reach the assistant's memory.
            return
        reply = (call.role, call.model, json.dumps(call.result), json.dumps(call.notes))
        with self._writing() as db:
            db.execute(
                "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?, ?)",
                (_place(job, call.key), identity, *reply),
            )


def _place(job: Job, key: str) -> str:
    # The job tells assistants, cases and repeats apart; the call's key, roles, models and requests.
    return digest([job.id, job.seed, key], 32)
