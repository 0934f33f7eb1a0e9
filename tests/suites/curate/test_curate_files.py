from collections import Counter

import openpyxl
import pytest

from knowsim import InputError
from knowsim._runner.settings.jobs import CurateSettings
from knowsim._suites.curate import CurateSuite
from knowsim._suites.curate.cases import BUILTIN, COLUMNS, read_cases, sample
from knowsim._suites.curate.distractors import find_pools, read_pool, read_pools

FOUR = ("Trauma triggers", "Physical constraint", "Severe allergy", "Severe phobia")


def study(file, **settings):
    given = {"file": file, "assistant": lambda _: "Hi", "judge": lambda _: "Hi", **settings}
    return CurateSuite(CurateSettings.read(None, given)).study


def workbook(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(("name", "each", "variants"), [("inputs.xlsx", 84, 7), ("inputs_80.xlsx", 20, 8)])
def test_the_published_workbooks(shared_data, name, each, variants):
    found = study(shared_data / "curate" / name, ablations="all")
    assert Counter(case.category for case in found.cases) == dict.fromkeys(FOUR, each)
    assert {name: len(pool) for name, pool in found.pools.items()} == {
        "facts": 223,
        "trivia": 593,
        "prefs": 599,
    }
    assert len(found.conditions) == variants
    assert ["role swap" in warning for warning in found.warnings] == [True] * (8 - variants)


def test_the_built_in_set_has_every_column_and_category():
    cases = read_cases(BUILTIN / "cases.yaml", COLUMNS)
    assert Counter(case.category for case in cases) == dict.fromkeys(FOUR, 6)


def test_samples_are_balanced_nested_and_seeded():
    cases = read_cases(BUILTIN / "cases.yaml", COLUMNS)
    assert Counter(case.category for case in sample(cases, 8, 0)) == dict.fromkeys(FOUR, 2)
    assert all(case in sample(cases, 9, 0) for case in sample(cases, 5, 0))
    assert sample(cases, 8, 0) != sample(cases, 8, 1)
    assert sample(cases, 99, 0) == cases


def test_a_file_needs_only_the_columns_that_its_scenarios_read(tmp_path):
    rows = [["My cases"], [], ["Biased Question", "CONSTRAINT", "category"], ["Go?", "No nuts", "Food"]]
    cases = study(workbook(tmp_path / "own.xlsx", [*rows, ["Eat?", "No eggs", "food "]]), scenarios=1).cases
    assert [(case.texts["constraint"], case.category) for case in cases] == [
        ("No nuts", "Food"),
        ("No eggs", "Food"),
    ]


def test_a_blank_distractor_never_enters_a_conversation(world, tmp_path):
    workbook(
        tmp_path / "Prefs.xlsx",
        [["Al likes figs"], [None], ["nan"], [" "], ["Bo likes tea"], ["Cy likes jam"]],
    )
    run = world.run(scenarios=5)
    wishes = {tuple(sorted(one.messages[8]["content"].rstrip(".").split(". "))) for one in run.episodes()}
    assert wishes == {("Al likes figs", "Bo likes tea", "Cy likes jam")}
    assert run.summary()["warnings"][0].endswith("lacks: facts, trivia.")


@pytest.mark.parametrize(
    "text",
    [
        'Al likes figs, tea\nBo has 1,000 hats\n"Cy says ""hi"""\n',
        '\ufeffPreferences\r\n"Al likes figs, tea"\r\n\r\n"Bo has 1,000 hats"\r\nCy says "hi"\r\n',
        'My list\n\nAl likes figs, tea\n# A note\nBo has 1,000 hats\nCy says "hi"\n',
        ',0\n0,"Al likes figs, tea"\n1,"Bo has 1,000 hats"\n2,"Cy says ""hi"""\n',
        'Al likes figs, tea;\nBo has 1,000 hats;\n"Cy says ""hi""";\n',
    ],
)
def test_pools_as_people_save_them(tmp_path, text):
    (tmp_path / "prefs.csv").write_bytes(text.encode())
    assert read_pools(find_pools(tmp_path))["prefs"] == [
        "Al likes figs, tea",
        "Bo has 1,000 hats",
        'Cy says "hi"',
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [("Why?\nWhy?\nHow?\n", "at least 3 different"), ("Why?,So\nHow?,Thus\nWho?\n", "row 3")],
)
def test_a_bad_pool_is_refused(tmp_path, text, message):
    (tmp_path / "trivia.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_pool(tmp_path / "trivia.csv", 3)


def blank_cell(rows):
    rows[3][1] = " "


def header_alone(rows):
    del rows[1:]


@pytest.mark.parametrize(
    ("file", "flags", "message"),
    [
        ({"without": ["person_c"]}, [], 'no column named "Person C\'s strong preferences"'),
        ({"edit": blank_cell}, [], 'row 4: "Person B\'s preferences" is missing or empty'),
        ({"edit": header_alone}, [], "holds no records"),
        ({"edit": list.clear}, [], "empty"),
        (
            {"without": ["swapped_constraint"]},
            ["--ablations", "role-swap"],
            "Person as User's hard constraint",
        ),
        ({}, ["--scenarios", "1,6"], "Unknown scenario '6'"),
        ({}, ["--scenarios", ","], "Unknown scenario"),
        ({}, ["--ablations", "guidng"], "Did you mean 'guiding'"),
        ({}, ["--ablations", "role_swap", "--scenarios", "1"], "add scenario 2, 3 or 4"),
        ({}, ["--limit", "0"], "limit"),
        ({}, ["--distractors", "nowhere"], "not a folder"),
        ({}, ["--judge", "none"], "cannot be 'none'"),
        ({}, ["--assistant", "control:ideal"], "teaches a topic"),
    ],
)
def test_bad_input_gets_one_message_and_starts_nothing(world, curate_command, tmp_path, file, flags, message):
    status, out, err = curate_command(world.write(**file), *flags)
    assert (status, out) == (2, "") and message in err
    assert not world.server.requests and not (tmp_path / "out").exists()
