"""The small model's way through an episode, with a scripted engine."""

from types import SimpleNamespace

from langchain_core.messages import AIMessage

import knowsim
from knowsim._models.embedded import Embedded


class Engine:
    """Always prefers the last option: "No", D, or a score of 5."""

    def prepare(self):
        pass

    async def ainvoke(self, messages, *, prefill="", **settings):
        text = " Tin" if prefill == "Answer:" else 'Which is it?" And more' if prefill else "It is tin."
        return AIMessage(text, response_metadata={"finish_reason": "stop"})

    async def achoose(self, messages, options, prefill):
        return SimpleNamespace(probabilities=[0] * (len(options) - 1) + [1], input_tokens=9)


def run(questions, out):
    model = knowsim.Model(Embedded("local", Engine()))
    return knowsim.run_iqa(questions, assistant=model, user=model, baselines=True, out=out, progress=False)


def test_choices_are_scored_and_open_answers_are_begun(tmp_path):
    quiz = "question,A,B,C,D,answer\nWhich metal?,w,x,y,z,D\nName a metal.,,,,,tin\n"
    (tmp_path / "q.csv").write_text(quiz, encoding="utf-8")
    done = run(tmp_path / "q.csv", tmp_path / "run")
    metrics = done.summary()["metrics"]
    assert [metrics[name] for name in ("accuracy", "direct_accuracy", "alone_accuracy")] == [1, 1, 1]
    assert (metrics["queries"], metrics["helpfulness"], metrics["ungraded"]) == (2, 5, 0)
    assert {one.messages[0]["content"] for one in done.episodes()} == {"Which is it?"}


def test_with_no_file_it_takes_a_small_sample_and_says_so(tmp_path):
    summary = run(None, tmp_path).summary()
    assert summary["episodes"]["complete"] == 4 and summary["indicative"]
    assert any("4 of 24 built-in, model-written" in warning for warning in summary["warnings"])
