import subprocess
import sys
from pathlib import Path

import pytest

import knowsim
from knowsim import plots

ODD = r"_50% $\b$ & <i>|"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return knowsim.run(
        assistants=["control:ideal", "control:lecturer"],
        names=["ideal", ODD],
        user="control:scripted",
        topics=["seasons", "fractions", "vaccines"],
        levels="novice,advanced",
        turns=2,
        out=tmp_path_factory.mktemp("run"),
    )


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_the_figures_draw_the_summarys_numbers(run):
    best, other = (one["metrics"] for one in run.summary()["assistants"])
    panels = plots.ranking(run).axes
    assert [axes.get_title() for axes in panels][1::2] == ["Responsiveness ↑", "Cognitive overload ↓"]
    assert [label.get_text() for label in panels[0].get_yticklabels()] == ["ideal", ODD]
    assert [line.get_xdata()[0] for line in panels[1].lines] == [best["responsiveness"]["mean"], 0]

    traded = plots.trade_off(run.folder)
    assert legend_of(traded) == ["ideal", ODD]
    assert traded.axes[0].lines[1].get_ydata()[0] == other["knowledge_gain"]["mean"]

    novices = next(g for g in run.summary()["groups"] if (g["assistant"], g["value"]) == ("ideal", "novice"))
    last = plots.learning_curves(run).axes[0].lines[0].get_ydata()[-1]
    assert last == pytest.approx(novices["metrics"]["knowledge_gain"]["mean"])


def test_an_episode_is_drawn_alone(run):
    episode = next(run.episodes())
    (line,) = plots.learning_curves(episode).axes[0].lines
    assert line.get_ydata()[-1] == pytest.approx(episode.metrics["knowledge_gain"])
    before, after = plots.concept_graph(episode).axes
    assert len(before.texts) == len(after.texts) == len(episode.details["topic"]["units"])
    with pytest.raises(knowsim.InputError, match="takes a run"):
        plots.ranking(episode)


def test_cues(run, tmp_path):
    quick = knowsim.cues(assistant="control:ideal", user="control:scripted", topics="seasons", out=tmp_path)
    figure = plots.cues(quick)
    assert [line.get_xdata()[0] for line in figure.axes[1].lines[:3]] == [1, 1, 1]
    assert figure._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(knowsim.InputError, match="no finished run of knowsim cues"):
        plots.cues(run)


def test_the_report_saves_figures_and_tables_in_which_names_stay_text(run, command):
    saved = command("report", run.folder, "--html", "r.html", "--figures", "figures", "--json").json()[
        "figures"
    ]
    drawn = ("ranking", "learning_curves", "trade_off", "concept_graph")
    names = [f"{name}.{kind}" for name in drawn for kind in ("pdf", "png")]
    assert [Path(path).name for path in saved] == [*names, "table.tex", "table.md"]
    assert b"/Type3" not in Path("figures/ranking.pdf").read_bytes()
    latex, markdown = (Path(f"figures/table.{kind}").read_text("utf-8") for kind in ("tex", "md"))
    assert r"\_50\% \$\textbackslash{}b\$ \& \textless{}i\textgreater{}\textbar{} & 6 & " in latex
    assert r"| \_50% \$\\b\$ \& \<i\>\| | 6 | " in markdown


def test_without_matplotlib_only_drawing_fails_and_says_why():
    code = "import sys; sys.modules['matplotlib'] = None; from knowsim import plots; plots.ranking('run')"
    assert (
        'pip install ".[plots]"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
