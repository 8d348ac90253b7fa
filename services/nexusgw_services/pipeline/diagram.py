"""A pipeline as boxes and edges. A branch is a box too, so its label lies on top of nothing."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from nexusgw_services.pipeline.language.graph import Graph
from nexusgw_services.pipeline.language.values import Data
from nexusgw_services.pipeline.layout import Edge

_START = ()


class Box(NamedTuple):
    kind: Literal["start", "branch", "node", "end"]
    title: str
    detail: str


def boxes_of(graph: Graph, definition: Data) -> dict[Hashable, Box]:
    """A node goes by its ID, and a branch by its node's ID and its label."""
    boxes: dict[Hashable, Box] = {_START: Box("start", "Start", "Each event enters here")}
    for id, node in graph.nodes.items():
        config = definition["nodes"][id]
        does = config.get("transformation_fn", config["type"]).rpartition(".")[2]
        if node.target is not None:
            does = f"to {node.target} · {definition['targets'][node.target]['type']}"
        name = str(config.get("name") or id)
        detail = does if name == id else f"{id} · {does}"
        boxes[id] = Box("node" if node.target is None else "end", name, detail)
        for label in dict.fromkeys(b.label for b in node.branches if b.label is not None):
            conditions = (branch.condition for branch in node.branches if branch.label == label)
            boxes[id, label] = Box("branch", label, " or ".join(conditions))
    return boxes


def edges_of(graph: Graph) -> list[Edge]:
    dead_ends = [
        (id, (id, branch.label))
        for id, node in graph.nodes.items()
        for branch in node.branches
        if branch.label is not None and not branch.next
    ]
    return [(_START, graph.start), *edges_along(graph.edges()), *dead_ends]


def edges_along(steps: Iterable[Data]) -> Iterator[Edge]:
    """For a pipeline's `edges`, or a test event's `path`."""
    for step in steps:
        source = _START if step["from"] is None else step["from"]
        branch = [] if step["label"] is None else [(source, step["label"])]
        yield from pairwise([source, *branch, step["to"]])
