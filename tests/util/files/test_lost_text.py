"""Ways in which YAML and workbooks can drop or change what a person typed."""

import zipfile

import openpyxl
import pytest

from knowsim._util.errors import InputError
from knowsim._util.files import read_document, read_records, workbooks


def test_a_comma_inside_braces_is_refused(tmp_path):
    (path := tmp_path / "a.yaml").write_text("é: {description: Files are pasted in, then compiled}", "utf-8")
    with pytest.raises(InputError, match="line 1: 'then compiled' is cut off by a comma"):
        read_document(path)
    path.write_text("é: {a: é, b: , 'c' : 1}", "utf-8")
    assert read_document(path) == {"é": {"a": "é", "b": None, "c": 1}}


@pytest.mark.parametrize(
    ("line", "warns"),
    [
        ("question: What does #include do?", True),
        ("question: What is the # of moons?", True),
        ("question: Why is it so?  # a note", False),
        ("turns: 3 #few", False),
        ("question: 'What does #include do?'", False),
    ],
)
def test_text_cut_by_a_comment_gets_a_warning(tmp_path, caplog, line, warns):
    (path := tmp_path / "a.yaml").write_text(line, "utf-8")
    read_document(path)
    assert ("is a comment" in caplog.text) == warns


def test_percentages_and_merged_cells_read_as_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["category", "answer"], ["Shares", 0.25], [None, 0.07], [None, 0.5]):
        book.active.append(row)
    book.active["B2"].number_format = book.active["B3"].number_format = "0%"
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    rows = read_records(tmp_path / "a.xlsx")
    assert [list(row.values()) for row in rows] == [["Shares", "25%"], ["Shares", "7%"], ["", "0.5"]]
    assert rows[0].number("answer") == 0.25


def test_too_many_cells_are_refused_before_any_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks.openpyxl, "load_workbook", pytest.fail)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b"<c/>" * 5_000_001)
    with pytest.raises(InputError, match="limit of 5,000,000 cells"):
        read_records(tmp_path / "a.xlsx")
