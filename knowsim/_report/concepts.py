"""Where each unit of a topic goes in its picture: prerequisites above what needs them."""

import math
import textwrap
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from knowsim._knowledge import Topic

_WIDTH, _HEIGHT, _COLUMN, _ROW, _MARGIN = 124, 46, 136, 70, 8
_MOST_IN_A_ROW, _LETTERS_IN_A_LINE = 4, 19


def concept_map(topic: Topic) -> dict[str, Any]:
    centres: dict[str, tuple[float, float]] = {}
    rows = 0
    for depth in sorted(set(topic.depths.values())):
        layer = [unit for unit in topic.units if topic.depths[unit.id] == depth]
        layer.sort(key=lambda unit: fmean([centres[name][0] for name in unit.requires] or [0]))
        lines = math.ceil(len(layer) / _MOST_IN_A_ROW)
        for row in (layer[line::lines] for line in range(lines)):
            for place, unit in enumerate(row):
                x = (place + (_MOST_IN_A_ROW - len(row) + 1) / 2) * _COLUMN
                centres[unit.id] = (x, _MARGIN + rows * _ROW + _HEIGHT / 2)
            rows += 1
    nodes = [
        {
            "unit": unit,
            "x": centres[unit.id][0] - _WIDTH / 2,
            "y": centres[unit.id][1] - _HEIGHT / 2,
            "lines": textwrap.wrap(unit.concept, _LETTERS_IN_A_LINE, max_lines=2, placeholder="…"),
            "needs": [topic.unit(name).concept for name in unit.requires],
        }
        for unit in topic.units
    ]
    return {
        "width": _MOST_IN_A_ROW * _COLUMN,
        "height": (rows - 1) * _ROW + _HEIGHT + 2 * _MARGIN,
        "node": (_WIDTH, _HEIGHT),
        "nodes": nodes,
        "edges": [
            {"from": before, "to": unit.id, "path": _edge(centres, before, unit.id)}
            for unit in topic.units
            for before in unit.requires
        ],
    }


def _edge(centres: Mapping[str, tuple[float, float]], before: str, after: str) -> str:
    (x1, y1), (x2, y2) = centres[before], centres[after]
    y1, y2 = y1 + _HEIGHT / 2, y2 - _HEIGHT / 2
    # Each arrow lands on the side that it comes from, so that several stay apart.
    x2 += max(-40, min(40, (x1 - x2) / 5))
    return f"M{x1:g} {y1:g}C{x1:g} {y1 + 16:g} {x2:g} {y2 - 22:g} {x2:g} {y2:g}m-3 -5l3 5l3 -5"
