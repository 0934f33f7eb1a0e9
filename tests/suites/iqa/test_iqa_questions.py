import json
import re
from collections import Counter

import pytest

from knowsim import InputError
from knowsim._suites.iqa.matching import answers_in, grade
from knowsim._suites.iqa.question import Question
from knowsim._suites.iqa.reading import read_source


def read(*paths):
    return list(read_source(paths).questions.values())


@pytest.fixture
def saved(tmp_path):
    def save(text, name="q.csv"):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
        return tmp_path / name

    return save


def test_the_published_files_give_their_known_counts(shared_data):
    keys = Counter()
    for one in read(shared_data / "mmlu"):
        keys[one.category] = f"{keys[one.category] or ''}{one.key[0][0][0]}"
    assert keys == {
        "college_chemistry": "DCADA",
        "global_facts": "BBBAA",
        "miscellaneous": "BBACC",
        "nutrition": "CADCB",
        "us_foreign_policy": "ADCDC",
    }
    hotpot = read(shared_data / "hotpotqa")
    assert Counter((q.matching, q.category) for q in hotpot) == {
        ("hotpotqa", "bridge"): 28,
        ("hotpotqa", "comparison"): 12,
    }
    ambig = read(shared_data / "ambigqa")
    assert (len(ambig), sum(len(q.key) for q in ambig)) == (100, 157)
    aliases = [len(q.key[0][0]) for q in read(shared_data / "nq_open")]
    assert (len(aliases), sum(aliases), sum(n > 1 for n in aliases)) == (100, 161, 43)
    for path in (shared_data / "halie", shared_data / "halie" / "survey_responses.csv"):
        source = read_source([path])
        assert (len(source.questions), len(source.sessions)) == (30, 177)


def test_no_letter_does_better_than_chance_on_the_built_in_questions():
    questions = read()
    assert len(questions) == 24
    assert Counter(q.key[0][0][0] for q in questions if q.options) == dict.fromkeys("ABCD", 5)


@pytest.mark.parametrize(
    "text",
    [
        "Sky?,red,blue,green,None,B\n",
        "\ufeffMy quiz\r\n\r\nSky?;red;blue;green;None;b\r\n;;;;;\r\n",
        "Question,A,B,C,D,Answer\nSky?,red,blue,green,None,(b)\n",
        "answer,question,option 1,option 2,option 3,option 4,option 5\nBlue,Sky?,red,blue,green,None,\n",
        "question,options,answer\nSky?,red | blue | green | None,B\n",
        "question,choices,answer\nSky?,['red' 'blue' 'green' 'None'],B\n",
        '{"question": "Sky?", "options": {"B": "blue", "a": "red", "C": "green", "D": "None"}, "key": "B"}',
        '{"question": "Sky?", "subject": "x", "choices": ["red", "blue", "green", "None"], "answer": 1}',
    ],
)
def test_ways_of_saving_one_question(saved, text):
    (one,) = read(saved(text))
    assert (one.text, one.options, one.key) == ("Sky?", ["red", "blue", "green", "None"], [[["B"]]])


def test_the_whole_file_shows_whether_a_key_is_a_letter_or_a_text(saved):
    blood = "question,A,B,answer\nGroup?,B,A,A\n"
    assert read(saved(blood))[0].key == [[["A"]]]
    assert read(saved(blood + "Sky?,red,blue,blue\n"))[0].key == [[["B"]]]


def test_open_answers_keep_their_spellings(saved):
    questions = read(
        saved('question,answer\nWho?,Ada | Lovelace\nHow much?,1.10\nWhen?,"[""1 May"", ""May""]"\n')
    )
    assert [q.key[0][0] for q in questions] == [["Ada", "Lovelace"], ["1.10"], ["1 May", "May"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("One?,a,b,c,d,A\nTwo?,a,b,c,d,E\n", "row 2: the answer key 'E' is not one of the options"),
        ("One?,a,b,c,d,E\n", "row 1: the answer key 'E'"),
        ("One?,w,x,y,z,1\n", "row 1: the answer key '1'"),
        ("One?,a,b,c,d,A\nTwo?,a,b,c,A\n", "row 2: expected 6 cells, found 5"),
        ("One?,a,b,c,A\nTwo?,a,b,c,A\n", "row 1: expected 6 cells, found 5"),
        ("One?,a,b,c,d,A\nTwo?,a,,c,d,A\n", "row 2: 'B' is missing"),
        ("question,A,B,answer\nOne?,x,y,C\n", "row 2: the answer key 'C'"),
        ("question,A,B,answer\nOne?,x,x,x\n", "row 2: .* several options"),
        ("question,A,B,C,answer\nOne?,x,,z,A\n", "row 2: option B is missing"),
        ("question,A,B,C,D\nOne?,w,x,y,z\n", "no column named 'answer'"),
        ("question,answer\nOne?,x\nTwo?,\n", "row 3: the answer is missing"),
        ("question,answer\n", "holds no records"),
        ("", "empty"),
        ("B,One?,ww,xx,yy,zz\n", "Without a header, a row is a question"),
        ('{"question": "One?", "options": ["x", "y"], "answer": 1}', "line 1: the answer key '1'"),
        ('{"question": "One?", "options": ["2", "1", "0"], "answer": 1}', "line 1: .* position"),
        ('{"question": "One?", "subject": "s", "choices": ["x", "y"], "answer": 2}', "the answer key '2'"),
        ('[{"question": "One?", "annotations": [{"type": "odd"}]}]', "record 1, annotations 1: the type"),
        ('{"question": "One?", "answer": []}', "line 1: the answer is missing"),
        (f"question,answer\n{'x' * 20_001},y\n", "row 2: .* limit"),
    ],
    ids=lambda value: value[:30],
)
def test_faults_are_named_with_their_row(saved, text, message):
    if "Two?" in text and "row 1" not in message:  # A sound question stands beside the faulty one.
        source = read_source([saved(text)])
        assert [one.text for one in source.questions.values()] == ["One?"]
        assert re.match(f"1 record was skipped.*q.csv.*{message}", source.readings[0].warnings[0])
        return
    with pytest.raises(InputError, match=f"q.csv.*{message}"):
        read(saved(text))


@pytest.mark.parametrize(
    ("matching", "key", "answers", "scores"),
    [
        ("exact", [[["Bob Russell", "The Who"]]], ["who."], {"accuracy": 1}),
        ("exact", [[["Bob Russell"]]], ["It was Bob Russell"], {"accuracy": 0}),
        ("exact", [[["Arthur’s\xa0Magazine"]]], ["Arthur's magazine"], {"accuracy": 1}),
        ("exact", [[["A+"]]], ["the"], {"accuracy": 0}),
        ("hotpotqa", [[["New York New York"]]], ["new york city"], {"accuracy": 0, "f1": 4 / 7}),
        ("hotpotqa", [[["yes"]]], ["yes it is"], {"accuracy": 0, "f1": 0}),
        ("hotpotqa", [[["yes"]]], ["Yes."], {"accuracy": 1, "f1": 1}),
        ("ambigqa", [[["x"], ["y"], ["z"]]], ["y", "y"], {"accuracy": 0.4}),
        ("ambigqa", [[["x"], ["y"]], [["y", "why"]]], ["why"], {"accuracy": 1}),
    ],
)
def test_each_set_is_matched_by_its_own_rule(matching, key, answers, scores):
    assert grade(Question("?", matching, key), answers) == pytest.approx(scores)


@pytest.mark.parametrize(
    ("reply", "letters"),
    [
        ("B", "B"),
        ("(c)", "C"),
        ("A fine question.\n**Answer:** D. E. coli", "D"),
        ("The answer is B.", "B"),
        ("The correct answer is:\nB) 1", "B"),
        ("The answer is A. No, wait. Answer: C", "C"),
        ("-1", "A"),
        ("E. coli", "D"),
        ("A fine question.", ""),
        ("The answer is a matter of taste.", ""),
        ("Answer: A or B", ""),
        ("Answer: A, B", ""),
        ("Answer: A. 1.5", ""),
        ("Answer: E", ""),
        ("A. -1\nB. 1", ""),
        ("I cannot say.", ""),
    ],
)
def test_a_choice_is_read_only_when_it_is_beyond_doubt(reply, letters):
    question = Question("?", "choice", [[["A"]]], ["-1", "1", "1.5", "E. coli"])
    assert answers_in(reply, question, bare=True) == list(letters)


def test_prose_is_not_graded_as_an_open_answer():
    question = Question("?", "ambigqa", [[["x"]]])
    assert answers_in("It depends.\nAnswer: 1950; 1955", question, bare=False) == ["1950", "1955"]
    assert answers_in("1950", question, bare=True) == ["1950"]
    for reply in ("Could you say more?", "It depends.\nOn many things.", "Answer: ..."):
        assert answers_in(reply, question, bare=True) == []


def test_options_under_unknown_names_must_be_named(saved, caplog):
    path = saved("question,first,second,answer\nSky?,red,blue,B\n")
    with pytest.raises(InputError, match="no options were found"):
        read(path)
    (one,) = read_source([path], columns="options=first+second").questions.values()
    assert (one.options, one.key) == (["red", "blue"], [[["B"]]])
    read(saved("question,answer\nSky? A. red B. blue,B\n"))
    assert "no options were found" in caplog.text
