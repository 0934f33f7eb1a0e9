"""What all figures share. Nothing here touches pyplot or the user's own settings."""

import os
import textwrap
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypedDict, TypeVar, get_args

from knowsim._records import Episode
from knowsim._runner import Run, open_run
from knowsim._runner.summary import Mean
from knowsim._util.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

P = ParamSpec("P")
T = TypeVar("T")
Source = Run | str | os.PathLike[str]
# Inches: the text block of a paper.
WIDTH = 6.75
GREY = "#555555"
# Okabe and Ito's colours, each with a marker and a dash of its own, so that grey print loses nothing.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "osD^vPX*<"
Dash = Literal["-", "--", "-.", ":"]
_DASHES: tuple[Dash, ...] = get_args(Dash)
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")


class Look(TypedDict):
    color: str
    marker: str


class Unfit(InputError):
    """The run has nothing for this figure to show."""


@cache
def _settings() -> Any:
    from matplotlib import font_manager

    installed = set(font_manager.get_font_names())
    return {
        "font.family": ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)],
        "font.size": 8,
        "axes.titlesize": 8.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "legend.frameon": False,
        "lines.markersize": 4.5,
        "lines.linewidth": 1.3,
        # Users' dollar signs are not maths.
        "text.parse_math": False,
    }


def styled(draw: Callable[P, T]) -> Callable[P, T]:
    @wraps(draw)
    def drawn(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            from matplotlib import rc_context
        except ImportError:
            raise InputError(
                'Figures need matplotlib. In a clone of knowsim: pip install ".[plots]"'
            ) from None
        with rc_context(_settings()):
            return draw(*arguments, **keywords)

    return drawn


def new_figure(height: float, width: float = WIDTH) -> "Figure":
    from knowsim._report.figures.printable import Printable

    return Printable(figsize=(width, height), layout="constrained")


def look_of(place: int) -> Look:
    return Look(color=_COLOURS[place % len(_COLOURS)], marker=_MARKERS[place % len(_MARKERS)])


def dash_of(place: int) -> Dash:
    return _DASHES[place % len(_DASHES)]


def add_legend(figure: "Figure", names: Sequence[str], *, lines: bool = False) -> None:
    from matplotlib.lines import Line2D

    keys = [Line2D([], [], linestyle=dash_of(n) if lines else "", **look_of(n)) for n in range(len(names))]
    columns = max(1, min(len(names), int(figure.get_figwidth() * 14 // (max(map(len, names)) + 8))))
    figure.legend(keys, [wrapped(name, 60) for name in names], loc="outside upper center", ncols=columns)


def add_note(figure: "Figure", text: str) -> None:
    note = textwrap.fill(text, int(figure.get_figwidth() * 19))
    figure.supxlabel(note, x=0.01, ha="left", fontsize=6.5, color=GREY)


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width) or text


def clipped(text: str) -> str:
    return textwrap.shorten(text, 160, placeholder="…")


def title_of(metric: str) -> str:
    return metric.replace("_", " ").capitalize()


def whiskers(mean: Mean) -> list[list[float]] | None:
    if mean["low"] is None or mean["high"] is None:
        return None
    return [[max(0, mean["mean"] - mean["low"])], [max(0, mean["high"] - mean["mean"])]]


def run_of(source: Source | Episode, figure: str) -> Run:
    if isinstance(source, Episode):
        raise InputError(f"{figure} compares many episodes, so it takes a run.")
    return source if isinstance(source, Run) else open_run(os.fspath(source))
