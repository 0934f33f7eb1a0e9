"""From a name, a file, constants or an object to a rule; and to and from a run's record of it."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from types import FunctionType
from typing import Any

from pydantic import BaseModel, JsonValue

from knowsim._learner.knowledge import LearningRule
from knowsim._learner.knowledge.alternatives import Forgetting, KnowledgeTracing
from knowsim._learner.rules.custom import CustomRule, Rule
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.files import check_version, read_document, validate
from knowsim._util.hashing import digest
from knowsim._util.plugins import load_object

_NAMED = {"published": LearningRule, "bkt": KnowledgeTracing, "forgetting": Forgetting}
_NAMES = {kind: name for name, kind in _NAMED.items()}
_IDENTITY = ("name", "code", "settings")
# Custom rules that this process was given, by identity: those of a script or notebook are nowhere else.
_given: dict[str, CustomRule] = {}


def load_rule(given: Any) -> LearningRule:
    """A rule, what `--rule` says, or settings, among which `name` may say what rule they are for."""
    if type(given) in (*_NAMES, CustomRule):
        return given
    if isinstance(given, str | os.PathLike):
        given = [os.fspath(given)]
    if isinstance(given, list | tuple):
        given = rule_from_flags(map(str, given))
    if not isinstance(given, Mapping | None):
        return _made(given, {}, None)
    settings = dict(given or {})
    name = str(settings.pop("name", "published"))
    if name.lower().endswith((".yaml", ".yml", ".json")):
        return load_rule(_in_file(name) | settings)
    name += ":rule" * name.endswith(".py")
    if ":" in name:
        source, _, attribute = name.rpartition(":")
        reference = f"{Path(source).expanduser().resolve()}:{attribute}" if source.endswith(".py") else name
        return _made(load_object(reference), settings, reference)
    if name.lower() not in _NAMED:
        raise InputError(
            f"{unknown_name('rule', name, _NAMED)} Or give file.py:name, "
            "or a constant as NAME=VALUE, as in keep_carry=true."
        )
    return validate(_NAMED[name.lower()], settings, "rule")


def _in_file(path: str) -> dict[str, JsonValue]:
    """What an experiment file would have under `rule`."""
    data = read_document(path)
    check_version(data, 1, path)
    if not isinstance(name := data.get("name", ""), str) or name.lower().endswith((".yaml", ".yml", ".json")):
        raise InputError(f"{path}: `name` should be a rule's name or file.py:name, not {name!r}.")
    beside = Path(path).parent / name
    placed = {"name": str(beside)} if Path(str(beside).partition(".py")[0] + ".py").is_file() else {}
    return {key: value for key, value in data.items() if key != "format_version"} | placed


def _made(found: Any, settings: Mapping[str, object], reference: str | None) -> LearningRule:
    if not (isinstance(found, Rule | FunctionType)):
        raise InputError(
            f"rule: {reference or repr(found)} is not a rule. It needs a method apply(topic, state, labels)."
        )
    if isinstance(found, type) and issubclass(found, BaseModel):
        found = validate(found, settings, "rule")
    elif isinstance(found, type):
        try:
            found = found(**settings)
        except (TypeError, ValueError) as error:
            raise InputError(f"rule: cannot make {found.__name__}: {error}.") from None
    elif settings:
        raise InputError(
            f"rule: {reference} is not a class, so it takes no setting such as {min(settings)!r}."
        )
    if type(found) in _NAMES:
        return found
    rule = CustomRule.wrap(found, reference)
    _given[digest(rule._identity)] = rule
    return rule


def rule_from_flags(flags: Iterable[str]) -> dict[str, JsonValue]:
    """What `--rule` says: at most one name or `file.py:name`, and any settings as NAME=VALUE."""
    settings: dict[str, JsonValue] = {}
    for flag in flags:
        name, has_value, value = (part.strip() for part in flag.partition("="))
        if has_value and not (name and value):
            raise InputError(f"--rule {flag}: write NAME=VALUE, as in keep_carry=true.")
        if has_value:
            is_list = "," in value
            settings[name] = list(map(_value, value.strip("[]() ").split(","))) if is_list else _value(value)
        elif settings.setdefault("name", name) != name:
            raise InputError(f"--rule names two rules, {settings['name']} and {name}. Choose one.")
    return settings


def _value(text: str) -> Any:
    for parse in (lambda: json.loads(text.lower()), lambda: float(text)):
        with suppress(ValueError):
            return parse()
    return text


def describe_rule(rule: LearningRule) -> dict[str, JsonValue]:
    """All that decides what the rule does. Where its file lies is no part of that."""
    return _heading(rule) | rule.model_dump(mode="json")


def record_rule(rule: LearningRule) -> dict[str, JsonValue]:
    """What an episode keeps, for `recorded_rule` to read. It is empty for the published rule."""
    place = {"from": rule._reference} if isinstance(rule, CustomRule) else {}
    return _heading(rule) | place | rule.model_dump(mode="json", exclude_defaults=True)


def rule_setting(rule: LearningRule) -> dict[str, JsonValue]:
    """The rule as an experiment file gives it. One that is in no file gets a name that will be refused."""
    record = record_rule(rule)
    if not isinstance(rule, CustomRule):
        return record
    is_class = str(rule._reference).endswith(f":{record['name']}")
    return {"name": rule._reference or record["name"], **(_arguments(record) if is_class else {})}


def _heading(rule: LearningRule) -> dict[str, JsonValue]:
    if isinstance(rule, CustomRule):
        return dict(rule._identity)
    return {} if type(rule) is LearningRule else {"name": _NAMES[type(rule)]}


def recorded_rule(
    record: Mapping[str, Any], changes: Mapping[str, object] | None = None, *, may_import: bool = True
) -> LearningRule:
    """The rule that an episode was made with, with any changes to its settings; never a stand-in."""
    if "code" not in record:
        return load_rule({**record, **(changes or {})})
    if (key := digest({name: record.get(name) for name in _IDENTITY})) not in _given:
        _given[key] = _imported(record, may_import)
    rule = _given[key]
    if not changes:
        return rule
    return _made(type(rule._own), {**_arguments(record), **changes}, None)


def _arguments(record: Mapping[str, Any]) -> dict[str, JsonValue]:
    return {name: value for name, value in record["settings"].items() if not name.startswith("_")}


def _imported(record: Mapping[str, Any], may_import: bool) -> CustomRule:
    cause = "it was not defined in a file of its own"
    # The script or notebook that defined it may be running again.
    here = f"__main__:{record['name']}" if hasattr(sys.modules["__main__"], record["name"]) else None
    if (reference := record.get("from") or here) and may_import:
        source, _, name = reference.rpartition(":")
        # A run that was moved to another machine finds its rule in the working folder.
        if source.endswith(".py") and not Path(source).exists() and Path(Path(source).name).exists():
            reference = f"{Path(source).name}:{name}"
        for settings in (_arguments(record), {}):
            try:
                rule = load_rule({**settings, "name": reference})
            except InputError as error:
                cause = str(error).rstrip(".")
                continue
            if isinstance(rule, CustomRule) and all(rule._identity[k] == record.get(k) for k in _IDENTITY):
                return rule
            cause = f"the code or settings of {reference} are not those that were recorded"
    raise InputError(
        f"The run was made with the rule {record['name']}, which cannot be loaded again: {cause}."
    )
