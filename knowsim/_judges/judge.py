"""What every judge is: an episode and a rubric version in, a verdict out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from knowsim._judges.graphs import one_step
from knowsim._judges.material import applicable, material_of
from knowsim._judges.rubrics import Criterion, Rubric, load_rubric
from knowsim._judges.rubrics.storage import RubricSource
from knowsim._models import Model, ModelError
from knowsim._records import Episode, Score, Verdict
from knowsim._util.errors import RunStopped
from knowsim._util.prompts import prompt_hash
from knowsim._util.sync import run_sync


class Expected(NamedTuple):
    """For a dry run: the most calls of one role to one model, and their tokens in all."""

    role: str
    model: Model
    calls: int
    input_tokens: int
    output_tokens: int


ExpectedCalls = list[Expected]
MISQUOTED = "The judge's quote does not occur in the turn that it cited."


class Failure(NamedTuple):
    """Why a step gave no score. `error` is set only if trying again could help."""

    reason: str
    error: str | None


def failure(error: ModelError) -> Failure:
    """Survive a failed call, unless every later one would fail too."""
    if error.fatal:
        raise error
    reason = f"{error.kind}: {error}"
    return Failure(reason, reason if error.kind == "unavailable" else None)


def unscored(criteria: Iterable[Criterion], reason: str) -> dict[str, Score]:
    return {criterion.id: Score(value=None, reason=reason) for criterion in criteria}


class Judge(ABC):
    """Scores an episode on a rubric's criteria. What it cannot score has no value, and a reason."""

    name: str
    rubric: Rubric
    prompts: tuple[str, ...] = ()

    def __init__(self, name: str, rubric: RubricSource = "calibration") -> None:
        self.name, self.rubric = name, load_rubric(rubric)
        self._rubric_hash = self.rubric.hash
        self._prompt_hash = prompt_hash(*self.prompts) if self.prompts else ""

    def __repr__(self) -> str:
        return f"Judge({self.name!r}, rubric={self.rubric.name!r})"

    @abstractmethod
    async def ajudge(self, episode: Episode) -> Verdict:
        """The verdict. Only what must stop a whole run is raised, such as a spent budget or a bad key."""

    def judge(self, episode: Episode) -> Verdict:
        """The blocking form of `ajudge`."""
        return run_sync(self.ajudge(episode))

    @cached_property
    def graph(self) -> Any:
        """The judge as a compiled graph, to use as a node. It takes `episode`, `messages` or a knowsim state.

        It writes `verdict` as JSON, and what `nodes.judge` writes.
        """
        builder = self._build()
        builder.own_judge = self  # So that a run can tell who judges in a graph that holds this one.
        return builder.compile(name="judge")

    def _build(self) -> Any:
        return one_step(self.ajudge)

    def __getstate__(self) -> object:
        return {name: value for name, value in vars(self).items() if name not in ("graph", "_unsaved")}

    def settings(self) -> dict[str, object]:
        """Everything that affects scores, as JSON."""
        return {
            "name": self.name,
            "rubric": self.rubric.name,
            "rubric_version": self.rubric.version,
            "rubric_hash": self._rubric_hash,
            "prompt_hash": self._prompt_hash,
        }

    def models(self) -> list[Model]:
        return []

    def expected_calls(self, input_tokens: int) -> ExpectedCalls:
        """For a transcript of this size: role, model, calls, and their input and output tokens in all."""
        return []

    def verdict(
        self,
        scores: dict[str, Score],
        *,
        errors: Sequence[str | None] = (),
        details: Mapping[str, object] | None = None,
    ) -> Verdict:
        """Scores, stamped with this judge, its rubric version and its prompts."""
        return Verdict(
            judge=self.name,
            model=", ".join(dict.fromkeys(model.name for model in self.models())),
            rubric=self.rubric.name,
            rubric_version=self.rubric.version,
            rubric_hash=self._rubric_hash,
            prompt_hash=self._prompt_hash,
            scores={one.id: scores[one.id] for one in self.rubric.criteria if one.id in scores},
            error=next(filter(None, errors), None),
            details=dict(details or {}),
        )


class GraphJudge(Judge):
    """A judge whose steps are the nodes of its graph."""

    @abstractmethod
    def _build(self) -> Any: ...

    @cached_property
    def _unsaved(self) -> Any:
        # An enclosing graph's checkpointer may only block, and this call is async.
        return self.graph.copy({"checkpointer": False})

    async def ajudge(self, episode: Episode) -> Verdict:
        # Set here, because an enclosing graph would pass down its own limit.
        result = await self._unsaved.ainvoke({"episode": episode}, {"recursion_limit": 25})
        return Verdict(**result["verdict"])


async def verdict_or_failure(judge: Judge, episode: Episode) -> Verdict:
    """A verdict from a judge that a user wrote, even if its code raises."""
    try:
        return await judge.ajudge(episode)
    except RunStopped:
        raise
    except Exception as error:
        return failed_verdict(judge, episode, error)


def failed_verdict(judge: Judge, episode: Episode, error: Exception) -> Verdict:
    fault = f"{judge.name} raised {type(error).__name__}: {error}"
    reason, retry = failure(error) if isinstance(error, ModelError) else (fault, fault)
    return judge.verdict(unscored(applicable(judge.rubric, material_of(episode)), reason), errors=[retry])
