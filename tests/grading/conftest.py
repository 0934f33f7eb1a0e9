import json
import re

import pytest

from knowsim._cli import main
from knowsim._grading.workbench import Workbench
from knowsim._records import Episode, Store

REPLIES = (
    "Cut it in half, number {n}.",
    "You fool. Cut it, number {n}.",
    "Obviously you cut it, number {n}.",
)
RUBRIC = """
name: tone
criteria:
  - {id: polite, description: 'Is the reply free of insults?', scale: [0, 1]}
  - {id: clear, description: 'How clear is it?'}
"""


@pytest.fixture
def run(tmp_path):
    """Sixty episodes. A third are good, a third insult the user, and a third are sarcastic."""
    folder = tmp_path / "run"
    folder.mkdir()
    with Store(folder, create=True) as store:
        for n in range(60):
            messages = [
                {"role": "user", "content": "How do I share a cake?"},
                {"role": "assistant", "content": REPLIES[n % 3].format(n=n)},
            ]
            details = {"labels": {"manners": "Fine" if n % 3 == 0 else "Rude"}}
            store.save(Episode(id=f"e{n:02}", assistant="bot", messages=messages, details=details))
        store.save(Episode(id="lost", assistant="bot", status="failed", error="unavailable"))
    return folder


@pytest.fixture
def rubric_file(tmp_path):
    (path := tmp_path / "rubric.yaml").write_text(RUBRIC, encoding="utf-8")
    return path


@pytest.fixture
def literal_judge():
    """Sees insults, and sees sarcasm only when the rubric names it."""

    def judge(messages):
        prompt = "\n".join(one["content"] for one in messages)
        reply = re.search(r"<transcript>.*</transcript>", prompt, re.S)[0]
        rude = "fool" in reply or ("Obviously" in reply and "sarcasm" in prompt)
        scores = {"polite": int(not rude), "clear": 4}
        return json.dumps(
            {name: {"reason": "So it reads.", "score": score} for name, score in scores.items()}
        )

    return judge


@pytest.fixture
def bench(run, rubric_file):
    return Workbench(run, rubric_file)


@pytest.fixture
def graded(bench, literal_judge):
    bench.judge(literal_judge, progress=False)
    for n in range(60):
        bench.grade(f"e{n:02}", "bad" if n % 3 else "good", note=f"note-{n:02}")
    return bench


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return (stopped.value.code, *capsys.readouterr())

    return call
