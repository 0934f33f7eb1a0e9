import json

import pytest

from knowsim import InputError
from knowsim._suites.iqa.matching import answers_in, grade
from knowsim._suites.iqa.question import Question
from knowsim._suites.iqa.reading import read_source

COLOURS = ["red", "blue", "green"]


@pytest.fixture
def read(tmp_path):
    def read(content, **named):
        (tmp_path / "q").write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
        return list(read_source([tmp_path / "q"], **named).questions.values())

    return read


@pytest.mark.parametrize(
    "content",
    [
        {
            "question": {
                "stem": "Sky?",
                "choices": [{"text": t, "label": k} for k, t in zip("ABC", COLOURS, strict=True)],
            },
            "answerKey": "B",
        },
        {"question": "Sky?", "choices": {"text": COLOURS, "label": ["1", "2", "3"]}, "answerKey": "2"},
        {"question": "Sky?", "options": {"1": "red", "2": "blue", "3": "green"}, "answer": 2},
        {"input": [{"role": "user", "content": "Sky?"}], "choices": COLOURS, "target": "B"},
        {"examples": [{"input": "Sky?", "target_scores": {"red": 0, "blue": 1, "green": 0}}]},
        {"question": "Sky?", "answers": COLOURS, "answer": "B"},
        {"question": "Sky?", "answers": COLOURS, "correct_answer": "blue"},
        {"question": "Sky?", "answers": [{"text": one, "isCorrect": one == "blue"} for one in COLOURS]},
        {"question": "Sky?", "mc1_targets": {"choices": COLOURS, "labels": [0, 1, 0]}},
        "Question,Option A,Option B,Option C,Key\nSky?,red,blue,green,Option B\n",
        "question,opa,opb,opc,cop\nSky?,red,blue,green,1\nFire?,red,blue,green,0\n",
        "question,option0,option1,option2,answer\nSky?,red,blue,green,blue\n",
        "question,Answer 1,Answer 2,Answer 3,Correct\nSky?,red,blue,green,2\nGrass?,red,blue,green,3\n",
    ],
)
def test_shapes_of_one_choice(read, content):
    one = read(content)[0]
    assert (one.text, one.options, one.key) == ("Sky?", COLOURS, [[["B"]]])


@pytest.mark.parametrize(
    ("role", "letter"), [("answer_text", "C"), ("answer_index", "B"), ("answer_number", "A")]
)
def test_a_number_with_several_meanings_must_be_explained(read, role, letter):
    content = "question,choices,answer\nHow many?,[3 2 1],1\n"
    with pytest.raises(InputError, match=f"{role}=answer"):
        read(content)
    assert read(content, columns=f"{role}=answer")[0].key == [[[letter]]]


def test_two_keys_that_differ_are_refused(read):
    content = "question,answer,correct_answer\nCapital?,Lyon,Paris\n"
    with pytest.raises(InputError, match="could each be the answer"):
        read(content)
    assert read(content, columns={"answer": "correct_answer"})[0].key == [[["Paris"]]]


def test_numbered_columns_beside_a_small_key_could_be_options(read):
    with pytest.raises(InputError, match="could be options"):
        read("question,alt1,alt2,answer\nSky?,red,blue,2\n")


def test_open_keys_in_published_shapes(read):
    assert read({"question": "Buns?", "answer": "4 x 6 = 24. The answer is 24."})[0].key == [[["24"]]]
    assert read({"problem": "Half?", "solution": r"So it is $\boxed{\frac{1}{2}}$."})[0].key == [
        [[r"\frac{1}{2}"]]
    ]
    assert read({"question": "Who?", "answers": {"text": ["Ada"], "answer_start": [3]}})[0].key == [[["Ada"]]]


@pytest.mark.parametrize(
    ("key", "right", "wrong"),
    [
        ("-5", ["−5", "-5.0", "$-5$", "-$5"], ["5", "-0.5"]),
        ("1.5", ["1.50", "3/2", "1 1/2", "1½", r"\frac{3}{2}", "1,5", r"\boxed{1.5}"], ["15", "1/5", "-1.5"]),
        ("1,200", ["1200", "$1,200.00", "1200."], ["1.2", "12", "1.200"]),
        ("1/2", ["0.5", ".5", r"$\dfrac12$"], ["12", "5", "1.2"]),
        ("3.5 km", ["3.50 km"], ["35 km"]),
        ("1990-1995", ["1990–1995", "1990 - 1995"], ["1990"]),
        ("3:45", ["3:45"], ["345", "3.45"]),
        ("v1.2", ["V1.2"], ["v12"]),
        ("Apollo 11", ["apollo 11."], ["Apollo 1.1"]),
    ],
)
def test_numbers_keep_signs_points_and_fractions(key, right, wrong):
    question = Question("?", "exact", [[[key]]])
    assert [one for one in right + wrong if grade(question, [one])["accuracy"]] == right


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        (r"Answer: \(B\)", "B"),
        (r"The answer is $\boxed{\text{(B)}}$.", "B"),
        ("So:\n\n\\[\n\\boxed{B}\n\\]", "B"),
        ('Answer: "B".', "B"),
        (r"Answer: $\boxed{A}$ or $\boxed{B}$", ""),
        ("Not \\boxed{A}.\nAnswer: B", "B"),
        ("Answer: $A$ or $B$", ""),
    ],
)
def test_a_wrapped_letter_is_read(reply, letters):
    assert answers_in(reply, Question("?", "choice", [[["A"]]], COLOURS), bare=True) == list(letters)
