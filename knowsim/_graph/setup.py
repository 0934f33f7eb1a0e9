"""Who plays each role, and the rules of the conversation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from typing import Any, TypeVar, cast

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime

from knowsim._graph.compiled import bound
from knowsim._judges import Judge, build_judge
from knowsim._judges.rubrics import Rubric
from knowsim._learner.controls import check_control
from knowsim._learner.knowledge import LearningRule
from knowsim._learner.personas import Persona, load_persona
from knowsim._learner.rules import load_rule
from knowsim._models import Model
from knowsim._models.assistants import Assistant, as_assistant
from knowsim._models.roles import load_role
from knowsim._records.metrics import Metric, load_metrics
from knowsim._util.errors import InputError, unknown_name

G = TypeVar("G")
CONFIG_KEY = "knowsim_setup"
DEFAULT_TURNS = 15
# Room for a custom graph with many nodes a turn.
_STEPS_A_TURN = 50
SCRIPTED_USER, _EXACT_ANALYST = "control:scripted", "control:exact"


@dataclass(frozen=True, eq=False)
class Setup:
    """A graph's context: pass it as `context=`, or `bind` it. What is None takes its default.

    `assistant` and `user` default to `local`, and `analyst` and `judge` to the user's model.
    """

    assistant: Any = None
    user: Any = None
    analyst: Any = None
    # A spec, a Judge, a list of them (a panel), or "none".
    judge: Any = None
    rubric: Any = None
    debate: str | None = None
    aggregate: str | None = None
    persona: Any = None
    rule: Any = None
    turns: int | None = None
    early_stop: bool | None = None
    probe: bool | None = None
    metrics: Sequence[Any] | None = None
    # A debate's rounds, with the first.
    rounds: int | None = None
    # The code of the language that the user speaks, such as "de".
    language: str | None = None
    # With "paper", the analyst writes a row for every unit.
    preset: str | None = None

    def __post_init__(self) -> None:
        if self.preset not in (None, "paper"):
            raise unknown_name("preset", str(self.preset), ["paper"])
        if self.turns is not None and not (type(self.turns) is int and self.turns >= 1):
            raise InputError(f"turns must be a whole number of 1 or more, not {self.turns!r}.")
        if not isinstance(self.rubric, str | PathLike | Rubric | None):
            raise InputError(f"rubric must be a rubric's name or file, not {self.rubric!r}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Setup, tuple(getattr(self, field.name) for field in fields(self))

    def bind(self, graph: G) -> G:
        """A compiled graph that uses this setup wherever a context or a run's flags say nothing."""
        if not isinstance(graph, CompiledStateGraph):
            raise InputError("Setup.bind takes a compiled graph: call .compile() on the builder first.")
        merged = self._over(bound_setup(graph))
        return cast(G, bound(graph, merged._config, merged))

    @staticmethod
    def current() -> "Setup":
        """The setup of the graph that is running, for use inside a node."""
        try:
            base = get_config()["configurable"].get(CONFIG_KEY)
            context: Any = getattr(get_runtime(), "context", None)
        except (RuntimeError, KeyError):  # No graph is running.
            base = context = None
        if given := _given.get():
            return given
        if isinstance(context, Mapping) and set(context) <= {field.name for field in fields(Setup)}:
            context = Setup(**context)
        return context._over(base) if isinstance(context, Setup) else base or _DEFAULT

    def model(self, role: str) -> Model:
        """The checked model of `assistant`, `user` or `analyst`. A run journals and budgets its calls."""
        if role not in ("assistant", "user", "analyst"):
            raise unknown_name("role", role, ["assistant", "user", "analyst"])
        model = self._assistant._model if role == "assistant" else getattr(self, f"_{role}")
        if model is None:
            raise InputError(f"The {role} is scripted, so it has no model.")
        return model

    def _check_analyst(self, tested: Assistant) -> None:
        """The scripted user's analyst knows only the controls' words, and would score any others zero."""
        if self._analyst is None and self.analyst is None and tested._control is None:
            raise InputError(
                f"The scripted user brings no model to analyse the replies of {tested._label}. "
                "Name an --analyst."
            )

    def _over(self, base: "Setup | None") -> "Setup":
        """These settings, with those left open taken from `base`."""
        if base is None or base is self:
            return self
        if base not in self._merged:
            given = {f.name: value for f in fields(self) if (value := getattr(self, f.name)) is not None}
            self._merged[base] = replace(base, **given)
        return self._merged[base]

    def _with(self, **changes: Any) -> "Setup":
        """A copy that shares the models that are loaded already. Only for `assistant` and `persona`."""
        changed = replace(self, **changes)
        shared = ("_simulator", "_user", "_analyst", "_judge", "_rule", "_metrics")
        vars(changed).update({name: vars(self)[name] for name in shared if name in vars(self)})
        return changed

    @cached_property
    def _merged(self) -> "dict[Setup, Setup]":
        return {}

    @property
    def _config(self) -> RunnableConfig:
        return {
            "configurable": {CONFIG_KEY: self},
            "recursion_limit": max(10_000, _STEPS_A_TURN * self._turns),
        }

    @property
    def _turns(self) -> int:
        return self.turns or DEFAULT_TURNS

    @cached_property
    def _assistant(self) -> Assistant:
        assistant = as_assistant(self.assistant)
        if assistant._control is not None:
            check_control(assistant._control)
        return assistant

    @cached_property
    def _simulator(self) -> Model | None:
        return None if self.user == SCRIPTED_USER else load_role("local" if self.user is None else self.user)

    @cached_property
    def _user(self) -> Model | None:
        return self._simulator and self._simulator.with_defaults(temperature=0.7)

    @cached_property
    def _analyst(self) -> Model | None:
        if self.analyst == _EXACT_ANALYST:
            return None
        model = self._simulator if self.analyst is None else load_role(self.analyst)
        return model and model.with_defaults(temperature=0)

    @cached_property
    def _judge(self) -> Judge | None:
        given = (
            self.judge if isinstance(self.judge, list | tuple) else [self.judge] * (self.judge is not None)
        )
        members = [load_role(one) if isinstance(one, Mapping) else one for one in given]
        if not members and self._simulator is None:
            return None
        return build_judge(
            members[0] if len(members) == 1 else members or None,
            default_model=None if members and self.user is None else self._simulator,
            rubric=self.rubric or "calibration",
            debate=self.debate,
            aggregate=self.aggregate or "mean",
            rounds=2 if self.rounds is None else self.rounds,
        )

    @cached_property
    def _persona(self) -> Persona:
        return load_persona("plain" if self.persona is None else self.persona)

    @cached_property
    def _rule(self) -> LearningRule:
        return load_rule(self.rule)

    @cached_property
    def _metrics(self) -> list[Metric]:
        return load_metrics(self.metrics or ())


_DEFAULT = Setup()
_given: ContextVar[Setup | None] = ContextVar("knowsim_setup", default=None)


@contextmanager
def using(context: Any) -> Iterator[None]:
    """For a node that is invoked with a context of its own, which overrides that of any graph around it."""
    if isinstance(context, Mapping):
        names = [field.name for field in fields(Setup)]
        for name in context.keys() - names:
            raise unknown_name("setting", name, names)
        context = Setup(**context)
    if not isinstance(context, Setup):
        raise InputError(f"A node's context is a knowsim.Setup, not {type(context).__name__}.")
    around = Setup.current()
    token = _given.set(context if around is _DEFAULT else context._over(around))
    try:
        yield
    finally:
        _given.reset(token)


def bound_setup(graph: Any) -> Setup | None:
    return (getattr(graph, "config", None) or {}).get("configurable", {}).get(CONFIG_KEY)
