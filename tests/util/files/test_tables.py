import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowsim._util.errors import InputError
from knowsim._util.files import Row, column_names, csv_text, read_grid, read_records, read_table, read_text

CLEAN = "id,note,score\na,café,1.5\nb,x,2\n"
EXPECTED = [("a", "café", 1.5), ("b", "x", 2)]


@pytest.fixture
def file(tmp_path):
    def file(content):
        path = tmp_path / "table"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return file


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


CELLS = [["ID", "Note", "Score"], ["a", "café", 1.5], [], ["b", "x", 2.0]]
FORMS = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252")},
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "european": CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=|\n" + CLEAN.replace(",", "|"),
    "title": "Scores,,\n\n" + CLEAN + ",,\n",
    "title with a comma": "Scores, March\n" + CLEAN,
    "padded title of two cells": "Exported,today,\n,,\n" + CLEAN,
    "fenced": f"```csv\n{CLEAN}```\n",
    "totals": CLEAN + "Total,,3.5\nMean,,1.75\n",
    "units": CLEAN.replace("score\n", "score\n,-,(points)\n"),
    "full-width digits": CLEAN.replace("1.5", "１．５"),
    "row numbers": ",id,note,score\n0,a,café,1.5\n1,b,x,2\n",
    "joined": "id,note,score\na,café,1.5\n\ufeffid,note,score\nb,x,2",
    "json": '[{"id": "a", "note": "café", "score": 1.5}, {"ID": "b", "note": "x", "score": "2"}]',
    "jsonl": '{"id": "a", "note": "café", "score": 1.5}\n\n{"id": "b", "note": "x", "score": 2}',
    "xlsx": workbook([["Read me"]], [["Scores"], [], *CELLS]),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("required", [(), ("id", ("rating", "score"))])
def test_every_form_reads_alike(file, form, required):
    rows = read_table(file(FORMS[form]), required)
    score = "rating" if required else "score"
    assert [(row.text("id"), row.text("note"), row.number(score)) for row in rows] == EXPECTED
    assert column_names(rows) == ["id", "note", "score"]


REFUSED = {
    "row 3: expected 3 cells, found 2": CLEAN[:-3],
    "row 2: expected 2 cells, found 3": "id,score\na,1,5\nb,2\n",
    "row 2: expected 2 cells, found 4": "id,note\na,one, two, three\n",
    "row 2: expected 2 cells": "id,score\na,1,5\nb,2,5\nc,3,5\n",
    "row 2: a quote is never closed": 'id,note\na,"cut',
    "the column 'ID' is given twice": "id,ID\n1,2\n",
    "column 3 holds 'z' but has no name": "id,note,\nx,y,z\n",
    "line 2, .*cut short": '{"id": 1}\n{"id": ',
    "record 2: expected an object": '[{"id": 1}, 2]',
    "holds no records": "id,note\n",
    "is empty": "\n",
    "zero byte": CLEAN + "\0\0",
    "not valid UTF-8": "id\né\n".encode() + b"\xff\n",
    "another encoding": "id\nпривет\n".encode("cp1251"),
    "not a readable .xlsx": workbook(CELLS)[:900],
    "cell A2: a formula with no saved result": workbook([["id"], ["=1+1"]]),
    "holds the error #REF!": workbook([["id"], ["#REF!"]]),
}


@pytest.mark.parametrize("message", REFUSED)
def test_damaged_files_are_refused(file, message):
    with pytest.raises(InputError, match=message):
        read_records(file(REFUSED[message]))


def test_a_missing_column_or_file_is_named(file, tmp_path):
    with pytest.raises(InputError, match=r"no column named 'label' or 'grade'\. Found: 'id', 'note'"):
        read_table(file("Title\n" + CLEAN), [("label", "grade")])
    with pytest.raises(InputError, match="no such file"):
        read_text(tmp_path / "absent")
    with pytest.raises(InputError, match="folder"):
        read_text(tmp_path)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as stream:
        stream.truncate(300_000_000)
    with pytest.raises(InputError, match="limit of 200 MB"):
        read_text(tmp_path / "huge")


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(file):
    path = file('Title\n\nid,note\na,"two\nlines"\nb,x\n')
    assert [row.where for row in read_records(path)] == [f"{path}, row 4", f"{path}, row 5"]
    assert read_grid(file(workbook([[None, "a"], [], [None, 2, "c"]]))) == [(1, ["a", ""]), (3, ["2", "c"])]
    with pytest.raises(InputError, match="row 3: expected 2 cells"):
        read_grid(file("a,b\nc,d\ne"))


def test_names_match_under_any_spelling():
    row = Row({"User’s hard-constraint ": " x ", "sessionId": 7}, "here")
    assert (row.text("users_hard_constraint"), row["Session ID"], row.text("absent")) == ("x", 7, "")


@pytest.mark.parametrize(("text", "number"), [("4,5", 4.5), ("0,125", 0.125), (" −2 ", -2), ("n/a", None)])
def test_numbers(text, number):
    assert Row({"x": text}, "here").number("x") == number


@pytest.mark.parametrize("text", ["1,234", "four", "inf", "1e999", "1_0", "4/5"])
def test_doubtful_numbers_are_refused(text):
    with pytest.raises(InputError, match="here, 'x'"):
        Row({"x": text}, "here").number("x")


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text('ab,;|\t"\n é', max_size=12).map(lambda text: f"x{text}"), min_size=1, max_size=6))
def test_written_csv_reads_back(tmp_path_factory, notes):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    rows = [{"id": str(number), "note": note} for number, note in enumerate(notes)]
    path.write_bytes(csv_text(rows).encode())
    assert [dict(row) for row in read_records(path)] == rows


def test_published_sheets(shared_data):
    assert len(read_table(shared_data / "curate/inputs.xlsx", ["users_hard_constraint"])) == 336
    numbers = [row.number for row in read_grid(shared_data / "curate/prefs.xlsx")]
    assert set(range(1, 601)) - set(numbers) == {432}


def test_only_a_closing_row_of_figures_is_a_total_and_it_is_reported(file, caplog):
    assert len(read_records(file(CLEAN + "mean,a topic,3\n"))) == 3
    assert len(read_records(file(CLEAN + "sum,,3\nc,,4\n"))) == 4
    assert not caplog.text
    assert len(read_records(file(CLEAN + "Total,,3.5\n"))) == 2
    assert "row 4: left out" in caplog.text
