from statistics import fmean

import pytest

import knowsim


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
