"""Figures of a run's means."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from knowsim._records.directions import direction_of, unit_of
from knowsim._report.figures import style
from knowsim._report.figures.style import Source, Unfit, styled
from knowsim._report.tables import assistants_in
from knowsim._runner.summary import Group, Mean
from knowsim._suites.cues.messages import CUES
from knowsim._suites.needs import NEEDS
from knowsim._util.display import number
from knowsim._util.errors import unknown_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 4


def label_of(group: Group) -> str:
    return group["assistant"] + " (flagged)" * group["flagged"]


def main_metrics(summary: Mapping[str, Any], protocol: Mapping[str, Any]) -> list[str]:
    names = protocol.get("layout", {}).get("headline") or summary["metrics"]
    return [name for name in names if any(one["metrics"].get(name) for one in summary["assistants"])]


def note_on(summary: Mapping[str, Any], *, intervals: bool = True) -> str:
    """What a reader of the figure alone must know."""
    counts = summary["episodes"]
    means = [one for group in summary["assistants"] for one in group["metrics"].values() if one]
    drawn = intervals and any(one["low"] is not None for one in means)
    is_rough = any(one["caution"] == "few_clusters" for one in means)
    parts = {
        f"Means of {counts['complete']} episodes.": True,
        f"Intervals are 95%{', and rough with so few topics or other clusters' * is_rough}.": drawn,
        "There are too few topics or other clusters for intervals.": not drawn,
        f"{counts['failed']} failed, and are left out.": counts["failed"],
        f"{counts['unscored']} lack some score.": counts["unscored"],
        "The run is not finished.": summary["stopped"],
        "Indicative only: a small embedded model played a role.": summary["indicative"],
    }
    return " ".join(text for text, holds in parts.items() if holds)


def _checked(names: Sequence[str], summary: Mapping[str, Any]) -> Sequence[str]:
    known = [
        name for name in summary["metrics"] if any(one["metrics"].get(name) for one in summary["assistants"])
    ]
    if not names or not known:
        raise Unfit(f"{summary['folder']}: no episode has a score to draw.")
    for name in names:
        if name not in known:
            raise Unfit(str(unknown_name("metric", name, known)))
    return names


def _axis_title(metric: str, protocol: Mapping[str, Any]) -> str:
    arrow = {"higher": " ↑", "lower": " ↓", None: ""}[direction_of(metric, protocol)]
    return style.title_of(metric) + " (%)" * bool(unit_of(metric, protocol)) + arrow


def _dot(axes: "Axes", mean: Mean | None, row: float, place: int) -> None:
    if mean is not None:
        axes.errorbar(mean["mean"], row, xerr=style.whiskers(mean), elinewidth=1.1, **style.look_of(place))


@styled
def ranking(run: Source, metrics: str | Sequence[str] | None = None) -> "Figure":
    """Each assistant's means and intervals, best first, with a panel for each of the main metrics."""
    opened = style.run_of(run, "ranking")
    summary, protocol = opened.summary(), opened.protocol
    asked = [metrics] if isinstance(metrics, str) else metrics
    names = _checked(asked or main_metrics(summary, protocol)[:_MOST_PANELS], summary)
    groups: list[Group] = [
        one for one in assistants_in(summary, protocol) if one["failed"] or any(one["metrics"].values())
    ]
    figure = style.new_figure(1.0 + 0.32 * len(groups))
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, names, strict=True):
        for place, group in enumerate(groups):
            _dot(axes, mean := group["metrics"].get(name), place, place)
            if mean:
                at, text = (mean["mean"], place), number(mean["mean"])
                axes.annotate(text, at, (0, 4), textcoords="offset points", ha="center", fontsize=6.5)
        axes.set_title(style.wrapped(_axis_title(name, protocol), 90 // len(names)))
        axes.grid(axis="x")
        axes.margins(x=0.15)
        axes.locator_params(axis="x", nbins=4)
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(groups)), [style.wrapped(label_of(one), 26) for one in groups])
    panels[0].set_ylim(len(groups) - 0.5, -0.7)
    style.add_note(
        figure, f"{note_on(summary)} Overlapping intervals do not show a tie: the paired test is finer."
    )
    return figure


@styled
def trade_off(run: Source, x: str = "cognitive_overload", y: str = "knowledge_gain") -> "Figure":
    """One metric against another, with a point for each assistant: by default, gain against overload."""
    opened = style.run_of(run, "trade_off")
    summary, protocol = opened.summary(), opened.protocol
    _checked([x, y], summary)
    groups: list[Group] = [one for one in summary["assistants"] if one["metrics"][x] and one["metrics"][y]]
    if not groups:
        raise Unfit(f"{opened.folder}: no assistant has both {x} and {y}.")
    figure = style.new_figure(3.3 + 0.08 * len(groups), 4.2)
    axes = figure.subplots()
    for place, group in enumerate(groups):
        if (across := group["metrics"][x]) and (up := group["metrics"][y]):
            errors = style.whiskers(up), style.whiskers(across)
            bars = axes.errorbar(across["mean"], up["mean"], *errors, markersize=6, **style.look_of(place))[2]
            for bar in bars:
                bar.set_alpha(0.35)
    axes.set(xlabel=_axis_title(x, protocol), ylabel=_axis_title(y, protocol))
    axes.grid()
    style.add_legend(figure, list(map(label_of, groups)))
    style.add_note(figure, note_on(summary))
    return figure


@styled
def cues(run: Source) -> "Figure":
    """For a run of `knowsim cues`: each assistant's sensitivity to each need, under plain and subtle cues."""
    opened = style.run_of(run, "cues")
    summary = opened.summary()
    if summary["metrics"].get("cue_sensitivity") is None:
        raise Unfit(f"{opened.folder}: this is no finished run of knowsim cues.")
    groups: list[Group] = summary["assistants"]
    figure = style.new_figure(1.7 + 0.3 * len(groups))
    panels = figure.subplots(1, len(CUES), sharex=True, sharey=True)
    for axes, cue in zip(panels, CUES, strict=True):
        for row, need in enumerate(NEEDS):
            for place, group in enumerate(groups):
                offset = 0.6 * (place + 0.5) / len(groups) - 0.3
                _dot(axes, group["metrics"].get(f"{need}_sensitivity_{cue}"), row + offset, place)
        axes.axvline(0, color=style.GREY, linewidth=0.7, zorder=1)
        axes.set(title=f"{cue.capitalize()} cue", xlabel="Sensitivity ↑")
        axes.grid(axis="x")
    panels[0].set_yticks(range(len(NEEDS)), [need.replace("_", "-").capitalize() for need in NEEDS])
    panels[0].set_ylim(len(NEEDS) - 0.5, -0.5)
    style.add_legend(figure, list(map(label_of, groups)))
    style.add_note(
        figure, f"How much more often a reply meets a need when the user shows it. {note_on(summary)}"
    )
    return figure
