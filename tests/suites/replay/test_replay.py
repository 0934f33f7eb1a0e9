import json
from pathlib import Path

import pytest

import knowsim

CASES = Path(__file__).parents[2] / "cases" / "learning.jsonl"
EXPECTED = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]


def test_every_case_replays_exactly(command):
    results = command("replay", CASES, "--json").lines()
    assert len(results) == len(EXPECTED) == 60
    for result, case in zip(results, EXPECTED, strict=True):
        assert result["id"] == case["id"]
        assert result["states"] == [turn["expect"]["state"] for turn in case["turns"]]
        for name, value in case["expect"].items():
            found = {key: result[name][key] for key in value} if "metrics" in name else result[name]
            assert found == (pytest.approx(value, abs=1e-6) if "metrics" in name else value)


def test_expectations_are_optional_and_never_read(tmp_path):
    bare = {key: value for key, value in EXPECTED[0].items() if key != "expect"}
    bare["turns"] = [{"signals": turn["signals"]} for turn in bare["turns"]]
    (tmp_path / "bare.jsonl").write_text("\ufeff" + json.dumps(bare) + "\r\n\r\n", encoding="utf-8")
    assert knowsim.replay(tmp_path / "bare.jsonl") == knowsim.replay(CASES)[:1]


@pytest.mark.parametrize(
    ("name", "figures", "stop_turn"),
    [
        ("math_003", (0.2727, 0.0250, 0.2125, 0.2927, 0.0750), 10),
        ("expertqa_001", (0.3415, 0.0707, 0.3746, 0.0847, 0.0919), 10),
        ("expertqa_002", (0.3333, 0.0638, 0.3191, 0.1837, 0.1170), 12),
    ],
)
def test_published_conversations_replay_exactly(shared_data, name, figures, stop_turn):
    folder = shared_data / "knowsim_paper" / "recorded"
    records = [one for path in folder.glob("*.json") for one in json.loads(path.read_text(encoding="utf-8"))]
    (record,) = [one for one in records if one["problem_id"] == name]
    (result,) = [one for one in knowsim.replay(folder) if one["id"] == name]
    assert result["states"] == [
        {key.partition(":")[0]: unit["state"] for key, unit in state.items()}
        for state in record["knowledge_state_history"][1:]
    ]
    names = (
        "knowledge_gain",
        "delivery_calibration",
        "targeting",
        "cognitive_overload",
        "published_calibration",
    )
    assert [result["metrics"][one] for one in names] == pytest.approx(figures, abs=5e-5)
    assert result["stop_turn"] == stop_turn


def test_constants_can_be_changed(command):
    def gain(*flags):
        return sum(one["metrics"]["gain_steps"] for one in command("replay", CASES, "--json", *flags).lines())

    assert gain("--rule", "mention_costs=9,9,9,9") < gain() < gain("--rule", "attempts_add_load=false")
    refused = command("replay", CASES, "--rule", "keep_cary=true")
    assert refused.status == 2
    assert "keep_carry" in refused.err


def test_a_run_and_its_export_replay_under_the_rule_they_were_run_with(command, tmp_path):
    run = knowsim.run(
        topics="seasons",
        user="control:scripted",
        assistants=["control:firehose", "control:ideal"],
        rule={"capacity_share": 0.3},
        out="run",
    )
    (tmp_path / "episodes.jsonl").write_text(command("export", "run", "--format", "episodes").out, "utf-8")
    results = knowsim.replay(run)
    assert knowsim.replay("episodes.jsonl") == results
    for result, episode in zip(results, run.episodes(), strict=True):
        assert result["metrics"] == {name: episode.metrics[name] for name in result["metrics"]}
    assert knowsim.replay(run, knowsim.LearningRule()) != results


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"turns": [{"signals": {"u99": {"teaching": "shallow"}}}]}, "turn 1: names the unknown unit 'u99'"),
        ({"turns": [{"signals": {"u1": {"teaching": "superb"}}}]}, "teaching"),
        ({"turns": [{"signals": {"u1": {"taught": "shallow"}}}]}, "taught"),
        ({"turns": [{}]}, "signals"),
        ({"initial": {"u1": "unaware"}}, "leaves out the unit"),
        ({"edges": [["u1", "nowhere"]]}, "unknown unit 'nowhere'"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_printed(command, tmp_path, change, cause):
    lines = [EXPECTED[0], EXPECTED[0] | change]
    (tmp_path / "bad.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    result = command("replay", "bad.jsonl", "--json")
    assert (result.status, result.out) == (2, "")
    assert "bad.jsonl, line 2" in result.err
    assert cause in result.err


def test_misnamed_edges_are_not_taken_for_none(command, tmp_path):
    line = {"links" if key == "edges" else key: value for key, value in EXPECTED[0].items()}
    (tmp_path / "bad.jsonl").write_text(json.dumps(line), encoding="utf-8")
    result = command("replay", "bad.jsonl", "--json")
    assert (result.status, "'edges' is missing" in result.err) == (2, True)


def test_a_status_of_its_own_does_not_make_a_line_an_episode(command, tmp_path):
    (tmp_path / "one.jsonl").write_text(json.dumps(EXPECTED[0] | {"status": "checked"}), encoding="utf-8")
    assert command("replay", "one.jsonl", "--json").json()["id"] == EXPECTED[0]["id"]
