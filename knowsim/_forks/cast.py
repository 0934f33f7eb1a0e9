"""The models, personas and rules of a saved run, loaded again from what it recorded."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from knowsim._assistants import Assistant
from knowsim._errors import InputError
from knowsim._nodes.setup import Setup
from knowsim._personas import Persona, load_persona
from knowsim._plugins import source_hash
from knowsim._records import Episode

_log = logging.getLogger("knowsim")


def recorded_setup(protocol: Mapping[str, Any], user: Any, analyst: Any) -> Setup:
    """With no judge and no probe, so that every branch is scored from its state alone."""
    settings = protocol["settings"]
    return Setup(
        user=_model(settings["user"], "--user") if user is None else user,
        analyst=_model(settings["analyst"], "--analyst") if analyst is None else analyst,
        judge="none",
        probe=False,
        rule=settings["rule"],
        turns=settings["turns"],
        early_stop=settings["early_stop"],
    )


def recorded_player(protocol: Mapping[str, Any], episode: Episode) -> dict[str, Any]:
    """What the run says of the episode's assistant. A branch is named after its change, not its player."""
    if fork := episode.details.get("fork"):
        return dict(protocol["parts"]["players"][fork["player"]])
    return dict(protocol["parts"]["assistants"][episode.assistant])


def recorded_assistant(recorded: Mapping[str, Any]) -> Assistant:
    return Assistant(
        _model(recorded, "--continue-with"),
        system_prompt=recorded.get("system_prompt") or None,
        history=recorded.get("history", True),
    )


def recorded_persona(protocol: Mapping[str, Any], name: str) -> Persona:
    recorded = protocol["parts"]["personas"][name]
    if "source" in recorded:
        raise InputError(f"The persona {name!r} is Python code, which a run does not keep. Give --personas.")
    return load_persona(recorded)


def _model(recorded: Any, flag: str) -> Any:
    name = recorded if isinstance(recorded, str) else recorded["model"]
    if name.startswith("control:"):
        return name
    if name.startswith("script:") or ":" not in name:
        raise InputError(
            f"The run's model {name!r} was a Python object, which it does not keep. Give {flag}."
        )
    if '"***"' in json.dumps(recorded.get("params")):
        raise InputError(f"The run's model {name!r} had a secret, which it does not keep. Give {flag}.")
    if recorded.get("source") and source_hash(name) not in (None, recorded["source"]):
        _log.warning("%s has been edited since the run, so the branches differ by that too.", name)
    return {key: recorded[key] for key in ("model", "temperature", "max_tokens", "params") if key in recorded}
