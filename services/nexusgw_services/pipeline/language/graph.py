"""A pipeline's nodes, checked and made ready to run."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

from pydantic import ConfigDict, Field, ValidationError

from nexusgw.extension.protocol import describe_invalid, quoted
from nexusgw.extension.settings import Section
from nexusgw_services.pipeline.language.filters import Filter, compile_filter, in_words, paths_in
from nexusgw_services.pipeline.language.functions import Function, compile_function
from nexusgw_services.pipeline.language.paths import Path
from nexusgw_services.pipeline.language.values import Data


class InvalidPipeline(Exception):
    """The message names the node or the target."""


class StartNodeNotFound(InvalidPipeline):
    pass


class Branch(NamedTuple):
    label: str | None
    matches: Filter | None
    """None if it always fires."""
    next: list[str]
    condition: str = ""
    """When it fires, in words."""


@dataclass(frozen=True, slots=True)
class Node:
    """All kinds of node are one thing: a function, then branches or a target."""

    branches: tuple[Branch, ...] = ()
    function: Function | None = None
    first_only: bool = False
    target: str | None = None
    paths: tuple[Path, ...] = ()


@dataclass(frozen=True, slots=True)
class Graph:
    start: str
    nodes: Mapping[str, Node]

    def edges(self) -> Iterator[Data]:
        for name, node in self.nodes.items():
            for branch in node.branches:
                yield from ({"from": name, "to": to, "label": branch.label} for to in branch.next)


class _Part(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str | None = None


class _Config(_Part):
    type: str
    # Data Nadhi stores these three, and ignores them.
    input_type: Any = None
    output_type: Any = None
    message: Any = None

    def compiled(self) -> Node:
        raise NotImplementedError


class _Branch(_Part):
    filter: Any = None
    next: list[str] = Field(default_factory=list)

    def compiled(self, label: str) -> Branch:
        if "filter" not in self.model_fields_set:
            return Branch(label, None, self.next, "always")
        return Branch(label, compile_filter(self.filter), self.next, in_words(self.filter))


def _paths(branches: Iterable[_Branch]) -> tuple[Path, ...]:
    return tuple(path for branch in branches for path in paths_in(branch.filter))


class _Transformation(_Config):
    transformation_fn: str
    transformation_params: Data = Field(default_factory=dict)
    next: list[str] = Field(default_factory=list)

    def compiled(self) -> Node:
        function = compile_function(self.transformation_fn, self.transformation_params)
        return Node((Branch(None, None, self.next),), function, paths=tuple(function.paths()))


class _Condition(_Config):
    filters: dict[str, _Branch]

    def compiled(self) -> Node:
        branches = tuple(branch.compiled(label) for label, branch in self.filters.items())
        return Node(branches, paths=_paths(self.filters.values()))


class _Route(_Config):
    routes: list[_Branch]
    """A list, since order matters here and many JSON writers sort an object's keys."""
    default: list[str] = Field(default_factory=list)

    def compiled(self) -> Node:
        routes = (route.compiled(route.name or str(n)) for n, route in enumerate(self.routes, 1))
        branches = (*routes, Branch("default", None, self.default, "otherwise"))
        return Node(branches, first_only=True, paths=_paths(self.routes))


class _End(_Config):
    target_id: str

    def compiled(self) -> Node:
        return Node(target=self.target_id)


_KINDS: dict[str, type[_Config]] = {
    "transformation": _Transformation,
    "condition-branching": _Condition,
    "route": _Route,
    "end": _End,
}


def known_fields(config: Data) -> Data:
    """A node without whatever else another program has stored in it."""
    kind = _KINDS.get(str(config.get("type")), _Config)
    return {name: value for name, value in config.items() if name in kind.model_fields}


def compile_graph(start: str, configs: Mapping[str, Data], targets: Collection[str]) -> Graph:
    if start not in configs:
        raise StartNodeNotFound(f"The start node {quoted(start)} is not among the nodes.")
    nodes, order = {}, TopologicalSorter[str]()
    for name, config in configs.items():
        try:
            node = nodes[name] = _compile_node(config)
            if node.target is not None and node.target not in targets:
                raise ValueError(f"unknown target {quoted(node.target)}")
            for to in (to for branch in node.branches for to in branch.next):
                if to not in configs:
                    raise ValueError(f"the next node, {quoted(to)}, does not exist")
                order.add(to, name)
        except ValueError as error:
            raise InvalidPipeline(f"Node {quoted(name)}: {explain(error)}.") from None
    try:
        order.prepare()
    except CycleError as error:
        cycle = [quoted(name) for name in error.args[1][:10]]
        raise InvalidPipeline(f"Node {cycle[0]}: it is in a cycle, {' > '.join(cycle)}.") from None
    return Graph(start, nodes)


def explain(error: ValueError) -> str:
    return describe_invalid(error) if isinstance(error, ValidationError) else str(error)


def _compile_node(config: Data) -> Node:
    name = str(config.get("type"))
    if name not in _KINDS:
        raise ValueError(f"unknown type {quoted(name)}. Known: {', '.join(_KINDS)}")
    return _KINDS[name].model_validate(config).compiled()
