"""How the checked call drives the embedded engine, here a scripted one."""

from types import SimpleNamespace

import pytest
from langchain_core.messages import AIMessage
from pydantic import BaseModel, Field

from knowsim._models import Model, ModelError, load_model
from knowsim._models.embedded import Embedded


class Verdict(BaseModel):
    reason: str
    score: int = Field(ge=1, le=5)


class Engine:
    def __init__(self, text, finish_reason="stop"):
        self.message = AIMessage(text, response_metadata={"finish_reason": finish_reason})
        self.leads = []

    async def ainvoke(self, messages, *, prefill, **settings):
        self.leads.append(prefill)
        return self.message

    async def achoose(self, messages, options, prefill):
        self.leads.append(prefill)
        return SimpleNamespace(probabilities=[0.1, 0.1, 0.1, 0.6, 0.1], input_tokens=9)


def test_code_writes_the_punctuation():
    engine = Engine("Clear.")
    assert Model(Embedded("local", engine)).ask("Hi", schema=Verdict) == Verdict(reason="Clear.", score=4)
    assert engine.leads == ['{"reason": "', '{"reason": "Clear.", "score":']


def test_a_cut_field_keeps_whole_sentences_or_fails():
    class Summary(BaseModel):
        text: str

    assert Model(Embedded("local", Engine("Clear. And", "length"))).ask("Hi", schema=Summary).text == "Clear."
    with pytest.raises(ModelError, match="cut off"):
        Model(Embedded("local", Engine("And so", "length"))).ask("Hi", schema=Summary)


def test_options_are_scored_or_picked():
    assert Model(Embedded("local", Engine(""))).choose("Hi", "abcde") == [0.1, 0.1, 0.1, 0.6, 0.1]
    assert load_model(['{"choice": "No"}']).choose("Hi", [" yes", " no"]) == [0, 1]
