"""Where the boxes and edges of a graph with no cycle go, from top to bottom.

A box's row is its longest distance from a root. An edge that crosses a row gets a slot of its own
there, so that it passes behind no box. Rows are ordered by where their parents stand.
"""

from collections.abc import Hashable, Iterable, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

WIDTH, HEIGHT = 192, 48
_EDGE_WIDTH, _GAP, _ROW_GAP, _MARGIN = 8, 20, 36, 16

Point = tuple[float, float]
Edge = tuple[Hashable, Hashable]
_Slot = tuple[Hashable, int]
"""A box in its row or, in a row above that, the slot that leads to it."""


class Drawing(NamedTuple):
    width: float
    height: float
    boxes: dict[Hashable, Point]
    """Top left corners."""
    edges: dict[Edge, str]
    """Each as an SVG path."""
    box_size: Point = (WIDTH, HEIGHT)


def lay_out(boxes: Iterable[Hashable], edges: Sequence[Edge]) -> Drawing:
    parents: dict[Hashable, list[Hashable]] = {box: [] for box in boxes}
    for source, target in edges:
        parents[target].append(source)
    row: dict[Hashable, int] = {}
    for box in TopologicalSorter(parents).static_order():
        row[box] = max((row[parent] + 1 for parent in parents[box]), default=0)

    routes = {
        (source, target): [(source, row[source])]
        + [(target, n + 1) for n in range(row[source], row[target])]
        for source, target in edges
    }
    above: dict[_Slot, set[_Slot]] = {(box, 0): set() for box in parents if not parents[box]}
    for route in routes.values():
        for upper, lower in pairwise(route):
            above.setdefault(lower, set()).add(upper)

    widths = {slot: WIDTH if row[slot[0]] == slot[1] else _EDGE_WIDTH for slot in above}
    centres = _centres(above, widths)
    shift = _MARGIN - min(centres[slot] - widths[slot] / 2 for slot in centres)
    tops = {s: (round(x + shift), _MARGIN + s[1] * (HEIGHT + _ROW_GAP)) for s, x in centres.items()}
    return Drawing(
        width=max(x + widths[slot] / 2 for slot, (x, _) in tops.items()) + _MARGIN,
        height=max(y for _, y in tops.values()) + HEIGHT + _MARGIN,
        boxes={box: (tops[box, n][0] - WIDTH / 2, tops[box, n][1]) for box, n in row.items()},
        edges={edge: _path([tops[slot] for slot in route]) for edge, route in routes.items()},
    )


def _centres(above: dict[_Slot, set[_Slot]], widths: dict[_Slot, int]) -> dict[_Slot, float]:
    """Each as near under its parents as its neighbours allow."""
    centres: dict[_Slot, float] = {}
    for number in range(max(n for _, n in above) + 1):
        wanted = {
            slot: fmean([centres[upper] for upper in uppers] or [0])
            for slot, uppers in above.items()
            if slot[1] == number
        }
        placed, free_from = {}, float("-inf")
        for slot in sorted(wanted, key=wanted.__getitem__):
            placed[slot] = max(wanted[slot], free_from + widths[slot] / 2)
            free_from = placed[slot] + widths[slot] / 2 + _GAP
        drift = fmean(placed.values()) - fmean(wanted.values())
        centres |= {slot: x - drift for slot, x in placed.items()}
    return centres


def _path(tops: Sequence[Point]) -> str:
    path = ""
    for (x1, y1), (x2, y2) in pairwise(tops):
        bend = y2 - _ROW_GAP / 2
        path += f"{'L' if path else 'M'}{x1} {y1 + HEIGHT}C{x1} {bend} {x2} {bend} {x2} {y2 - 8}"
    return f"{path}v7"
