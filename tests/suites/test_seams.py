"""Where one part's results pass to another."""

import pytest

import knowsim
from knowsim import judges
from knowsim._cli.comparison import markdown
from knowsim._cli.summary import print_summary, warnings_of
from knowsim._learner.controls import explanation
from knowsim._suites.improve.writer import MOST_WORDS, added_to, guidance_in

SCRIPTED = {"user": "control:scripted", "analyst": "control:exact", "topics": "seasons", "progress": False}
SHORT = SCRIPTED | {"levels": "novice", "turns": 1, "probe": False}
CRITERIA = [one.id for one in knowsim.load_rubric("calibration").criteria]


def giving(score, name):
    return judges.from_function(lambda episode: dict.fromkeys(CRITERIA, score), name=name)


def pair():
    return [knowsim.Assistant(lambda messages, said=name: said, name=name) for name in ("a", "b")]


@pytest.mark.parametrize("as_node", [lambda judge: judge, lambda judge: judge.graph])
def test_a_graphs_own_judge_is_the_runs_judge(tmp_path, as_node):
    def run(own):
        graph = knowsim.tutoring_graph(replace={"judge": as_node(own)})
        return knowsim.run(
            graph=graph, assistant="control:vague", judge=giving(1, "flag"), out=tmp_path, **SHORT
        )

    panel = judges.panel([giving(3, "x"), giving(4, "y")])
    found = run(panel).summary()
    assert (found["judge"], found["metrics"][CRITERIA[0]]) == (panel.name, 3.5)
    assert "a judge of its own" in found["warnings"][0]
    with pytest.raises(knowsim.InputError, match="other settings"):
        run(giving(2, "another"))


def test_ratings_that_a_later_judge_lost_count_against_a_verdict(tmp_path, capsys):
    def rating(name, rate):
        return judges.from_function(rate, rubric="constraint", name=name)

    small = {"limit": 3, "scenarios": "1", "progress": False}
    run = knowsim.run_curate(assistants=pair(), judge=rating("first", lambda e: 2), out=tmp_path, **small)
    assert "pass_rate, 100.0% to 100.0%" in (page := markdown(knowsim.compare(run)).replace("\\", ""))
    assert "| pass_rate (%) |" in page.replace("&#40;", "(").replace("&#41;", ")")
    ratings = iter([None, 2, 2, 2, 2, 2])
    found = knowsim.judge_run(run, rating("later", lambda e: next(ratings)), progress=False).summary()
    assert found["verdict"]["comparisons"][0]["left_out"]["unscored"] == 1
    print_summary(found, run.protocol["layout"])
    assert "--judged-by later" in capsys.readouterr().out


def test_a_failed_cue_probe_loses_every_measure_of_noticing(tmp_path):
    answers = knowsim.Assistant(lambda messages: '{"choice": "none"}', name="answers")
    run = knowsim.cues(assistants=[answers, pair()[0]], out=tmp_path, **SCRIPTED)
    rows = knowsim.compare(run, metrics=["false_alarms", "confused_noticed"])["comparisons"]
    assert [row["left_out"]["unscored"] for row in rows] == [3, 1]


def test_estimated_tokens_are_a_warning_only_beside_a_cost(tmp_path):
    found = knowsim.run(assistant=pair()[0], out=tmp_path, **SHORT).summary()
    said = [warnings_of(found), warnings_of(found, verbose=True), warnings_of(found | {"cost": 0.1})]
    assert ["estimated tokens" in " ".join(one) for one in said] == [False, True, True]


def test_training_rows_name_their_strategy(tmp_path):
    run = knowsim.run(assistant=pair()[0], strategies=["minimal", "socratic"], out=tmp_path, **SHORT)
    assert sorted(row["strategy"] for row in knowsim.rewarded_turns(run)) == ["minimal", "socratic"]


@pytest.mark.parametrize(
    "said",
    [
        "Go slowly.",
        "Here:\n```text\nGo slowly.",
        "```\nA draft.\n```\nOr better:\n```\nGo slowly.```\nGood luck!",
        "~~~\nGo slowly.\n~~~",
        "Sure. <guidance>Go slowly.</guidance>",
        '```json\n{"prompt": "Go slowly."}\n```',
        "```\nBe polite.\nGo slowly.\nName no price.\n```",
    ],
)
def test_a_writers_guidance_is_found_however_it_is_wrapped(said):
    assert added_to("Be polite.\nName no price.", guidance_in(said)) == "Go slowly."


def test_guidance_keeps_its_own_blocks_and_is_cut_at_a_sentence_when_endless():
    inner = "Like this:\n```python\nx = 1\n```\nBe brief."
    assert guidance_in(f"```\n{inner}\n```") == inner
    assert added_to("", "Be very kind. " * 1000) == ("Be very kind. " * (2 * MOST_WORDS // 3)).strip()


@pytest.mark.parametrize(
    ("written", "shown"),
    [("Be kind.", ["No proposal beat the original"]), ("Teach.", ["+Teach.", "On the held-out topics"])],
)
def test_the_page_of_an_improvement_has_its_verdict_test_and_diff(tmp_path, written, shown):
    topics = knowsim.load_topics(["seasons", "fractions", "vaccines", "p_values"])
    lesson = "\n".join(explanation(topic, topic.order[0]) for topic in topics)
    run = knowsim.improve(
        assistant=lambda messages: lesson if messages[0]["content"] == "Teach." else "Hm.",
        writer=lambda messages: written,
        **SHORT | {"topics": topics, "candidates": 1, "out": tmp_path},
    )
    knowsim.write_report(run, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert all(words in page for words in shown)


def test_a_checks_belief_trials_are_not_drawn_as_an_assistant(tmp_path):
    run = knowsim.check(turns=1, out=tmp_path, **SCRIPTED)
    assert "belief trials" in [one["assistant"] for one in run.summary()["assistants"]]
    drawn = [label.get_text() for label in knowsim.plots.ranking(run).axes[0].get_yticklabels()]
    assert drawn
    assert all(name.startswith("control:") for name in drawn)
