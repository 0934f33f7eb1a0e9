"""The models, personas and rules of a saved run, loaded again from what it recorded."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from knowsim._graph.setup import Setup
from knowsim._learner.knowledge import LEARNER_VERSION, LearningRule
from knowsim._learner.personas import Persona, load_persona
from knowsim._learner.rules import describe_rule, load_rule, recorded_rule
from knowsim._models.assistants import Assistant, as_assistant
from knowsim._models.sessions import IF_STATELESS
from knowsim._records import Episode
from knowsim._runner import Run
from knowsim._runner.folder import differences
from knowsim._runner.results import Definition
from knowsim._runner.settings.jobs import ForkSettings
from knowsim._suites.fork.branches import Branch
from knowsim._util.errors import InputError
from knowsim._util.plugins import source_hash

_log = logging.getLogger("knowsim")


def recorded_setup(parent: Run, request: ForkSettings) -> Setup:
    """With no judge and no probe, so that every branch is scored from its state alone."""
    settings, user, analyst = parent.protocol["settings"], request.user, request.analyst
    if settings.get("learner") != LEARNER_VERSION:
        raise InputError(
            f"{parent.folder} was made with another version of the simulated learner, so a branch would mix "
            "the two. Run it again with another --out, and fork that."
        )
    return Setup(
        user=_model(settings["user"], "--user") if user is None else user,
        analyst=_model(settings["analyst"], "--analyst") if analyst is None else analyst,
        judge="none",
        probe=False,
        rule=_rule(parent, settings["rule"], request.rule),
        turns=settings["turns"],
        early_stop=settings["early_stop"],
        language=settings.get("language"),
        preset=settings.get("preset"),
    )


def _rule(parent: Run, described: object, given: object) -> LearningRule:
    # Only an episode says where a custom rule's file is.
    records = (one.details["rule"] for one in parent.episodes() if "rule" in one.details)
    try:
        rule = load_rule(given) if given else recorded_rule(next(records, {}))
    except InputError as error:
        raise error if given else InputError(f"{error} Give it with --rule.") from None
    if given and (change := next(differences(described, describe_rule(rule), "rule"), None)):
        raise InputError(f"A fork carries on under the rule of {parent.folder}, but {change}.")
    return rule


def player_of(
    branch: Branch, episode: Episode, protocol: Mapping[str, Any], request: ForkSettings, setup: Setup
) -> tuple[Assistant | None, Definition]:
    """Who replies after the fork, or None if nobody has to, and what to record of them."""
    parts, fork = protocol["parts"], episode.details.get("fork")
    # A branch is named after its change, not after who played it.
    recorded = parts["players"][fork["player"]] if fork else parts["assistants"][episode.assistant]
    if branch.kind == "original" or (branch.kind == "reply" and request.ahead == 1):
        return None, recorded
    assistant = branch.assistant or _carrying_on(recorded, request, episode.assistant)
    setup._with(assistant=assistant)._assistant._definition()  # Refuses a bad spec now.
    model = assistant._model if assistant._control is None else None
    remembers = model and model._is_stateful and not model._takes_transcript
    if (remembers or not assistant.history) and (request.turn != 1 or branch.kind == "reply"):
        raise InputError(
            f"The assistant of the branch {branch.name!r} keeps its own history, so it cannot be given turns "
            "that it did not take. Fork at --turn 1, with no --reply." + f" {IF_STATELESS}" * bool(remembers)
        )
    was_scripted = setup._analyst is None and recorded["model"].startswith("control:")
    if was_scripted and assistant._control is None and request.analyst is None:
        raise InputError(
            f"The run has no model to analyse the replies of {assistant._label}. Name an --analyst."
        )
    return assistant, assistant._definition()


def _carrying_on(recorded: Mapping[str, Any], request: ForkSettings, name: str) -> Assistant:
    given = request.continue_with or request._configured.get(name) or _model(recorded, "--continue-with")
    assistant = as_assistant(given)
    if not request.continue_with:
        if lacking := {"context", "on_interrupt"} & recorded.keys() - assistant._for_graphs.keys():
            raise InputError(f"The run does not keep its assistant's `{min(lacking)}`. Give its --config.")
        if assistant.stateful is None:
            assistant = replace(assistant, stateful=recorded.get("stateful"))
    if assistant._instructions:
        return assistant
    history = assistant.history and recorded.get("history", True)
    return replace(assistant, system_prompt=recorded.get("system_prompt") or None, history=history)


def recorded_persona(protocol: Mapping[str, Any], name: str) -> Persona:
    recorded = protocol["parts"]["personas"][name]
    if "source" in recorded:
        raise InputError(f"The persona {name!r} is Python code, which a run does not keep. Give --personas.")
    return load_persona(recorded)


def _model(recorded: Any, flag: str) -> Any:
    name = recorded if isinstance(recorded, str) else recorded["model"]
    if name.startswith("control:"):
        return name
    if name.startswith(("http:", "https:")):
        raise InputError(f"The run does not keep the request and keys of {name}. Give the run's --config.")
    if name.startswith("script:") or ":" not in name:
        raise InputError(
            f"The run's model {name!r} was a Python object, which it does not keep. Give {flag}."
        )
    if '"***"' in json.dumps(recorded.get("params")):
        raise InputError(f"The run's model {name!r} had a secret, which it does not keep. Give {flag}.")
    if recorded.get("source") and source_hash(name) not in (None, recorded["source"]):
        _log.warning("%s has been edited since the run, so the branches differ by that too.", name)
    return {key: recorded[key] for key in ("model", "temperature", "max_tokens", "params") if key in recorded}
