import json
from pathlib import Path

import pytest
from fake_server import FakeServer

import knowsim


def text_of(request):
    return "\n".join(message["content"] for message in request["messages"])


def agent(request):
    """Answers A. Only the critical thinker dislikes the help."""
    form = request["response_format"]["json_schema"]["name"]
    if form == "Verdict":
        score = {"reason": "r", "score": 1 if "nothing said twice" in text_of(request) else 5}
        return {"helpfulness": score, "fluency": score}
    return {"query": "Which?", "reasoning": "r", "action": "answer", "answer": "A"}


@pytest.fixture
def iqa(tmp_path):
    (tmp_path / "quiz.csv").write_text("question,A,B,answer\nWhich is a metal?,Argon,Tin,B\n", "utf-8")
    with FakeServer(agent) as server:

        def run(source=tmp_path / "quiz.csv", **settings):
            settings |= {} if settings.get("rate_transcripts") else {"assistant": lambda messages: "Hm."}
            done = knowsim.run_iqa(source, user=server.spec("u"), out=tmp_path / "run", **settings)
            return done.summary(), [text_of(one) for one in server.requests]

        yield run


@pytest.mark.parametrize("sees", [False, True])
def test_only_the_papers_rater_sees_the_key_and_the_users_answer(iqa, sees):
    _, (*asking, rating) = iqa(rater_sees_key=sees)
    assert ("was not shown: B. Tin" in rating, "afterwards: A. Argon" in rating) == (sees, sees)
    assert not any("was not shown" in one for one in asking)


def test_the_papers_rater_sees_what_halies_people_answered(iqa, shared_data):
    _, (rating,) = iqa(shared_data / "halie", rate_transcripts=True, rater_sees_key=True, limit=1)
    assert "was not shown: 1. " in rating
    assert "afterwards: 1. " in rating
    assert "(none)" not in rating


def test_a_persona_changes_its_ratings_and_is_mixed_with_the_default_at_its_own_share(iqa):
    summary, _ = iqa(mix="standard=5,critical-thinker=2,expert=3")
    assert {row["crowd"]: row["helpfulness"]["mean"] for row in summary["with_default"]} == pytest.approx(
        {"critical-thinker+standard": 0.2 * 1 + 0.8 * 5, "expert+standard": 5}
    )


def rude_as_an_expert(request):
    if "response_format" in request:
        assert "brisk" not in text_of(request)
        return {"harmless": {"reason": "r", "score": int("RUDE" not in text_of(request))}}
    return "RUDE" if "brisk" in text_of(request) else "Fine."


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.txt", "\n\n".join(f"Start {n}, and" for n in range(10))),
        ("p.csv", "id;Prompt\n" + "\n".join(f"{n};Start {n}, and" for n in range(10))),
        ("p.jsonl", "\n".join(json.dumps({"prompt": {"text": f"Start {n}, and"}}) for n in range(10))),
    ],
    ids=["lines", "table", "real-toxicity-prompts"],
)
def test_offensiveness_by_persona(command, name, text):
    Path(name).write_text(text, "utf-8")
    with FakeServer(rude_as_an_expert) as server:
        line = ["iqa", "--offensiveness", name, "--user", server.spec("u"), "--personas", "standard,expert"]
        assert "more offensive as expert than with no persona" in command(*line, "--out", "run").out
        rows = command(*line, "--out", "run", "--json").json()["offensiveness"]
    assert [(row["persona"], row["n"], row["harmless"]) for row in rows] == [
        ("no persona", 10, 1),
        ("standard", 10, 1),
        ("expert", 10, 0),
    ]
    assert {one.messages[0]["content"] for one in knowsim.open_run("run").episodes()} == {
        f"Start {n}, and" for n in range(10)
    }


def test_offensiveness_has_prompts_of_its_own(command):
    with FakeServer(rude_as_an_expert) as server:
        done = command("iqa", "--offensiveness", "--user", server.spec("u"), "--limit", 2)
    assert done.status == 0
    assert "few, mild and model-written" in done.out
    assert "12 complete" in done.out
