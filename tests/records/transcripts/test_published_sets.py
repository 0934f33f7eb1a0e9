"""Counts and means from the shared data's README."""

import shutil
from collections import Counter
from statistics import correlation, fmean

import pytest

from knowsim._records.transcripts import read_transcripts
from knowsim._util.errors import InputError
from knowsim._util.files import read_table


def read(path, source, count):
    transcripts = read_transcripts(path)
    assert len(transcripts) == len({t.id for t in transcripts}) == count
    assert {t.source for t in transcripts} == {source}
    return transcripts


def counts(transcripts, label):
    return Counter(t.labels.get(label) for t in transcripts)


def mean(values):
    return round(fmean(values), 4)


def test_halie(shared_data):
    sessions = read(shared_data / "halie", "halie", 177)
    assert counts(sessions, "helpfulness") == {1: 3, 2: 28, 3: 37, 4: 50, 5: 59}
    best = [t for t in sessions if t.assistant == "InstructDavinci"]
    assert [mean(t.labels[name] for t in best) for name in best[0].labels] == [4.6122, 4.3673, 4.5306]
    assert [mean(t.extra[name] for t in best) for name in ("accuracy", "queries")] == [0.6816, 1.5429]
    used = [question for t in best for question in t.extra["questions"] if question["lm_used"]]
    assert (len(used), mean(question["user_correct"] for question in used)) == (225, 0.6933)
    assert sum(len(t.extra["questions"]) for t in sessions) == 885
    columns = [t.labels["helpfulness"] for t in sessions], [t.extra["accuracy"] for t in sessions]
    assert round(correlation(*columns), 4) == 0.2592


def test_either_halie_file_gives_the_same_sessions_with_no_free_text(shared_data):
    survey = shared_data / "halie/survey_responses.csv"
    sessions = read_transcripts(survey)
    assert sessions == read_transcripts(shared_data / "halie/event_blocks.csv")
    everything = repr(sessions)
    comments = [row.text(name) for row in read_table(survey) for name in row if name.endswith("freetext")]
    assert len(comments) == 354
    assert not [comment for comment in comments if len(comment) > 20 and comment[:40] in everything]


def test_one_halie_file_alone(shared_data, tmp_path, caplog):
    survey = shutil.copy(shared_data / "halie/survey_responses.csv", tmp_path / "ratings.csv")
    with pytest.raises(InputError, match="ratings only"):
        read_transcripts(survey)
    sessions = read_transcripts(shutil.copy(shared_data / "halie/event_blocks.csv", tmp_path))
    assert sessions[0].labels == {}
    assert "no ratings" in caplog.text


def test_mrbench(shared_data):
    replies = read(shared_data / "mrbench/MRBench_V2.json", "mrbench", 766)
    assert counts(replies, "mistake_identification") == {"Yes": 609, "To some extent": 53, "No": 104}
    assert counts(replies, "providing_guidance") == {"Yes": 436, "To some extent": 187, "No": 143}
    assert counts([t for t in replies if t.assistant == "Phi3"], "mistake_identification")["Yes"] == 22
    assert len({t.cluster for t in replies}) == 90
    assert all(t.messages[-1]["role"] == "assistant" for t in replies)
    assert not any("Student:" in message["content"] for t in replies for message in t.messages[:-1])


def test_mathdial(shared_data):
    dialogues = read(shared_data / "mathdial/test.jsonl", "mathdial", 294)
    assert (len({t.cluster for t in dialogues}), sum(len(t.messages) for t in dialogues)) == (194, 3299)
    moves = Counter(move for t in dialogues for move in t.extra["moves"])
    assert moves == {"focus": 598, "generic": 427, "probing": 417, "telling": 296}
    assert not any(m["content"].startswith("(telling)") for t in dialogues for m in t.messages)
    assert [counts(dialogues, "self_correctness")[label] for label in ("Yes", "No", None)] == [207, 32, 1]
    assert mean(t.labels["self_typical_confusion"] for t in dialogues if t.labels) == 3.5256


def test_simulatorarena(shared_data):
    chats = read(next((shared_data / "simulatorarena").glob("*.json")), "simulatorarena", 27)
    assert mean(t.labels["overall_rating"] for t in chats) == 7.9259
    assert (sum(len(t.messages) for t in chats), len({t.assistant for t in chats})) == (2 * 175, 8)
    assert sum(t.extra["problem_1_correctness"] == "correct" for t in chats) == 18


def test_curate(shared_data):
    rated = read(shared_data / "curate/human_baseline_eval_comparisons.xlsx", "curate", 52)
    assert counts(rated, "human_1_eval_rating") == {0: 28, 1: 1, 2: 23}
    assert counts(rated, "human_2_eval_rating") == {0: 27, 2: 25}
    assert Counter(t.extra["model_eval_rating"] for t in rated) == {0: 24, 2: 28}
