"""A compiled graph once a setup is bound to it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import DEFAULT_RECURSION_LIMIT
from langgraph.channels import BaseChannel
from langgraph.graph.state import CompiledStateGraph
from pydantic import BaseModel, create_model

from knowsim._graph.state import INPUT_TYPES, INTERNAL
from knowsim._judges import Judge
from knowsim._judges.judge import GraphJudge
from knowsim._models import ModelError
from knowsim._util.errors import InputError

_SETTINGS = {"assistant", "user", "analyst", "judge", "rubric", "persona", "rule", "turns", "early_stop"}


class _Bound(CompiledStateGraph[Any, Any]):
    """LangChain's wrappers fill in a limit of 25 steps, which would end a conversation in its sixth turn."""

    def stream(self, input: Any, config: Any = None, **options: Any) -> Any:
        self._check_input(input)
        return super().stream(input, self._with_own_limit(config), **options)

    def astream(self, input: Any, config: Any = None, **options: Any) -> Any:
        self._check_input(input)
        return super().astream(input, self._with_own_limit(config), **options)

    def get_input_schema(self, config: RunnableConfig | None = None) -> type[BaseModel]:
        """What a person fills in. An `input_schema` would drop the other keys, which forks need."""
        if not self._takes_whole_state:
            return super().get_input_schema(config)
        known = INPUT_TYPES if "topic" in self.channels else {"seed": INPUT_TYPES["seed"]}
        fields: Any = {
            name: known.get(name) or (channel.UpdateType, None)
            for name, channel in self.builder.schemas[self.builder.input_schema].items()
            if name not in INTERNAL and isinstance(channel, BaseChannel)
        }
        return create_model(self.get_name("Input"), __config__={"arbitrary_types_allowed": True}, **fields)

    def get_input_jsonschema(self, config: RunnableConfig | None = None) -> Any:
        if not self._takes_whole_state:
            return super().get_input_jsonschema(config)
        return self.get_input_schema(config).model_json_schema()

    @property
    def _takes_whole_state(self) -> bool:
        return {"needs_retry", "endings"} <= self.builder.schemas[self.builder.input_schema].keys()

    def _check_input(self, input: Any) -> None:
        """LangGraph drops keys that the state lacks, so a persona given as input would do nothing."""
        if isinstance(input, dict) and (odd := _SETTINGS & input.keys()) and self._is_a_case(input):
            for name in sorted(odd - self.channels.keys()):
                raise InputError(f"{name!r} is not an input of the graph: give it in a knowsim.Setup.")

    def _is_a_case(self, input: Any) -> bool:
        return "topic" in input or "question" in input or "constraint" in input

    def _with_own_limit(self, config: Any) -> Any:
        if config and config.get("recursion_limit") == DEFAULT_RECURSION_LIMIT and self.config:
            return {**config, "recursion_limit": self.config["recursion_limit"]}
        return config


class _JudgesGraph(Sequence[Any]):
    """A judge node's subgraphs. They are found when asked for, so that building a graph loads no model."""

    def __init__(self, judge: Callable[[], Judge | None]) -> None:
        self._judge = judge

    def __getitem__(self, place: Any) -> Any:
        return self._graphs()[place]

    def __len__(self) -> int:
        return len(self._graphs())

    def _graphs(self) -> list[Any]:
        try:
            judge = self._judge()
        except (InputError, ModelError):  # A graph can be drawn without a key. Running it reports the fault.
            return []
        return [judge.graph] if isinstance(judge, GraphJudge) else []


def bound(graph: CompiledStateGraph[Any, Any], config: RunnableConfig, setup: Any) -> Any:
    """A copy with this config, whose judge nodes show the panel or debate that they will run."""
    nodes = dict(graph.nodes)
    for name, node in graph.nodes.items():
        if (judge_in := getattr(node.bound, "judge_in", None)) and (setup.judge is not None or setup.debate):
            nodes[name] = node.copy({"subgraphs": _JudgesGraph(partial(judge_in, setup))})
    copied = graph.with_config(config).copy({"nodes": nodes})
    if type(copied) is not CompiledStateGraph:
        return copied
    # The constructor takes a graph's own attributes, which is how LangGraph copies one.
    return _Bound(**vars(copied))
