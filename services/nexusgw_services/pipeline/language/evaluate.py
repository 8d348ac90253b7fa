"""One event through a whole graph, breadth first. A node that fails ends only its own branch."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from nexusgw.extension import limits
from nexusgw.extension.protocol import quoted
from nexusgw_services.pipeline.language.graph import Graph, InvalidPipeline, Node
from nexusgw_services.pipeline.language.values import Data, NodeError, to_json

STEPS = 10_000
ENDINGS = 1000
BYTES = 16 * limits.MIB


class TooMuchWork(Exception):
    """Nothing of the event is delivered."""


class NodeVisit(Struct, frozen=True):
    node: str
    data: Data
    came_from: str | None = None
    label: str | None = None


class Output(NamedTuple):
    node: str
    target: str
    json: str


class Fault(NamedTuple):
    node: str | None
    """None if the event failed as a whole."""
    json: str
    """What the node was given."""
    error: Exception


@dataclass(slots=True)
class Evaluation:
    outputs: list[Output] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    size: int = 0
    """Of the JSON in both."""


Trace = list[tuple[NodeVisit, list[Data]]]
"""Each visit to a node, with what the node gave."""


def evaluate(
    graph: Graph, data: Data, start: str | None = None, trace: Trace | None = None
) -> Evaluation:
    try:
        return _walk(graph, NodeVisit(start or graph.start, data), trace)
    except TooMuchWork as error:
        return Evaluation(faults=[Fault(start, to_json(data), error)])


def _walk(graph: Graph, first: NodeVisit, trace: Trace | None) -> Evaluation:
    result, waiting, room = Evaluation(), deque([first]), STEPS - 1
    while waiting:
        step = waiting.popleft()
        given: list[Data] = []
        try:
            if (node := graph.nodes.get(step.node)) is None:
                raise InvalidPipeline(f"The pipeline no longer has node {quoted(step.node)}.")
            following = _visit(node, step, given, room)
            waiting += following
            room -= len(following)
            if node.target is not None:
                result.outputs.append(Output(step.node, node.target, text := to_json(step.data)))
                result.size += len(text)
        except (NodeError, InvalidPipeline, UnicodeError) as error:
            result.faults.append(Fault(step.node, text := to_json(step.data), error))
            result.size += len(text)
        if trace is not None:
            trace.append((step, given))
        if len(result.outputs) + len(result.faults) > ENDINGS or result.size > BYTES:
            raise TooMuchWork(f"The event would make over {ENDINGS} deliveries or {BYTES} bytes.")
    return result


def _visit(node: Node, step: NodeVisit, given: list[Data], room: int) -> list[NodeVisit]:
    following: list[NodeVisit] = []
    outputs = []
    for data in node.function.apply(step.data) if node.function else (step.data,):
        outputs.append(data)
        for label, matches, names, _ in node.branches:
            if matches is None or matches(data):
                following += [NodeVisit(name, data, step.node, label) for name in names]
                if node.first_only:
                    break
        if len(following) > room or len(outputs) > STEPS:
            raise TooMuchWork(f"The event would visit over {STEPS} nodes.")
    given += outputs
    return following
