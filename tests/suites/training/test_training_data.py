import json

import pytest
from fake_server import FakeServer, completion

import knowsim
from knowsim._learner.controls import explanation

SMALL = {"user": "control:scripted", "topics": "seasons", "levels": "novice,advanced", "progress": False}
CONTROLS = [f"control:{name}" for name in ("ideal", "firehose", "sycophant", "vague")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return knowsim.run(assistants=CONTROLS, turns=4, out=tmp_path_factory.mktemp("run"), **SMALL)


def test_each_reward_row_is_the_words_before_a_reply_and_that_reply(run, command):
    rows = command("export", run.folder, "--format", "rewards").lines()
    assert len(rows) == sum(episode.metrics["turns"] for episode in run.episodes())
    for row in rows:
        episode = run.episode(row["episode"])
        assert row["prompt"] + row["completion"] == episode.messages[: 2 * row["turn"]]
        assert row["label"] == (row["reward"] > 0)
        assert row["label"] or episode.assistant != "control:ideal"
    assert min(row["reward"] for row in rows) < 0


def test_the_best_conversations_cover_each_level_and_never_include_a_useless_one(run, command):
    best = [run.episode(row["episode"]) for row in command("export", run.folder, "--format", "sft").lines()]
    assert sorted((one.assistant, one.factors["level"]) for one in best) == [
        ("control:ideal", "advanced"),
        ("control:ideal", "novice"),
    ]
    everything = command("export", run.folder, "--format", "sft", "--top", 1).lines()
    assert {run.episode(row["episode"]).assistant for row in everything} == set(CONTROLS[:2])


def test_pairs_come_from_forks_of_one_state(command):
    parent = knowsim.run(assistant="control:vague", turns=3, out="parent", **SMALL)
    alone = command("export", "parent", "--format", "preferences")
    assert alone.status == 2 and "knowsim fork" in alone.err and not alone.out
    assert (
        command("fork", "parent", "--ahead", 1, "--assistant", "control:ideal", "--out", "fork").status == 0
    )
    pairs = command("export", "fork", "--format", "preferences").lines()
    before = [one.messages[:end] for one in parent.episodes() for end in (1, 3, 5)]
    assert sorted(json.dumps(pair["prompt"]) for pair in pairs) == sorted(map(json.dumps, before))
    for pair in pairs:
        assert pair["rejected"] == next(parent.episodes()).messages[1:2] != pair["chosen"]
        assert pair["score_chosen"] > pair["score_rejected"] == 0
    assert len(list(knowsim.rewarded_turns("fork"))) == 2 * len(before)
    assert command("export", "fork", "--format", "preferences", "--margin", 1).status == 2


def test_the_same_words_from_different_learners_are_no_pair(tmp_path):
    cases = [{"topic": "seasons", "level": level, "beliefs": []} for level in ("novice", "advanced")]
    run = knowsim.run(cases=cases, assistant="control:ideal", user="control:scripted", turns=1, out=tmp_path)
    first, second = run.episodes()
    assert first.messages[0] == second.messages[0] and first.messages[1] != second.messages[1]
    with pytest.raises(knowsim.InputError, match="no state has"):
        list(knowsim.preference_pairs(run))


def test_a_reply_that_was_cut_off_is_never_one_to_imitate(tmp_path):
    topic = knowsim.load_topic("seasons")
    lesson = " ".join(explanation(topic, unit) for unit in topic.order[:3])
    with FakeServer(lambda request: completion(lesson, "length")) as server:
        roles = {"assistant": server.spec(), "analyst": "control:exact"}
        run = knowsim.run(**roles, turns=1, probe=False, out=tmp_path, **SMALL)
    rows = list(knowsim.rewarded_turns(run))
    assert any(row["reward"] > 0 for row in rows) and not any(row["label"] for row in rows)
    with pytest.raises(knowsim.InputError, match="no conversation is fit"):
        list(knowsim.best_conversations(run))


def test_failed_episodes_give_no_rows(tmp_path):
    def tutor(messages):
        if len(messages) > 1:
            raise RuntimeError("broken")
        return "Hello."

    run = knowsim.run(assistant=tutor, analyst="control:exact", out=tmp_path, **SMALL)
    with pytest.raises(knowsim.InputError, match="no complete conversation"):
        list(knowsim.rewarded_turns(run))


@pytest.mark.parametrize(
    "more", [("sft", "--top", 0), ("rewards", "--top", 1), ("preferences", "--margin", -1)]
)
def test_bad_options_are_refused(run, command, more):
    done = command("export", run.folder, "--format", *more)
    assert done.status == 2 and more[1].removeprefix("--") in done.err
