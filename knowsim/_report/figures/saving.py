"""Every figure that a run can fill, and its main table, as files."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from knowsim._records.directions import unit_of
from knowsim._report.figures.learner import concept_graph, learning_curves
from knowsim._report.figures.scores import cues, label_of, main_metrics, note_on, ranking, trade_off
from knowsim._report.figures.style import Unfit, title_of
from knowsim._report.tables import assistants_in
from knowsim._runner import Run
from knowsim._runner.summary import Mean
from knowsim._util.display import number
from knowsim._util.errors import InputError
from knowsim._util.files import write_text
from knowsim._util.text import markdown_text

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "–": "--"}
_LATEX |= {letter: f"\\{letter}" for letter in "&%$#_{}"}

Grid = Sequence[Sequence[str]]


def save_figures(run: Run, folder: Path) -> list[Path]:
    summary, protocol = run.summary(), run.protocol
    if not (names := main_metrics(summary, protocol)):
        raise InputError(f"{run.folder}: no episode has a score to draw.")
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file; figures need a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for draw in (ranking, learning_curves, trade_off, cues, concept_graph):
        with suppress(Unfit):
            figure = draw(run)
            for path in (folder / f"{draw.__name__}.{kind}" for kind in ("pdf", "png")):
                figure.savefig(path)
                written.append(path)
    grid = [
        [
            "Assistant",
            "Episodes",
            *(title_of(name) + " (%)" * bool(unit_of(name, protocol)) for name in names),
        ]
    ]
    for group in assistants_in(summary, protocol):
        cells = [_cell(group["metrics"].get(name), group["complete"]) for name in names]
        grid.append([label_of(group), str(group["complete"]), *cells])
    tables: dict[str, Callable[[Grid, str], str]] = {"table.tex": _latex, "table.md": _markdown}
    for name, render in tables.items():
        write_text(folder / name, render(grid, note_on(summary)))
        written.append(folder / name)
    return written


def _cell(mean: Mean | None, episodes: int) -> str:
    if mean is None:
        return "–"
    interval = "" if mean["low"] is None else f" ({number(mean['low'])}, {number(mean['high'])})"
    return f"{number(mean['mean'])}{interval}" + f", n = {mean['n']}" * (mean["n"] < episodes)


def _latex(grid: Grid, note: str) -> str:
    def line(cells: Sequence[str]) -> str:
        escaped = (" ".join(cell.split()).translate(str.maketrans(_LATEX)) for cell in cells)
        return " & ".join(re.sub(r"(?<![\w.-])-(?=\d)", "$-$", cell) for cell in escaped) + r" \\"

    head, *body = map(line, grid)
    opening = rf"\begin{{tabular}}{{l{'r' * (len(grid[0]) - 1)}}}"
    rows = [opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join([f"% Needs the booktabs package. {note}", *rows, ""])


def _markdown(grid: Grid, note: str) -> str:
    head, *body = (f"| {' | '.join(map(markdown_text, cells))} |" for cells in grid)
    return "\n".join([head, "|---|" + "--:|" * (len(grid[0]) - 1), *body, "", note, ""])
