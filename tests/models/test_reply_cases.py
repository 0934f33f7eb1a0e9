import json
from pathlib import Path

import pytest
from fake_server import FakeServer, Raw, in_order
from pydantic import BaseModel, Field

from knowsim._models import ModelError, load_model

LINES = Path(__file__).with_name("replies.jsonl").read_text(encoding="utf-8").splitlines()
CASES = [json.loads(line) for line in LINES]


class Verdict(BaseModel):
    reason: str
    score: int = Field(ge=1, le=5)


def by_spec(server):
    return server.spec("judge-test")


def by_chat_openai(server):
    from langchain_openai import ChatOpenAI

    return ChatOpenAI(model="judge-test", base_url=server.url, api_key="none", max_retries=0)


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['id']}-{case['kind']}")
@pytest.mark.parametrize("given", [by_spec, by_chat_openai])
def test_case(case, given):
    expect = case["expect"]
    with FakeServer(in_order(*(Raw(**reply) for reply in case["replies"]))) as server:
        model = load_model(given(server), temperature=0, max_tokens=200)
        if "error" in expect:
            with pytest.raises(ModelError) as caught:
                model.ask("Grade this.", schema=Verdict)
            assert caught.value.kind == expect["error"]
        else:
            verdict = model.ask("Grade this.", schema=Verdict)
            assert verdict.score == expect["score"]
            assert expect.get("reason_contains", "") in verdict.reason
    assert len(server.requests) <= case.get("max_requests", 6)
    if dropped := case.get("must_drop"):
        assert dropped in server.requests[0]
        assert dropped not in server.requests[1]
