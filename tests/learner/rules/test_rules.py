from dataclasses import dataclass, replace
from pathlib import Path

import pytest

import knowsim
from knowsim import KnowledgeState, Labels
from knowsim._learner.rules import describe_rule, load_rule, loading
from knowsim._runner import scored_store

SEASONS = knowsim.load_topic("seasons")
ROOT = SEASONS.order[0]
SMALL = {"topics": "seasons", "levels": "novice,advanced", "user": "control:scripted", "turns": 3}
FLAGS = [word for name, value in SMALL.items() for word in (f"--{name}", value)]
SMALL |= {"assistant": "control:ideal", "progress": False}
RULE_FILE = """
from dataclasses import replace
import knowsim
TOP = 3

class Leaps(knowsim.LearningRule):
    size: int = 2

    def apply(self, topic, state, labels):
        step = super().apply(topic, state, labels)
        for unit in step["rose"]:
            step["state"]["levels"][unit] = min(TOP, state.levels[unit] + self.size)
        return step
"""


@pytest.fixture
def new_process(monkeypatch):
    def forget():
        monkeypatch.setattr(loading, "_given", {})
        monkeypatch.setattr(scored_store, "_remembered", {})

    return forget


def levels_under(rule, start, *turns):
    state, found = KnowledgeState(dict.fromkeys(SEASONS.order, 0) | {ROOT: start}), []
    for labels in turns:
        state = KnowledgeState(**load_rule(rule).apply(SEASONS, state, labels)["state"])
        found.append(state.levels[ROOT])
    return found, state


def test_a_subclass_in_a_file_is_recorded_and_honoured_everywhere(command, new_process):
    Path("mine.py").write_text(RULE_FILE, encoding="utf-8")
    flags = [*FLAGS, "--assistant", "control:ideal"]
    assert command("run", *flags, "--rule", "mine.py:Leaps", "--rule", "size=3", "--out", "own").status == 0
    usual, run = knowsim.run(out="usual", **SMALL), knowsim.open_run("own")
    new_process()
    assert all(episode.metrics["responsiveness"] > 0 for episode in run.episodes())
    assert not loading._given  # Reading a run loads no code.
    replayed = knowsim.replay(run)
    for found, episode in zip(replayed, run.episodes(), strict=True):
        assert found["metrics"].items() <= episode.metrics.items()
    assert knowsim.replay(run, "published") != replayed
    assert knowsim.replay(run, {"size": 1}) == knowsim.replay(run, "published")
    new_process()
    forked = knowsim.fork(run, turn=1, assistant="control:ideal", out="fork")
    assert forked.protocol["settings"]["rule"] == run.protocol["settings"]["rule"]
    for mix in (lambda: knowsim.compare(usual, run), lambda: knowsim.run(out="own", **SMALL)):
        with pytest.raises(knowsim.InputError, match=r"rule\.name"):
            mix()

    Path("mine.py").write_text(RULE_FILE.replace("TOP = 3", "TOP = 2"), encoding="utf-8")
    new_process()
    refused = command("replay", "own")
    assert refused.status == 2 and "not those that were recorded" in refused.err and "--rule" in refused.err


def test_a_rule_that_is_in_no_file_is_never_replaced_by_the_default(tmp_path, new_process):
    @dataclass
    class Relapses:
        every: int

        def apply(self, topic, state, labels):
            turn, began = state.memory.get("turn", 0) + 1, state.memory.get("began", dict(state.levels))
            learnt = KnowledgeState(**knowsim.LearningRule().apply(topic, state, labels)["state"])
            levels = learnt.levels if turn % self.every else began
            return replace(learnt, levels=levels, memory={"turn": turn, "began": began})

    run = knowsim.run(rule=Relapses(3), early_stop=False, out=tmp_path, **SMALL)
    for episode in run.episodes():
        path = knowsim.Trajectory.of(episode)
        assert (
            path.steps[0]["rose"] and path.steps[-1]["fell"] and path.states[-1].levels == path.start.levels
        )
        assert episode.metrics["knowledge_gain"] == episode.metrics["gain_steps"] == 0
    replayed = knowsim.replay(run)
    new_process()
    with pytest.raises(knowsim.InputError, match="Relapses, which cannot be loaded again"):
        knowsim.replay(run)
    assert knowsim.replay(run, Relapses(3)) == replayed
    assert describe_rule(load_rule(Relapses(4))) != run.protocol["settings"]["rule"]
    cloudpickle = pytest.importorskip("cloudpickle")
    on_a_worker = cloudpickle.loads(cloudpickle.dumps(Relapses(3)))
    assert describe_rule(load_rule(on_a_worker)) == run.protocol["settings"]["rule"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda topic, state, labels: None, "it gave NoneType"),
        (lambda topic, state, labels: {"levels": {}}, "it has no 'state'"),
        (lambda topic, state, labels: replace(state, levels={ROOT: 1}), "units differ"),
        (lambda topic, state, labels: replace(state, levels={**state.levels, ROOT: 2.5}), "2.5"),
        (lambda topic, state, labels: replace(state, memory={"seen": {1}}), "not JSON"),
        ("bkt2", "Did you mean 'bkt'"),
        ({"name": "bkt", "slip": 2}, "slip"),
        (["bkt", "forgetting"], "two rules"),
        (3, "not a rule"),
    ],
)
def test_a_bad_rule_is_refused(rule, cause):
    with pytest.raises(knowsim.InputError, match=cause):
        levels_under(rule, 0, Labels())


def test_knowledge_tracing_follows_bayes_rule():
    taught, tried = Labels(teaching={ROOT: "well_explained"}), Labels(attempts={ROOT: "reasoning"})
    levels, state = levels_under("bkt", 0, taught, tried, taught)
    seen = 0.43 * 0.9 / (0.43 * 0.9 + 0.57 * 0.3)
    assert levels == [1, 2, 3] and state.memory["known"][ROOT] == pytest.approx(seen + (1 - seen) * 0.4)


def test_forgetting_takes_only_what_was_gained_and_left_alone():
    taught, idle, named = (
        Labels(teaching={ROOT: one}) for one in ("well_explained", "not_mentioned", "shallow")
    )
    turns = [taught, taught, idle, named, *[idle] * 6]
    assert levels_under(["forgetting", "retention=2"], 1, *turns)[0] == [2, 3, 3, 3, 3, 2, 2, 1, 1, 1]


@pytest.mark.parametrize("name", ["bkt", "forgetting"])
def test_a_named_rule_is_recorded_and_replayed(command, name):
    run = knowsim.run(rule=name, out="run", **SMALL | {"turns": 9, "assistant": "control:lecturer"})
    assert run.protocol["settings"]["rule"]["name"] == name
    replayed = command("replay", "run", "--json").lines()
    assert replayed == command("replay", "run", "--json", "--rule", name).lines()
    assert all(
        a["metrics"].items() <= b.metrics.items() for a, b in zip(replayed, run.episodes(), strict=True)
    )
    assert replayed != knowsim.replay(run, "published")


def test_the_returning_learner_forgets_and_meets_a_new_chat(tmp_path):
    heard = []

    def tutor(messages):
        heard.append(len(messages))
        return f"{SEASONS.unit(ROOT).concept}: {SEASONS.unit(ROOT).description}" if len(heard) < 3 else "Hm."

    case = {"topic": "seasons", "levels": dict.fromkeys(SEASONS.order, 0), "beliefs": []}
    graph = Path(__file__).parents[3] / "graphs" / "sessions.py"
    roles = {"assistant": tutor, "user": "control:scripted", "analyst": "control:exact"}
    (episode,) = knowsim.run(graph=graph, cases=[case], turns=6, out=tmp_path, **roles).episodes()
    assert heard == [1, 3, 5, 7, 1, 3] and episode.metrics["sessions"] == 2
    assert [state.levels[ROOT] for state in knowsim.Trajectory.of(episode).states] == [0, 1, 2, 2, 1, 1, 1]
    assert knowsim.replay(tmp_path)[0]["metrics"]["gain_steps"] == 1


def test_a_learner_who_ends_below_its_start_is_summarised_and_reported(tmp_path):
    def decay(topic, state, labels):
        return replace(state, levels={unit: max(0, level - 1) for unit, level in state.levels.items()})

    run = knowsim.run(rule=decay, out=tmp_path / "run", **SMALL)
    assert run.summary()["assistants"][0]["metrics"]["knowledge_gain"]["mean"] < -1
    knowsim.write_report(run, tmp_path / "report.html")
    assert "↓" in (tmp_path / "report.html").read_text(encoding="utf-8")
