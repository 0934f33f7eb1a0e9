"""A user's own rule: checked at every turn, and known by its code and its settings."""

import inspect
import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, Protocol, Self, runtime_checkable

from pydantic import BaseModel, JsonValue, PrivateAttr

from knowsim._learner.knowledge import KnowledgeState, Labels, LearningRule, Step, Topic
from knowsim._learner.knowledge.rule import note_changes, voiced_by_now
from knowsim._learner.knowledge.state import KNOWS_WELL, UNAWARE
from knowsim._util.errors import InputError
from knowsim._util.hashing import digest

_DEEPEST = 6


@runtime_checkable
class Rule(Protocol):
    """How a learner changes in one turn. It should depend on nothing but its settings and its arguments."""

    def apply(self, topic: Topic, state: KnowledgeState, labels: Labels) -> KnowledgeState | Step:
        """The state after the exchange, or a whole Step if the rule also has its own idea of load."""


class CustomRule(LearningRule):
    """Any rule, made to look like ours. Load and stopping are the published ones unless it has its own."""

    _own: Any = PrivateAttr()
    # Its name, a hash of its code, and its settings: what decides whether two runs had the same rule.
    _identity: dict[str, JsonValue] = PrivateAttr()
    # Where another process can load it from, if anywhere.
    _reference: str | None = PrivateAttr()

    @classmethod
    def wrap(cls, own: Any, reference: str | None = None) -> Self:
        is_ours = isinstance(own, LearningRule)
        rule = cls(**{name: getattr(own, name) for name in LearningRule.model_fields if is_ours})
        maker = own if isinstance(own, FunctionType) else type(own)
        rule._own, rule._reference = own, reference or _reference_of(maker)
        rule._identity = {
            "name": maker.__name__,
            "code": digest(list(_code_of(maker, set()))),
            "settings": {} if own is maker else _plain(_settings_of(own)),
        }
        return rule

    def threshold(self, topic: Topic) -> int:
        return self._own.threshold(topic) if isinstance(self._own, LearningRule) else super().threshold(topic)

    def apply(self, topic: Topic, state: KnowledgeState, labels: Labels) -> Step:
        step = super().apply(topic, state, labels)
        found = getattr(self._own, "apply", self._own)(topic, state, labels.model_copy(deep=True))
        try:
            if isinstance(found, Mapping):
                step.update(found)  # type: ignore[typeddict-item]
                found = KnowledgeState(**found["state"])
            _check_state(topic, found)
            voiced = dict.fromkeys([*voiced_by_now(state, labels), *found.voiced])
            step["state"] = replace(found, voiced=list(voiced)).to_json()
            # As it will be stored, so that the next turn gets the same in a run and in a fork.
            step = json.loads(json.dumps(step, allow_nan=False))
        except (KeyError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"The rule {self._identity['name']} must return a KnowledgeState or a Step: {cause}."
            ) from None
        return note_changes(topic, state, labels, step)


def _check_state(topic: Topic, state: object) -> None:
    if not isinstance(state, KnowledgeState):
        raise TypeError(f"it gave {type(state).__name__}")
    if odd := state.levels.keys() ^ set(topic.order):
        raise ValueError(f"its levels and the topic's units differ at {min(odd)!r}")
    for unit_id, level in state.levels.items():
        if type(level) is not int or not UNAWARE <= level <= KNOWS_WELL:
            raise ValueError(f"the level of {unit_id!r} is {level!r}, not a whole number from 0 to 3")
    for key, strength in state.beliefs.items():
        if key not in (wrong.id for wrong in topic.misconceptions) or not strength > 0:
            raise ValueError(f"the belief {key!r} is not a misconception with a strength above 0")


def _reference_of(maker: Any) -> str | None:
    """None for a script or a notebook, which would run its whole experiment again if it were loaded."""
    if _is_unimportable(maker):
        return None
    with suppress(TypeError, OSError):
        path = Path(inspect.getfile(maker))
        # A module of a package may need the rest of it.
        is_alone = "." not in maker.__module__ and path.name != "__init__.py"
        return f"{path.resolve() if is_alone else maker.__module__}:{maker.__name__}"
    return None


def _is_unimportable(maker: Any) -> bool:
    return bool(maker.__module__ == "__main__" or "<" in maker.__qualname__)


def _settings_of(value: Any) -> Mapping[str, Any]:
    if isinstance(value, BaseModel):
        return dict(value) | (value.__pydantic_private__ or {})
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return slots | getattr(value, "__dict__", {})


def _plain(value: Any, depth: int = 0) -> JsonValue:
    """A setting as JSON that is the same in every process."""
    if value is None or isinstance(value, bool | int | str):
        return value
    if isinstance(value, float):
        return value if abs(value) < float("inf") else str(value)
    if depth > _DEEPEST:
        return type(value).__name__
    if isinstance(value, Mapping):
        return {str(key): _plain(one, depth + 1) for key, one in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        items = [_plain(one, depth + 1) for one in value]
        return items if isinstance(value, list | tuple) else sorted(items, key=str)
    if isinstance(value, type | FunctionType):
        return f"{value.__name__} {digest(list(_code_of(value, set())))}"
    if hasattr(value, "tolist"):
        return _plain(value.tolist(), depth + 1)
    if settings := _settings_of(value):
        return [_plain(type(value)), _plain(settings, depth + 1)]
    return type(value).__name__ if " at 0x" in repr(value) else repr(value)


def _code_of(maker: Any, seen: set[object]) -> Iterator[object]:
    """A class's or function's code, with that of the helpers and constants beside it that it names."""
    if maker in seen or str(maker.__module__).partition(".")[0] in (
        "knowsim",
        "pydantic",
        "builtins",
        "typing",
        "abc",
    ):
        return
    seen.add(maker)
    if isinstance(maker, type):
        members = {
            name: getattr(one, "__func__", getattr(one, "fget", one))
            for name, one in vars(maker).items()
            if name == "__call__" or not name.startswith(("__", "model_", "_abc_"))
        }
        for base in maker.__bases__:
            yield from _code_of(base, seen)
    else:
        yield _text_of(maker)
        names = {name for code in _nested(maker.__code__) for name in code.co_names}
        members = {name: maker.__globals__[name] for name in names & maker.__globals__.keys()}
        members |= {**inspect.getclosurevars(maker).nonlocals, "defaults": maker.__defaults__}
    for name, one in sorted(members.items()):
        if isinstance(one, type | FunctionType):
            yield from _code_of(one, seen) if one.__module__ == maker.__module__ else ()
        elif type(one) in (bool, int, float, str, tuple, dict, frozenset) or isinstance(one, LearningRule):
            yield name, _plain(one)


def _text_of(function: FunctionType) -> object:
    # What cannot be imported reaches a worker without its source, so only its bytecode is the same there.
    if not _is_unimportable(function):
        with suppress(OSError):
            return inspect.getsource(function)
    return [
        (
            code.co_code.hex(),
            code.co_names,
            [_plain(c) for c in code.co_consts if not isinstance(c, CodeType)],
        )
        for code in _nested(function.__code__)
    ]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for one in code.co_consts:
        if isinstance(one, CodeType):
            yield from _nested(one)
