"""Where the nodes and edges of a graph with no cycle go, from top to bottom.

A node's row is its longest distance from a root. An edge that crosses a row gets a slot of its own
there, so that it passes behind no node. Rows are ordered by where their parents stand.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

WIDTH, HEIGHT = 176, 48
_EDGE_WIDTH, _GAP, _ROW_GAP, _MARGIN = 8, 20, 64, 16

Point = tuple[float, float]
_Slot = tuple[str, int]
"""A node in its row or, in a row above that, the slot that leads to it."""


class Edge(NamedTuple):
    source: str
    target: str
    labels: list[str | None]
    """Of all the branches that join the two."""
    path: str
    label_at: Point


class Drawing(NamedTuple):
    width: float
    height: float
    nodes: dict[str, Point]
    """Top left corners."""
    edges: list[Edge]
    node_size: Point = (WIDTH, HEIGHT)


def lay_out(nodes: Iterable[str], edges: Sequence[Mapping[str, Any]]) -> Drawing:
    parents: dict[str, list[str]] = {name: [] for name in nodes}
    labels: dict[tuple[str, str], list[str | None]] = defaultdict(list)
    for edge in edges:
        parents[edge["to"]].append(edge["from"])
        labels[edge["from"], edge["to"]].append(edge["label"])
    row: dict[str, int] = {}
    for name in TopologicalSorter(parents).static_order():
        row[name] = max((row[parent] + 1 for parent in parents[name]), default=0)

    routes = {
        (source, target): [(source, row[source])]
        + [(target, n + 1) for n in range(row[source], row[target])]
        for source, target in labels
    }
    above: dict[_Slot, set[_Slot]] = {(name, 0): set() for name in parents if not parents[name]}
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
        nodes={name: (tops[name, n][0] - WIDTH / 2, tops[name, n][1]) for name, n in row.items()},
        edges=[_edge(*ends, labels[ends], [tops[s] for s in routes[ends]]) for ends in routes],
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


def _edge(source: str, target: str, labels: list[str | None], tops: Sequence[Point]) -> Edge:
    path = ""
    for (x1, y1), (x2, y2) in pairwise(tops):
        bend = y2 - _ROW_GAP / 2
        path += f"{'L' if path else 'M'}{x1} {y1 + HEIGHT}C{x1} {bend} {x2} {bend} {x2} {y2 - 8}"
    (x1, _), (x2, y2) = tops[:2]
    return Edge(source, target, labels, f"{path}v7", (x1 + (x2 - x1) * 0.7, y2 - _ROW_GAP * 0.4))
