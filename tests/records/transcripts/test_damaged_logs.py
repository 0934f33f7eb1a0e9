import json

import pytest

from knowsim._records.transcripts.reading import read_log
from knowsim._util.errors import InputError

HEADER = "conversation_id,role,content"
ROWS = [f"{name},{role},Some words" for name in "abc" for role in ("user", "assistant") * 2]
MIXED = [ROWS[start + step] for step in range(4) for start in (0, 4, 8)]


@pytest.fixture
def read(tmp_path):
    def read(*lines):
        (path := tmp_path / "log").write_text("\n".join(lines))
        transcripts, reading = read_log(path)
        return "".join(one.id for one in transcripts), len(reading.skipped)

    return read


@pytest.mark.parametrize(
    ("rows", "place", "damaged", "kept"),
    [
        (ROWS, 4, "b,user,Well, why?", "ac"),
        (ROWS, 6, "b,user", "ac"),
        (ROWS, 6, "the rest of a line", "ac"),
        (ROWS, 4, "the rest of a line", "c"),
        (ROWS, 12, "c,us", "ab"),
        (MIXED, 1, "c,user,Well, why?", "ab"),
    ],
)
def test_a_ragged_row_takes_its_conversation_with_it(read, rows, place, damaged, kept):
    assert read(HEADER, *rows[:place], damaged, *rows[place:]) == (kept, 3 - len(kept))


def test_a_broken_line_takes_its_conversation_with_it(read):
    lines = [json.dumps(dict(zip(HEADER.split(","), row.split(","), strict=True))) for row in ROWS]
    lines[5] = lines[5][:-9]
    assert read(*lines) == ("ac", 1)


def test_a_row_that_could_be_of_any_conversation_is_refused(read):
    with pytest.raises(InputError, match="no telling which conversation"):
        read(HEADER, *MIXED[:5], "the rest of a line", *MIXED[5:])


@pytest.mark.parametrize("again", ["a,Why?,So.", "a,Who?,Me."])
def test_a_repeated_id_is_skipped(read, again):
    assert read("id,prompt,response", "a,Why?,So.", "b,How?,Thus.", again) == ("ab", 1)


@pytest.mark.parametrize(("column", "more"), [("session_id", []), ("id", ["b,When?,Now."])])
def test_ids_that_may_be_of_conversations_are_refused(read, column, more):
    with pytest.raises(InputError, match="To join rows"):
        read(f"{column},prompt,response", "a,Why?,So.", "a,Who?,Me.", "b,How?,Thus.", *more)
