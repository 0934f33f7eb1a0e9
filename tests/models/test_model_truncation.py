"""Servers that cut a prompt and say nothing."""

import json
import re

import pytest
from fake_server import FakeServer, completion

from knowsim._models import ModelError, load_model

TEXTS = {
    "english": "The moon pulls on the sea, and so the water rises and falls twice a day. ",
    "chinese": "潮汐是由月球引力引起的海水周期性涨落现象。",
    "japanese": "潮の満ち引きは月の引力によって起こります。",
    "russian": "Приливы вызваны притяжением Луны. ",
    "sums": "12+7=19; 3*(4-1)=9; ",
}


def tokens(text):
    return len(re.findall(r" ?[a-zA-Z]+| ?[а-яА-Я]{1,4}|[\u3000-\u9fff]{1,2}|\S", text))


def whole(texts):
    return tokens("".join(texts))


def dropping_old_messages(texts):
    while len(texts) > 1 and whole(texts) > 4096:
        texts = texts[1:]
    return min(4096, whole(texts))


CUTTERS = {
    "4,096 tokens": lambda texts: min(4096, whole(texts)),
    "3,000 tokens": lambda texts: min(3000, whole(texts)),
    "the first 8,000 characters": lambda texts: tokens("".join(texts)[:8000]),
    "the last 8,000 characters": lambda texts: tokens("".join(texts)[-8000:]),
    "old messages": dropping_old_messages,
}


def counting(count):
    return FakeServer(
        lambda body: completion("Hi", usage=(count([m["content"] for m in body["messages"]]), 1))
    )


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
@pytest.mark.parametrize("count", CUTTERS.values(), ids=CUTTERS)
def test_a_growing_conversation_fails_once_it_is_cut(count, text):
    turn = text * (1800 // len(text))
    with counting(count) as server:
        model, said = load_model(server.spec()), [turn]
        while count(said) == whole(said):
            assert model.reply(said).text == "Hi"
            said = [*said, turn]
        with pytest.raises(ModelError, match=r"cut the prompt.*num_ctx") as caught:
            model.reply(said)
        assert caught.value.kind == "context_overflow" and model.reply(turn).text == "Hi"


def test_prompts_in_any_script_pass_with_few_extra_requests():
    prompts = [text * (size // len(text)) for size in range(2000, 30_000, 3000) for text in TEXTS.values()]
    with counting(whole) as server:
        model = load_model(server.spec())
        assert {model.ask(prompt) for prompt in prompts} == {"Hi"}
    assert len(server.requests) <= len(prompts) + 5


def test_the_first_prompt_of_a_command_is_checked(command, tmp_path, caplog):
    record = {"prompt": "Explain it.", "response": TEXTS["chinese"] * 800}
    (tmp_path / "long.jsonl").write_text(json.dumps(record), encoding="utf-8")
    with counting(lambda texts: 2048) as server:
        shown = command("judge", "long.jsonl", "--judge", server.spec("j"), "--out", "run", "--json")
    assert "cut the prompt" in caplog.text and "context_overflow" in shown.out
