import os
from typing import Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from knowsim._util.errors import InputError
from knowsim._util.files import (
    check_version,
    csv_text,
    read_document,
    read_records,
    validate,
    write_jsonl,
    write_text,
    write_yaml,
)


class Criterion(BaseModel):
    name: str
    weight: float = Field(1, gt=0)


class Rubric(BaseModel):
    short_name: str = ""
    level: Literal["novice", "expert"] = "novice"
    strict: bool = False
    criteria: list[Criterion | str] = []


@pytest.fixture
def read(tmp_path):
    def read(text, name="file.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_document(tmp_path / name)

    return read


@pytest.mark.parametrize(
    "text", ["no", "Yes", "1.10", "007", "1:30", "2024-01-05", "1e3", "0x1F", "12", "True"]
)
def test_yaml_never_changes_text(read, text):
    rubric = validate(Rubric, read(f"short_name: {text}"), "file")
    assert rubric.short_name == ("true" if text == "True" else text)


def test_keys_and_choices_match_under_any_spelling(read):
    data = read("Short Name: a\nLEVEL: Expert\nstrict: yes\ncriteria: [{Name: b, weight: 1.10}, c]")
    criteria = [Criterion(name="b", weight=1.1), "c"]
    assert validate(Rubric, data, "file") == Rubric(
        short_name="a", level="expert", strict=True, criteria=criteria
    )


def test_anchors_and_merges(read):
    assert read("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(100))
REFUSED = {
    "line 3: the key 'a' is given twice": ("a: 1\nb: 2\na: 3", "yaml"),
    "line 2: the key 'a' is given twice": ('{"a": {"a": "}"},\n"a": 2}', "json"),
    "aliases are expanded": (BOMB, "yaml"),
    "nested deeper": (CHAIN, "yaml"),
    "deeper than": ("[" * 100_000, "yaml"),
    "64 levels": ("[" * 100_000, "json"),
    "limit of 64": ("[" * 70 + "]" * 70, "json"),
    "no finished anchor": ("a: &a [*a]", "yaml"),
    "tag .* is not allowed": ("a: !!python/name:os.getcwd", "yaml"),
    "line 2: not valid YAML.*not tabs": ("a:\n\tb: 1", "yaml"),
    "line 2: a second document": ("a: 1\n---\na: 2", "yaml"),
    "half of a character": ('{"a": "\\ud83d"}', "json"),
    "line 1: not valid YAML": ("a: \x07", "yaml"),
    "line 2.*comments are not allowed": ('{\n// a\n"a": 1}', "json"),
    "comma": ('{"a": 1,}', "json"),
    "no-break space": ("a:\xa01\nb: 2", "yaml"),
    "line 3: the key 'b'": ("```yaml\nb: 1\nb: 2\n```", "yaml"),
    "is empty": ("# nothing", "yaml"),
    "limit of 5 MB": ("a" * 5_000_001, "yaml"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_bad_documents_are_refused(read, message):
    text, suffix = REFUSED[message]
    with pytest.raises(InputError, match=message):
        read(text, f"file.{suffix}")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"levle": "x"}, "file: Unknown key 'levle'. Did you mean 'level'"),
        ({"level": "guru"}, "file, level: should be 'novice' or 'expert', not 'guru'"),
        ({"criteria": ["a", {"weight": 2}]}, "file, criteria, item 2: 'name' is missing"),
        ({"criteria": [{"name": "a", "weight": 0}]}, "item 1, weight: should be greater than 0"),
        ({"criteria": [{"name": "a", "weight": True}]}, "weight: should be a number"),
        ({"level": "novice", "Level": "expert"}, "'level' is given twice"),
        (["a"], "file: expected keys and values"),
    ],
)
def test_validation_names_the_place(data, message):
    with pytest.raises(InputError, match=message):
        validate(Rubric, data, "file")


@pytest.mark.parametrize(
    ("version", "message"), [(3, "Upgrade"), (1.5, "whole number"), ("x", "not a number")]
)
def test_unknown_versions_are_refused(version, message):
    check_version({"format_version": 2}, 2, "file")
    with pytest.raises(InputError, match=message):
        check_version({"Format Version": version}, 2, "file")


TEXT = st.text() | st.sampled_from(["no", "1e3", "1.10", "007", "null", "<<", "a \nb\n\n", "\n\ufeffa"])
VALUES = TEXT | st.floats(allow_nan=False, allow_infinity=False) | st.integers() | st.booleans() | st.none()


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.dictionaries(TEXT, VALUES | st.lists(VALUES), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp()
    write_yaml(folder / "round.yaml", data)
    write_jsonl(folder / "round.jsonl", [data])
    assert read_document(folder / "round.yaml") == dict(read_records(folder / "round.jsonl")[0]) == data


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    write_text(path := tmp_path / "new" / "file", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space") as failure:
        write_text(path, "new")
    assert failure.value.filename == str(path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"old", [path])


def test_csv_defuses_formulas_but_not_negative_numbers():
    text = csv_text([{"=a": "=1+1", "b": " @x", "c": -2.5, "d": None}])
    assert text.splitlines() == ["'=a,b,c,d", "'=1+1,' @x,-2.5,"]
