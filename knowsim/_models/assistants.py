"""The system under test. This layer cannot import the learner's state."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from pydantic_core import to_jsonable_python

from knowsim._models import Message, Model, Reply
from knowsim._models.graph_target import GraphTarget
from knowsim._models.roles import describe_model, load_role, without_secrets
from knowsim._models.service import Service, no_place_for_prompt
from knowsim._models.types import Tested
from knowsim._util.errors import InputError, unknown_name
from knowsim._util.hashing import digest
from knowsim._util.prompts import render

STRATEGIES = ("minimal", "adaptive", "comprehensive", "socratic")
# The embedded engine writes about 12 tokens a second.
_EMBEDDED_MAX_TOKENS = 400


@dataclass(frozen=True, eq=False)
class Assistant:
    """A model spec, function, chat model, Runnable or compiled graph, with how it is prompted.

    `strategy` adds a built-in teaching prompt. With `history` off, it gets only the latest message.
    `stateful` says whether it keeps its own memory, where its form would mislead. A graph is invoked with
    `context`, and its interrupts are answered with `on_interrupt`, or with what that returns for each.
    """

    model: Any = "local"
    name: str | None = None
    system_prompt: str | None = None
    strategy: str | None = None
    history: bool = True
    stateful: bool | None = None
    context: Any = None
    on_interrupt: Any = None

    def __post_init__(self) -> None:
        for field in ("name", "system_prompt", "strategy"):
            if not isinstance(getattr(self, field), str | None):
                raise InputError(f"An assistant's {field} must be text, not {getattr(self, field)!r}.")
        if not isinstance(self.stateful, bool | None):
            raise InputError(f"An assistant's `stateful` is true or false, not {self.stateful!r}.")
        if self.strategy is not None:
            object.__setattr__(self, "strategy", self.strategy.lower())
            if self.strategy not in STRATEGIES:
                raise unknown_name("strategy", self.strategy, STRATEGIES)

    def __reduce__(self) -> tuple[Any, ...]:
        return Assistant, tuple(getattr(self, field.name) for field in fields(self))

    @property
    def _control(self) -> str | None:
        is_control = isinstance(self.model, str) and self.model.startswith("control:")
        return self.model.removeprefix("control:") if is_control else None

    @cached_property
    def _model(self) -> Model:
        tested = Tested(self.stateful, self.history, self.context, self.on_interrupt)
        model = replace(load_role(self.model), _tested=tested)
        backend = model._backend
        if self._for_graphs and not isinstance(backend, GraphTarget):
            raise InputError(f"{model.name}: `{min(self._for_graphs)}` is only for a compiled graph.")
        if self._instructions and not backend.takes_system_prompt:
            raise no_place_for_prompt(model.name)
        if self.stateful is False and isinstance(backend, Service) and backend.needs_session:
            raise InputError(f"{model.name} cannot be stateless: only its session holds the earlier turns.")
        return model.with_defaults(max_tokens=_EMBEDDED_MAX_TOKENS) if model.embedded else model

    @property
    def _for_graphs(self) -> dict[str, object]:
        given = {"context": self.context, "on_interrupt": self.on_interrupt}
        return {name: value for name, value in given.items() if value is not None}

    @property
    def _label(self) -> str:
        if self.name:
            return self.name
        base = self.model if self._control is not None or self.model == "local" else self._model.name
        return f"{base}+{self.strategy}" if self.strategy else base

    @cached_property
    def _instructions(self) -> str:
        strategy = render(f"strategies/{self.strategy}") if self.strategy else None
        return "\n\n".join(filter(None, [self.system_prompt, strategy]))

    def _definition(self) -> dict[str, Any]:
        if self._control is not None:
            return {"model": self.model}
        declared = {name: _fingerprint(value) for name, value in self._for_graphs.items()}
        stateful = {} if self.stateful is None else {"stateful": self.stateful}
        prompted = {"system_prompt": self._instructions, "history": self.history}
        return {**describe_model(self._model), **prompted, **declared, **stateful}

    def _prompt(self, messages: Sequence[Message]) -> list[Message]:
        system = [Message(role="system", content=self._instructions)] if self._instructions else []
        return [*system, *messages]

    async def _reply(self, messages: Sequence[Message]) -> Reply:
        # A stateful model's earlier turns are checked against its session before they are left out.
        whole = self.history or self._model._is_stateful
        return await self._model.areply(self._prompt(messages if whole else messages[-1:]))


def _fingerprint(value: object) -> str:
    """The same in every process, so an object that is not data counts only by its name."""
    data = to_jsonable_python(value, fallback=lambda one: getattr(one, "__name__", type(one).__name__))
    return digest(without_secrets(data), 12)


def as_assistant(given: Any) -> Assistant:
    if isinstance(given, Assistant):
        return given
    if not isinstance(given, Mapping):
        return Assistant("local" if given is None else given)
    own = {field.name: given[field.name] for field in fields(Assistant)[1:] if field.name in given}
    model = {name: value for name, value in given.items() if name not in own}
    return Assistant(model["model"] if list(model) == ["model"] else model, **own)


def line_up(
    given: Iterable[Any], *, system_prompt: str | None = None, strategies: Sequence[str] = ()
) -> dict[str, Assistant]:
    """A run's assistants by name: each one given, under each strategy."""
    named: dict[str, Assistant] = {}
    for assistant in map(as_assistant, given):
        if assistant.system_prompt is None and system_prompt is not None:
            assistant = replace(assistant, system_prompt=system_prompt)
        variants = [assistant]
        if strategies and assistant.strategy is None and assistant._control is None:
            variants = [
                replace(assistant, strategy=one, name=assistant.name and f"{assistant.name}+{one}")
                for one in strategies
            ]
        for variant in variants:
            if named.setdefault(variant._label, variant) is not variant:
                raise InputError(
                    f"Two assistants are called {variant._label!r}. Give each its own `name`, "
                    "in a --config file or with knowsim.Assistant."
                )
    return named
