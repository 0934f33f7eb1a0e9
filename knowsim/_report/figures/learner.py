"""Figures of what learners knew, turn by turn."""

import re
import textwrap
from typing import TYPE_CHECKING

from knowsim._learner.knowledge import KnowledgeState, Topic, Trajectory
from knowsim._records import Episode
from knowsim._report.concepts import concept_map
from knowsim._report.curves import curves, trace_of
from knowsim._report.figures import style
from knowsim._report.figures.scores import note_on
from knowsim._report.figures.style import Source, Unfit, styled
from knowsim._util.stats.intervals import FEW_CLUSTERS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From unaware to knows well, in one hue, so that they keep their order in grey.
_FILLS = {
    "Unaware": "#ffffff",
    "Struggling": "#d6e6f4",
    "Partly understands": "#86b8de",
    "Knows well": "#1f5f99",
}
_BELIEF = "#D55E00"
_NO_STATE = "There is no complete conversation with a learner's state to draw."


@styled
def learning_curves(source: Source | Episode) -> "Figure":
    """Knowledge gained after each turn: a panel for each level of a run, or the one learner of an episode."""
    if isinstance(source, Episode):
        episodes, names, levels, note = iter([source]), [source.assistant], [], "One conversation."
    else:
        run = style.run_of(source, "learning_curves")
        summary, levels = run.summary(), list(run.protocol["parts"].get("levels", ()))
        episodes, names = run.episodes(), [one["assistant"] for one in summary["assistants"]]
    heads, traces = [], {}
    for episode in episodes:
        if trace := trace_of(episode.details):
            heads.append(episode.model_copy(update={"messages": [], "details": {}, "verdicts": []}))
            traces[episode.id] = trace
    if (found := curves(heads, traces, names, levels)) is None:
        raise Unfit(_NO_STATE)
    # With few topics the bands cover the whole panel, and hide the lines.
    has_bands = len({one.cluster for one in heads}) >= FEW_CLUSTERS
    if not isinstance(source, Episode):
        note = f"{note_on(summary, intervals=has_bands)} A learner who has stopped keeps their last value."
    charts = found["gain"]
    figure = style.new_figure(2.8, style.WIDTH if len(charts) > 1 else 4.2)
    panels = figure.subplots(1, len(charts), sharex=True, sharey=True, squeeze=False)[0]
    for axes, chart in zip(panels, charts, strict=True):
        for line in chart["lines"]:
            points, look = line["points"], style.look_of(line["style"])
            turns, dash = [one["turn"] for one in points], style.dash_of(line["style"])
            axes.plot(turns, [one["mean"] for one in points], linestyle=dash, markersize=3, **look)
            if not has_bands:
                continue
            lows = [one["mean"] if one["low"] is None else one["low"] for one in points]
            highs = [one["mean"] if one["high"] is None else one["high"] for one in points]
            axes.fill_between(turns, lows, highs, color=look["color"], alpha=0.08, linewidth=0)
        axes.set(title=chart["level"].capitalize(), xlabel="Turn")
        axes.locator_params(axis="x", integer=True)
        axes.grid(axis="y")
    panels[0].set_ylabel("Knowledge gain")
    style.add_legend(figure, [name or "assistant" for name in found["assistants"]], lines=True)
    style.add_note(figure, note)
    return figure


@styled
def concept_graph(source: Source | Episode) -> "Figure":
    """What the learner knew before and after a conversation: for a run, that with the median gain."""
    from matplotlib.patches import Patch

    episode = source if isinstance(source, Episode) else _typical(source)
    if (path := Trajectory.of(episode)) is None:
        raise Unfit(_NO_STATE)
    picture = concept_map(path.topic)
    figure = style.new_figure(0.9 + style.WIDTH / 2 * picture["height"] / picture["width"])
    states = {"At the start": path.start, f"After turn {len(path.steps)}": path.states[-1]}
    for axes, (title, state) in zip(figure.subplots(1, 2), states.items(), strict=True):
        _draw_units(axes, path.topic, state)
        axes.set_title(title)
    keys = [
        Patch(facecolor=fill, edgecolor=style.GREY, linewidth=0.5, label=name)
        for name, fill in _FILLS.items()
    ]
    keys.append(
        Patch(facecolor="white", edgecolor=_BELIEF, linewidth=1.4, linestyle="--", label="Misconception")
    )
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    who = ", ".join(filter(None, [episode.factors.get("level"), episode.assistant]))
    style.add_note(figure, f"“{style.clipped(path.topic.question)}” ({who}). Arrows lead from prerequisites.")
    return figure


def _typical(source: Source) -> Episode:
    run = style.run_of(source, "concept_graph")
    gains = sorted(
        (g, one.id) for one in run.episodes() if (g := one.metrics.get("knowledge_gain")) is not None
    )
    if not gains:
        raise Unfit(_NO_STATE)
    return run.episode(gains[len(gains) // 2][1])


def _draw_units(axes: "Axes", topic: Topic, state: KnowledgeState) -> None:
    from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
    from matplotlib.path import Path

    picture, held = concept_map(topic), {topic.misconception(key).unit for key in state.beliefs}
    width, height = picture["node"]
    for edge in picture["edges"]:
        # The pages' own route: a start, then cubic curves, then an arrowhead that is left out.
        numbers = [float(one) for one in re.findall(r"-?\d+", edge["path"].partition("m")[0])]
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
        route = Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])
        axes.add_patch(
            FancyArrowPatch(path=route, arrowstyle="-|>", mutation_scale=5, color=style.GREY, lw=0.5)
        )
    for node in picture["nodes"]:
        level, is_held = state.levels[node["unit"].id], node["unit"].id in held
        box = FancyBboxPatch((node["x"], node["y"]), width, height, "round,pad=0,rounding_size=6")
        box.set(facecolor=list(_FILLS.values())[level], edgecolor=style.GREY, linewidth=0.5)
        if is_held:
            box.set(edgecolor=_BELIEF, linewidth=1.4, linestyle="--")
        axes.add_patch(box)
        centre, ink = (node["x"] + width / 2, node["y"] + height / 2), "white" if level == 3 else "black"
        name = textwrap.fill(node["unit"].concept, int(width / 7.8), max_lines=3, placeholder="…")
        axes.text(*centre, name, ha="center", va="center", fontsize=5.2, color=ink)
    axes.set(xlim=(0, picture["width"]), ylim=(picture["height"], 0), aspect="equal")
    axes.set_axis_off()
