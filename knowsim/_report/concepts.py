"""Where each unit of a topic goes in its picture: prerequisites above what needs them."""

import math
import textwrap
from itertools import pairwise
from statistics import fmean
from typing import TypedDict

from knowsim._learner.knowledge import Topic, Unit

_PICTURE, _HEIGHT, _ROW, _GAP, _MARGIN, _LETTER = 544, 48, 78, 14, 8, 6.6
_FEWEST_COLUMNS, _MOST_COLUMNS = 3, 4

# A unit's centre across the picture, and its row.
Place = tuple[float, int]


class Node(TypedDict):
    unit: Unit
    x: float
    y: int
    lines: list[str]
    needs: list[str]


class ConceptMap(TypedDict):
    width: int
    height: int
    # A unit's width and height.
    node: tuple[int, int]
    nodes: list[Node]
    edges: list[dict[str, str]]


def concept_map(topic: Topic) -> ConceptMap:
    layers = [[u for u in topic.units if topic.depths[u.id] == d] for d in sorted(set(topic.depths.values()))]
    columns = max(_FEWEST_COLUMNS, min(_MOST_COLUMNS, max(map(len, layers))))
    pitch = _PICTURE / columns
    width = pitch - _GAP
    places: dict[str, Place] = {}
    # For each row, where an arrow can pass between its units.
    gaps: list[list[float]] = []
    for layer in layers:
        layer.sort(key=lambda unit: fmean([places[name][0] for name in unit.requires] or [0]))
        lines = math.ceil(len(layer) / columns)
        for row in (layer[line::lines] for line in range(lines)):
            left = (columns - len(row)) * pitch / 2
            places |= {unit.id: (left + (at + 0.5) * pitch, len(gaps)) for at, unit in enumerate(row)}
            gaps.append([left + at * pitch for at in range(len(row) + 1)])
    nodes: list[Node] = [
        {
            "unit": unit,
            "x": round(places[unit.id][0] - width / 2, 1),
            "y": _top(places[unit.id][1]),
            "lines": textwrap.wrap(unit.concept, int(width / _LETTER), max_lines=2, placeholder="…"),
            "needs": [topic.unit(name).concept for name in unit.requires],
        }
        for unit in topic.units
    ]
    edges = [
        {"from": before, "to": unit.id, "path": _arrow(places[before], places[unit.id], gaps)}
        for unit in topic.units
        for before in unit.requires
    ]
    height = _top(len(gaps) - 1) + _HEIGHT + _MARGIN
    return {
        "width": _PICTURE,
        "height": height,
        "node": (round(width), _HEIGHT),
        "nodes": nodes,
        "edges": edges,
    }


def _top(row: int) -> int:
    return _MARGIN + row * _ROW


def _arrow(start: Place, end: Place, gaps: list[list[float]]) -> str:
    """An arrow that went behind a unit would seem to start there, so it goes between them."""
    (x1, first), (x2, last) = start, end
    points = [(x1, _top(first) + _HEIGHT)]
    for row in range(first + 1, last):
        straight = x1 + (x2 - x1) * (row - first) / (last - first)
        x = min((abs(gap - straight), gap) for gap in gaps[row])[1]
        points += [(x, _top(row)), (x, _top(row) + _HEIGHT)]
    # Each arrow lands on the side that it comes from, so that several stay apart.
    points.append((x2 + max(-40, min(40, (points[-1][0] - x2) / 5)), _top(last)))
    curves = (f"C{a:.0f} {b + 14} {c:.0f} {d - 20} {c:.0f} {d}" for (a, b), (c, d) in pairwise(points))
    return f"M{x1:.0f} {points[0][1]}{''.join(curves)}m-3 -5l3 5l3 -5"
