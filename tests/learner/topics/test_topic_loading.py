import json
from collections import Counter

import pytest

from knowsim._learner.topics import builtin_topics, load_topic, load_topics, published_topic, save_topic
from knowsim._util.errors import InputError


def ids(source):
    return [topic.id for topic in load_topics(source)]


def test_the_frozen_sample_opens(sample):
    topic = load_topic(sample)
    assert topic.order == ("gravity", "bulges", "rotation")
    assert topic.unit("rotation").requires == ("gravity", "bulges")
    assert topic.misconception("one_bulge").strength == 1.5
    assert topic.starting_states["novice"]["gravity"] == "partial_understanding"


def test_built_in_topics_span_six_domains_at_a_usable_size():
    topics = builtin_topics()
    domains = ("maths", "science", "programming", "statistics", "health", "money")
    assert Counter(topic.domain for topic in topics) == dict.fromkeys(domains, 2)
    for topic in topics:
        assert 8 <= len(topic.units) <= 20
        assert 2 <= len(topic.misconceptions) <= 4
        assert load_topic(topic.id) == topic


def test_sources_are_names_domains_files_folders_and_picks(sample, tmp_path):
    assert ids(["Seasons", "maths", sample]) == ["seasons", "fractions", "quadratics", "tides"]
    assert ids("all#vaccines,seasons") == ["vaccines", "seasons"]
    save_topic(load_topic(sample), tmp_path / "a.json")
    save_topic(load_topic("seasons"), tmp_path / "b.yaml")
    assert load_topics(tmp_path) == load_topics([sample, "seasons"])
    assert ids(f"{tmp_path}#seasons") == ["seasons"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("seasonz", "Did you mean 'seasons'"),
        ("absent.yaml", "absent.yaml: no such file"),
        ("maths#seasons", "maths: Unknown topic 'seasons'"),
        (["science", "seasons"], "duplicate topic id 'seasons'"),
        ([], "No topics"),
    ],
)
def test_bad_sources_are_named(source, message):
    with pytest.raises(InputError, match=message):
        load_topics(source)


FAULTS = {
    "cycle: gravity → bulges → gravity": ("with distance.\n", "with distance.\n    requires: [bulges]\n"),
    "unit 'bulges' has the unknown prerequisite 'mass'": ("[gravity]", "[mass]"),
    "duplicate unit id 'gravity'": ("id: rotation", "id: gravity"),
    "misconception 'one_bulge' names the unknown unit 'moon'": ("unit: bulges", "unit: moon"),
    "units, item 2: Unknown key 'require'. Did you mean 'requires'?": ("requires: [gravity]", "require: []"),
    "format_version 3 is newer": ("format_version: 1", "format_version: 3"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_topic_gets_one_line_with_file_and_place(sample, topic_command, tmp_path, message):
    text = sample.read_text(encoding="utf-8").replace(*FAULTS[message])
    (tmp_path / "bad.yaml").write_text(text, encoding="utf-8")
    for verb in ("validate", "show"):
        status, out, err = topic_command(verb, "bad.yaml")
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert err.startswith("error: bad.yaml")
        assert message in err


def test_list_and_show(topic_command, sample):
    assert [one["id"] for one in json.loads(topic_command("list", "--json")[1])] == ids("all")
    assert "tax_brackets" in topic_command("list", "money")[1]
    assert "rotation: The turning Earth (requires gravity, bulges)" in topic_command("show", sample)[1]


def test_import_never_replaces_an_edited_file_unasked(topic_command, tmp_path):
    assert topic_command("import", "seasons")[0] == 0
    path = tmp_path / "topics" / "seasons.yaml"
    path.write_text(edited := path.read_text(encoding="utf-8").replace("warmer", "hotter"), encoding="utf-8")
    status, _, err = topic_command("import", "seasons")
    assert (status, "--force" in err, path.read_text(encoding="utf-8")) == (2, True, edited)
    assert topic_command("import", "seasons", "--force")[0] == 0
    assert load_topic(path) == load_topic("seasons")


def test_the_published_data_imports_as_it_is(shared_data, topic_command, tmp_path, caplog):
    folder = shared_data / "knowsim_paper"
    assert topic_command("import", folder, "--out", "paper.json")[0] == 0
    assert {message.partition(":")[0] for message in caplog.messages} == {"math_004", "math_007"}
    topics = {topic.id: topic for topic in load_topics(tmp_path / "paper.json")}
    assert len(topics) == 60
    for path in (folder / "graphs").glob("*.json"):
        for name, graph in json.loads(path.read_bytes()).items():
            assert [unit.id for unit in topics[name].units] == [node["id"] for node in graph["nodes"]]
            dropped = {(edge["from"], edge["to"]) for edge in graph["edges"]} ^ set(
                topics[name].graph().edges
            )
            assert len(dropped) == {"math_004": 1, "math_007": 2}.get(name, 0)
    tasks = json.loads((folder / "initial_states.json").read_bytes())
    given = {name: levels for task in tasks if task != "_meta" for name, levels in tasks[task].items()}
    for name, topic in topics.items():
        assert topic.reference
        for level in ("novice", "intermediate", "advanced"):
            states = {key.split(":")[0]: unit["state"] for key, unit in given[name][level].items()}
            assert topic.starting_states[level] == states


def test_one_published_item_loads_from_any_of_its_files(shared_data, caplog):
    folder = shared_data / "knowsim_paper"
    topic = load_topic(f"{folder}#math_001")
    for part in ("items", "graphs"):
        assert load_topic(f"{next((folder / part).glob('math*'))}#math_001") == topic
    assert published_topic(next((folder / "recorded").iterdir()), "math_001") == topic
    assert not caplog.messages
