"""Versions of pipelines. Each is named by its content, so it can never change."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from nexusgw.extension.protocol import quoted
from nexusgw.extension.storage import Database, Statement
from nexusgw_services.pipeline.contract import Definition
from nexusgw_services.pipeline.language.graph import Graph, InvalidPipeline, compile_graph, explain
from nexusgw_services.pipeline.language.values import to_json
from nexusgw_services.pipeline.names import digest
from nexusgw_services.pipeline.targets import PipelineTarget, compile_target

_INSERT = "INSERT INTO pipeline_versions VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id"


class PipelineNotFound(InvalidPipeline):
    pass


@dataclass(frozen=True, slots=True)
class Version:
    id: str
    definition: Definition
    graph: Graph
    targets: Mapping[str, PipelineTarget]

    @classmethod
    def of(cls, definition: Definition) -> Self:
        targets = {}
        for name, config in definition.targets.items():
            try:
                targets[name] = compile_target(config)
            except ValueError as error:
                raise InvalidPipeline(f"Target {quoted(name)}: {explain(error)}.") from None
        graph = compile_graph(definition.start_node_id, definition.nodes, targets)
        try:
            canonical = json.dumps(definition.model_dump(), sort_keys=True, allow_nan=False)
        except (TypeError, ValueError):
            raise InvalidPipeline("The pipeline holds a value that has no form in JSON.") from None
        return cls(digest(canonical), definition, graph, targets)

    def flaws(self) -> Iterator[tuple[str, str]]:
        """Each node or target with a path that cannot be followed, and why it cannot."""
        paths = {f"Node {quoted(name)}": node.paths for name, node in self.graph.nodes.items()}
        paths |= {f"Target {quoted(name)}": (*t.paths(),) for name, t in self.targets.items()}
        return ((part, path.flaw) for part, own in paths.items() for path in own if path.flaw)

    def without_flaws(self) -> Self:
        """A new definition may have none. One that is stored goes on as it always has."""
        for part, flaw in self.flaws():
            raise InvalidPipeline(f"{part}: {flaw}.")
        return self


class Versions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, version: Version) -> None:
        if await self._record(version.id) is None:
            row = (version.id, to_json(version.definition.model_dump()))
            await self._database.write(Statement(_INSERT, row), (version.id,))

    async def get(self, version_id: str) -> Version:
        if (record := await self._record(version_id)) is None:
            raise PipelineNotFound(f"There is no version {version_id}.")
        return _compiled(record)

    async def _record(self, version_id: str) -> str | None:
        sql = "SELECT id, record FROM pipeline_versions WHERE id = $1"
        row = await self._database.lookup(sql, version_id)
        return str(row[1]) if row else None


@lru_cache(maxsize=128)
def _compiled(record: str) -> Version:
    return Version.of(Definition.model_validate(json.loads(record)))
