"""The embedded engine as a LangChain chat model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from os.path import expanduser
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import field_validator

from knowsim._models.local import worker
from knowsim._models.local.store import ensure_converted
from knowsim._models.types import Message
from knowsim._util.errors import InputError

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_DEFAULT_TEMPERATURE = 0.7
_DEFAULT_MAX_TOKENS = 256


@dataclass(frozen=True)
class Choice:
    """The chance of each option, in the order given. They sum to 1."""

    probabilities: list[float]
    input_tokens: int


def _plain(messages: Sequence[BaseMessage]) -> list[Message]:
    converted = convert_to_openai_messages(messages)
    if not converted or not all(isinstance(message["content"], str) for message in converted):
        raise InputError("The local model needs at least one message, and takes text only.")
    return [Message(role=message["role"], content=message["content"]) for message in converted]


def _first_set(*values: Any) -> Any:
    return next(value for value in values if value is not None)


class LocalChat(BaseChatModel):
    """A chat model that runs in this process. `model` is a Hugging Face id or a folder.

    `invoke` also takes `max_tokens`, `temperature`, `seed` and `prefill`, the forced start of the reply.
    """

    model: str = DEFAULT_MODEL
    temperature: float | None = None
    max_tokens: int | None = None

    @field_validator("model")
    @classmethod
    def _expand_home(cls, model: str) -> str:
        return expanduser(model)

    @property
    def _llm_type(self) -> str:
        return "knowsim-local"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": self.model, "temperature": self.temperature, "max_tokens": self.max_tokens}

    def prepare(self) -> None:
        """Download and convert the model, unless that is already done. The first call does this too."""
        ensure_converted(self.model)

    def choose(self, messages: LanguageModelInput, options: Sequence[str], prefill: str = "") -> Choice:
        """How likely the reply is to be `prefill` followed directly by each option."""
        return Choice(*worker.run(self.model, self._choice_job(messages, options, prefill)))

    async def achoose(
        self, messages: LanguageModelInput, options: Sequence[str], prefill: str = ""
    ) -> Choice:
        return Choice(*await worker.arun(self.model, self._choice_job(messages, options, prefill)))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        return self._result(worker.run(self.model, self._reply_job(messages, stop, **kwargs)))

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        return self._result(await worker.arun(self.model, self._reply_job(messages, stop, **kwargs)))

    def _result(self, message: AIMessage) -> ChatResult:
        message.response_metadata["model_name"] = self.model
        return ChatResult(generations=[ChatGeneration(message=message)])

    def _choice_job(
        self, messages: LanguageModelInput, options: Sequence[str], prefill: str
    ) -> worker.Job[tuple[list[float], int]]:
        from knowsim._models.local.decoding import weigh

        if isinstance(options, str) or not options or not all(options):
            raise InputError(f"Options must be a list of non-empty texts, not {options!r}.")
        plain = _plain(self._convert_input(messages).to_messages())
        return partial(weigh, messages=plain, options=options, prefill=prefill)

    def _reply_job(
        self,
        messages: list[BaseMessage],
        stop: Sequence[str] | None,
        *,
        max_tokens: int | None = None,
        temperature: float | None = None,
        seed: int | None = None,
        prefill: str | None = None,
    ) -> worker.Job[AIMessage]:
        from knowsim._models.local.decoding import generate

        limit = _first_set(max_tokens, self.max_tokens, _DEFAULT_MAX_TOKENS)
        heat = _first_set(temperature, self.temperature, _DEFAULT_TEMPERATURE)
        if not (limit >= 1 and heat >= 0):
            raise InputError(
                f"max_tokens must be at least 1 and temperature at least 0, not {limit} and {heat}."
            )
        return partial(
            generate,
            messages=_plain(messages),
            prefill=prefill or "",
            stop=[stop] if isinstance(stop, str) else stop or (),
            max_tokens=limit,
            temperature=heat,
            seed=seed,
        )
