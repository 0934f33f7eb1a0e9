import json
from pathlib import Path

import pytest

from knowsim._grading import versions
from knowsim._judges.rubrics import builtin_rubrics, load_rubric, save_rubric
from knowsim._judges.rubrics.families import family_warnings
from knowsim._util.errors import InputError

SAMPLE = Path(__file__).parent.parent / "samples" / "rubric_v1.yaml"


@pytest.fixture
def changed(tmp_path):
    def write(old, new):
        text = SAMPLE.read_text(encoding="utf-8")
        assert old in text
        (path := tmp_path / "tone.yaml").write_text(text.replace(old, new), encoding="utf-8")
        return path

    return write


def test_the_first_format_keeps_its_hashes(tmp_path):
    rubric = load_rubric(SAMPLE)
    assert (rubric.version, rubric.frozen_hash) == (2, rubric.hash)
    assert load_rubric(f"{SAMPLE}@1").criterion("polite").description == "Is the reply free of insults?"
    save_rubric(rubric, tmp_path / "copy.yaml")
    assert load_rubric(tmp_path / "copy.yaml") == rubric


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("and sarcasm?", "and irony?", "version 2 of 'tone' was edited after it was frozen"),
        ("of insults?", "of slurs?", "version 1 of 'tone' was edited after it was frozen"),
        ("format_version: 1", "format_version: 2", "Upgrade knowsim"),
        ("pass_mark: 3", "pass_mark: 9", "pass_mark should be from 2 to 5"),
        ("description:", "descripton:", "Did you mean 'description'"),
    ],
)
def test_bad_rubrics_get_one_message(cli, changed, old, new, message):
    status, out, error = cli("rubric", "show", changed(old, new))
    assert (status, out) == (2, "") and message in error and "tone.yaml" in error


def test_layout_is_not_content(changed):
    assert load_rubric(changed("insults and sarcasm", "insults\n    and  sarcasm")).frozen
    assert load_rubric(changed("version: 1", 'version: "1"')).frozen


def test_a_frozen_version_cannot_be_overwritten(changed):
    with pytest.raises(InputError, match="holds the frozen version 1"):
        save_rubric(load_rubric("iqa"), changed("", ""))


def test_editing_by_hand(cli, tmp_path):
    path = tmp_path / "mine.yaml"
    for command in (("new", path, "--from", "iqa"), ("freeze", path), ("edit", path, "--reason", "Plainer.")):
        assert cli("rubric", *command)[0] == 0
    path.write_text(
        path.read_text(encoding="utf-8").replace("No help at all.", "Useless.", 1), encoding="utf-8"
    )
    (change,) = json.loads(cli("rubric", "diff", path, "--json")[1])["changes"]
    assert (change["criterion"], change["field"], change["after"]["1"]) == (
        "helpfulness",
        "anchors",
        "Useless.",
    )
    assert "Reason: Plainer." in cli("rubric", "history", path)[1]
    assert "already exists" in cli("rubric", "new", path)[2]


def test_changes_need_a_reason_valid_criteria_and_a_file(rubric_file):
    before = rubric_file.read_bytes()
    for arguments, message in [
        ((rubric_file, " "), "Give a reason"),
        ((rubric_file, "Why.", [{"id": "a"}]), "'description' is missing"),
        ((rubric_file, "Why.", []), "criteria"),
        (("iqa", "Why."), "Copy it first"),
    ]:
        with pytest.raises(InputError, match=message):
            versions.revise(*arguments)
    assert rubric_file.read_bytes() == before


def test_built_in_rubrics_load_under_their_names():
    assert [load_rubric(name).name for name in builtin_rubrics()] == builtin_rubrics()


@pytest.mark.parametrize(
    ("assistant", "judge", "warned"),
    [
        ("openai:gpt-4o", "openai:o3-mini", True),
        ("Llama31405B", "llama3@http://127.0.0.1:8000/v1", True),
        ("mine.py:bot", "mine.py:bot", True),
        ("openai:gpt-4o", "anthropic:claude-sonnet-4", False),
        ("dolphin@http://llama.test/v1", "phi-3@http://llama.test/v1", False),
    ],
)
def test_family_warnings(assistant, judge, warned):
    assert len(family_warnings([assistant], [judge])) == warned
