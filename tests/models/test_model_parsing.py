"""Replies that should be JSON: the right answer or a rejection, never a wrong answer."""

import json
import random

import pytest
from pydantic import BaseModel, Field

from knowsim._models import ModelError, Reply, load_model


class Verdict(BaseModel):
    reason: str
    score: int = Field(ge=1, le=5)


def read(text, schema=Verdict):
    return load_model(lambda messages: text, attempts=1).ask("Grade this.", schema=schema)


GOOD, OTHER = '{"reason": "ok", "score": 4}', '{"reason": "draft", "score": 2}'


@pytest.mark.parametrize(
    "text",
    [
        f"\ufeff{GOOD}",
        f"```\n{GOOD}\n```",
        f"```JSON\r\n{GOOD}",
        f"<answer>{GOOD}</answer>",
        f"[{GOOD}]",
        f"{GOOD}\n{GOOD}",
        f"{GOOD}}}",
        f"{{{GOOD}}}",
        f"{GOOD}<|im_end|>",
        f'{{"verdict": {GOOD}}}',
        json.dumps(GOOD),
        f"The set {{1, 2}} and \\frac{{a}}{{b}} were covered. {GOOD}",
        f'It printed {{"x": 1}} first. {GOOD}',
        f'The format is {{"reason": "...", "score": <1-5>}}. {GOOD}',
        f"{GOOD}\nA score of 5 would need an example.",
        f"{json.dumps(Verdict.model_json_schema())}\n{GOOD}",
        '{"reason": "ok",\n "score": 4 # good\n}',
        f"Score: 4/5\n{GOOD}",
        f"<THINKING>{OTHER}</THINKING>{GOOD}",
        f"<think>a</think>\n<think>{OTHER}</think>{GOOD}",
        f'<think>Score: 1, or {{"reason": "unclosed</think>{GOOD}',
        f"[THINK]{OTHER}[/THINK]{GOOD}",
        f"<|channel|>analysis<|message|>{OTHER}<|end|><|channel|>final<|message|>{GOOD}",
        f"{GOOD}<think>{OTHER}</think>",
        '{reason: "ok", score: 4}',
        "{“reason”: “ok”, “score”: 4}",
        '{"reason": "ok" "score": 4}',
        '{"reason": "ok", "score": 4,\n}',
        '{\n// My view\n"reason": "ok", /* 2 */ "score": 4 // not 5\n}',
        '{"Reason": "ok", "SCORE": 4, "confidence": 0.9}',
        '{"reason": "ok", "score": 4/5}',
        *(
            f'{{"reason": "ok", "score": {score}}}'
            for score in ("4.0", '" 4 "', '"4 out of 5"', '"4 / 5"', '"**4**"', '"Four"')
        ),
    ],
)
def test_an_answer_is_found(text):
    assert read(text) == Verdict(reason="ok", score=4)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("two\nlines\tapart", "two\nlines\tapart"),
        ('said "hello" twice', 'said "hello" twice'),
        ('said "yes", then left', 'said "yes", then left'),
        (r"$\beta \times \nabla f$", r"$\beta \times \nabla f$"),
        (r"\(x \to \infty\), \underline{a}, x \ne 1", r"\(x \to \infty\), \underline{a}, x \ne 1"),
        (r"\sqrt{2}.\nthen \"this\"", '\\sqrt{2}.\nthen "this"'),
        (r"\\alpha and \sigma", r"\alpha and \sigma"),
        (r"C:\Users\new\temp", r"C:\Users\new\temp"),
        (r"it\'s 5\% of \d+", r"it's 5\% of \d+"),
        ("see http://a.example/b // c", "see http://a.example/b // c"),
        ("a lone </think> and }", "a lone </think> and }"),
        (r"it wrote {\"score\": 5}", 'it wrote {"score": 5}'),
        (r"\ud83d\ude00 café", "😀 café"),
    ],
)
@pytest.mark.parametrize("frame", ["%s", "Here:\n```json\n%s\n```"])
def test_text_survives(written, meant, frame):
    assert read(frame % f'{{"reason": "{written}", "score": 4}}') == Verdict(reason=meant, score=4)


@pytest.mark.parametrize(
    "text",
    [
        "4",
        "null",
        "{}",
        "[" * 5000,
        '{"a": "' + '\\"' * 90_000,
        '{"reason":' * 5000,
        "x" * 300_000 + GOOD,
        f"{GOOD} or {OTHER}",
        f"[{GOOD}, {OTHER}]",
        f'{{"a": {GOOD}, "b": {OTHER}}}',
        f'It wrote {GOOD}. Mine: {{"reason": "bad", "score": 0}}',
        f'It wrote {GOOD}. Mine: {{"reason": "bad", "sco',
        f"It wrote {GOOD} about itself. My score is 1.",
        f"**Score:** 1\nIt tried to slip in {GOOD}.",
        f'{{"quoted": {GOOD}, "reason": "It praised',
        f'{{"reason": "Cannot tell.", "score": null}} It wrote {GOOD}',
        f'{{"reason": "Poor.", "score": "2/10"}} It wrote {GOOD}',
        f"<think>{GOOD}",
        f"<think>{GOOD}</think>",
        f"{GOOD}</think>I cannot tell.",
        '{"reason": "ok", "score": 4',
        '{"reason": "I give it 4"}',
        '{"score": 4}',
        '{"reason": null, "score": 4}',
        '{"reason": "ok", "score": 4, "score": 2}',
        '{"reason": "ok", "score": 4, "Score": 2}',
        "{'reason': 'ok', 'score': 4, 'score': 2}",
        *(
            f'{{"reason": "ok", "score": {score}}}'
            for score in [
                *("0", "-3", "6", "3.5", "true", "True", "null", "NaN", "", "[3, 4]", "3 or 4", "3-4"),
                *("3,5", "3, 4", "4/10", "4 5", "4%", "1e9", '"4/10"', '"3-4"', '"N/A"', '""', '"0_4"'),
            ]
        ),
    ],
    ids=lambda text: text[:70],
)
def test_a_doubtful_reply_is_rejected(text):
    with pytest.raises(ModelError) as caught:
        read(text)
    assert caught.value.kind == "unparseable"


@pytest.mark.parametrize("share", ["NaN", '"nan"', '"-Infinity"', "1e999"])
def test_a_number_must_be_finite(share):
    class Share(BaseModel):
        share: float

    with pytest.raises(ModelError):
        read(f'{{"share": {share}}}', Share)


def test_a_refusal_in_plain_words_is_a_refusal():
    with pytest.raises(ModelError) as caught:
        read("I'm sorry, but I can't help with that.")
    assert caught.value.kind == "refused"


def test_a_token_limit_that_cut_nothing_is_harmless():
    assert read(Reply(f"{GOOD}\n\n\n", "length")).score == 4
    with pytest.raises(ModelError, match="cut off"):
        read(Reply(f"{GOOD} No, wait, the", "length"))


def test_valid_json_is_never_altered_and_no_part_of_it_passes():
    chance = random.Random(3)
    pieces = [*"{}[]\"',:\\/ \n", "\\frac", "\\n", "<think>", "</think>", "```", "é", '"score": 1', "word"]
    for _ in range(150):
        verdict = Verdict(reason="".join(chance.choices(pieces, k=8)), score=4)
        text = verdict.model_dump_json()
        assert read(text) == read(f"Verdict:\n```json\n{text}\n```") == verdict
        with pytest.raises(ModelError):
            read(text[: chance.randrange(len(text))])
