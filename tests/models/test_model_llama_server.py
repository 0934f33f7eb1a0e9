"""Both ways to reach an OpenAI-compatible server, against a real one."""

from typing import Literal

import pytest
from langchain_openai import ChatOpenAI
from llama_server import llama_server
from pydantic import BaseModel, Field

from knowsim._models import ModelError, load_model
from knowsim._models.scope import CallScope, call_scope


class Verdict(BaseModel):
    reason: str = Field(max_length=60)
    tone: Literal["kind", "harsh"]
    score: int = Field(ge=1, le=5)


@pytest.fixture(scope="module")
def spec():
    with llama_server() as running:
        yield running


@pytest.fixture(params=["spec", "ChatOpenAI"])
def model(request, spec):
    name, _, url = spec.partition("@")
    given = spec if request.param == "spec" else ChatOpenAI(model=name, base_url=url, api_key="none")
    return load_model(given, temperature=0, max_tokens=200)


def test_the_server_enforces_the_schema(model):
    calls = []
    with call_scope(CallScope("c", 0, record=calls.append)):
        assert isinstance(model.ask("Grade this answer: 'The sky is blue.'", schema=Verdict), Verdict)
    assert (calls[0].requests, calls[0].notes) == (1, ())


def test_the_token_limit_is_obeyed(model):
    reply = model.reply("Tell a long story.", max_tokens=5)
    assert reply.ending == "length"
    assert 0 < len(reply.text.split()) <= 5


def test_a_prompt_that_cannot_fit_is_an_overflow(model):
    with pytest.raises(ModelError) as caught:
        model.ask("word " * 20_000)
    assert caught.value.kind == "context_overflow"
