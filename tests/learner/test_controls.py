from statistics import fmean

import pytest

import knowsim
from knowsim._learner.controls import control_reply, exact_labels
from knowsim._learner.knowledge import USER_LEVELS, starting_state, stop_reason
from knowsim._learner.knowledge.metrics import calibration
from knowsim._learner.knowledge.responsiveness import responsiveness
from knowsim._learner.topics import builtin_topics

RULE = knowsim.LearningRule()


# Gain, calibration and overload with perfect labels, worked out apart from this code.
@pytest.mark.parametrize(
    ("control", "figures"),
    [
        ("ideal", (0.84, 0.72, 0)),
        ("firehose", (1, 0.24, 0.33)),
        ("repeater", (0.2, 0.11, 0)),
        ("vague", (0, 0, 0)),
    ],
)
def test_controls_give_their_known_scores_on_the_published_graphs(shared_data, control, figures):
    topics = [
        t for t in knowsim.load_topics(shared_data / "knowsim_paper") if t.id not in ("math_004", "math_007")
    ]
    graph = knowsim.tutoring_graph(user="control:scripted", assistant=f"control:{control}")
    results = [graph.invoke({"topic": topic, "level": "novice"})["metrics"] for topic in topics]
    names = ("knowledge_gain", "delivery_calibration", "cognitive_overload")
    assert len(results) == 58
    assert [fmean(one[name] for one in results) for name in names] == pytest.approx(figures, abs=0.015)


# With no beliefs: calibration for novices and overall, worked out apart from this code, and responsiveness.
@pytest.mark.parametrize(
    ("control", "figures"),
    [
        ("oracle", (0.97, 0.96, 0.82)),
        ("ideal", (0.73, 0.81, 0.68)),
        ("lecturer", (0.62, 0.32, 0)),
        ("firehose", (0.25, 0.3, 0)),
    ],
)
def test_responsiveness_tells_listening_from_a_good_syllabus(control, figures):
    novices, everyone, responsive = [], [], []
    for topic in builtin_topics():
        paths = [_taught(control, topic, level) for level in USER_LEVELS]
        novices.append(calibration(paths[0].steps))
        everyone += [calibration(path.steps) for path in paths]
        responsive += [responsiveness(RULE, path, paths) for path in paths]
    assert list(map(fmean, (novices, everyone, responsive))) == pytest.approx(figures, abs=0.02)


def _taught(control, topic, level):
    start = state = starting_state(topic, level, 0, beliefs=())
    messages, steps = [], []
    while len(steps) < 15 and not (steps and stop_reason(steps, RULE)):
        messages.append({"role": "user", "content": "Go on."})
        messages.append({"role": "assistant", "content": control_reply(control, topic, messages, state)})
        steps.append(RULE.apply(topic, state, exact_labels(topic, (), messages)))
        state = knowsim.KnowledgeState(**steps[-1]["state"])
    return knowsim.Trajectory(topic, start, steps)
