import json

import pytest
from fake_server import FakeServer, error, in_order
from llama_server import SMALL_MODEL

from knowsim._learner.topics import build_topic, load_topics
from knowsim._learner.topics.questions import read_questions
from knowsim._learner.topics.statements import statements
from knowsim._models import load_model
from knowsim._util.errors import InputError

WRONG = {"unit": "b", "belief": "Ice is heavier.", "correction": "It is less dense."}


def unit(name, abstraction, *requires):
    text = {"id": name, "concept": name.upper(), "description": f"About {name}."}
    return text | {"abstraction": abstraction, "requires": requires}


def draft(*units, wrong=WRONG):
    return {"units": units or [unit("a", 1), unit("b", 0, "a")], "misconceptions": [wrong]}


def test_an_extracted_cycle_loses_its_edge_from_specific_to_general(caplog):
    cyclic = draft(unit("a", 7, "c"), unit("b", 0.5, "a", "nowhere"), unit("c", 0, "b"))
    with FakeServer(in_order(cyclic)) as server:
        topic = build_topic("Why $x {y}?", "Because.", model=server.spec(), id="ice")
    assert (topic.id, list(topic.graph().edges)) == ("ice", [("a", "b"), ("b", "c")])
    assert (topic.misconceptions[0].unit, topic.misconceptions[0].belief) == ("b", WRONG["belief"])
    assert "'c' → 'a' to break a cycle" in caplog.text
    assert "'nowhere' → 'b', which names no unit" in caplog.text
    assert "Why $x {y}?" in json.dumps(server.requests[0])


@pytest.mark.parametrize(
    "faulty", [draft(unit("b", 1), unit("b", 0)), draft(unit("b", 1)), draft(wrong=WRONG | {"unit": "z"})]
)
def test_a_faulty_draft_is_asked_for_again(faulty):
    with FakeServer(in_order(faulty, draft())) as server:
        assert build_topic("Why?", "Because.", model=server.spec()).order == ("a", "b")
    assert len(server.requests) == 2


def test_a_batch_keeps_what_it_built_and_retries_only_failures(topic_command, tmp_path):
    (tmp_path / "q.csv").write_text("id,question,answer\none,Why?,So.\ntwo,How?,Thus.\n", encoding="utf-8")
    too_long = error(400, "This model's maximum context length is 10 tokens.", code="context_length_exceeded")
    with FakeServer(lambda request: too_long if "Thus." in json.dumps(request) else draft()) as server:
        status, out, _ = topic_command("build", "q.csv", "--model", server.spec(), "--json")
    assert (status, [one["id"] for one in json.loads(out)["failed"]]) == (1, ["two"])
    with FakeServer(in_order(draft())) as server:
        assert topic_command("build", "q.csv", "--model", server.spec())[0] == 0
    assert len(server.requests) == 1
    assert [(one.id, one.reference) for one in load_topics(tmp_path / "topics")] == [
        ("one", "So."),
        ("two", "Thus."),
    ]


def test_a_bad_key_stops_the_batch(topic_command, tmp_path):
    (tmp_path / "q.txt").write_text("".join(f"Q: Why {n}?\nA: So.\n" for n in range(40)), encoding="utf-8")
    with FakeServer(in_order(error(401))) as server:
        status, _, err = topic_command("build", "q.txt", "--model", server.spec())
    assert (status, err.count("error:")) == (1, 1)
    assert len(server.requests) <= 8
    assert not (tmp_path / "topics").exists()


@pytest.mark.parametrize(
    ("reference", "message"), [(" ", "is missing or empty"), ("x" * 50_001, "limit")], ids=["empty", "long"]
)
def test_unusable_answers_cost_no_call(reference, message):
    with pytest.raises(InputError, match=message):
        build_topic("Why?", reference, model=pytest.fail)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.jsonl", '{"problem": "Why?", "solution": "It is so."}'),
        ("q.csv", "\ufeffQuestion;Reference answer\r\nWhy?;It is so.\r\n"),
        ("q.txt", "question\tanswer\nWhy?\tIt is so.\n"),
        ("q.txt", "Why?\nIt is so.\n"),
        ("q.md", "**Question:** Why?\n\n**Answer:** It is so.\n"),
    ],
)
def test_questions_in_every_format(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert [(one.text, one.reference) for one in read_questions(str(tmp_path / name))[0]] == [
        ("Why?", "It is so.")
    ]


def test_statements_keep_maths_whole_and_lose_no_fact():
    facts = [
        "Some metals, e.g. Iron and cobalt, are magnetic.",
        "Doubling gives \\[ x = 1. Y = 2.\\]",
        "The first item of a[1] costs 2.50 today.",
        "Well. That is all there is to say.",
    ]
    text = f"{facts[0][:-1]} [1][2]. {facts[1]} {facts[2]}\n- {facts[3]}"
    assert statements(text, 30) == facts
    assert len(statements(text, 2)) == 2
    assert " ".join(statements(text, 2)) == " ".join(facts)


def test_the_embedded_model_builds_from_the_answers_own_sentences():
    model = load_model(f"local:{SMALL_MODEL}")
    try:
        model.prepare()
    except InputError as problem:
        if "could not be downloaded" not in str(problem):
            raise
        pytest.skip(str(problem))
    facts = ["Objects float when they are less dense than water.", "Ice is less dense than liquid water."]
    topic = build_topic("Why does ice float?", " ".join(facts), model=model)
    assert [one.description for one in topic.units] == facts
    assert all(0 < len(one.concept.split()) <= 14 and "Title" not in one.concept for one in topic.units)
    assert topic.source == f"Model-written by {model.name}."
