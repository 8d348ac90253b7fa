"""Where each pipeline's current version is found. By default that is the gateway's database."""

import json
from abc import ABC, abstractmethod
from contextlib import suppress

from nexusgw.extension.storage import Database, Row
from nexusgw_services.pipeline.language.graph import InvalidPipeline
from nexusgw_services.pipeline.language.values import Data, to_json
from nexusgw_services.pipeline.names import Address, digest
from nexusgw_services.pipeline.versions import PipelineNotFound, Version, Versions

_PAGE = 500
_UPSERT = """
    INSERT INTO pipelines VALUES ($1, $2, $3)
    ON CONFLICT (id) DO UPDATE SET version = $2 RETURNING id
"""
_DELETE = "DELETE FROM pipelines WHERE id = $1 RETURNING id"


class Source(ABC):
    def __init__(self, database: Database) -> None:
        self.versions = Versions(database)
        self._database = database

    @abstractmethod
    async def pipeline_config(self, address: Address) -> Data:
        """What `workflow_config` needs. It enters a workflow's history."""

    @abstractmethod
    async def workflow_config(self, address: Address, config: Data) -> Version:
        """A valid version, which `versions` holds from now on."""

    @abstractmethod
    async def page(self, after: str) -> list[tuple[str, Data]]:
        """The next pipelines, each with a cursor. None are left when it is empty."""

    @abstractmethod
    async def put(self, version: Version) -> None: ...

    @abstractmethod
    async def delete(self, address: Address) -> bool: ...

    @abstractmethod
    async def slack_token(self, address: Address, connector_id: str) -> str: ...

    async def current(self, address: Address) -> Version:
        return await self.workflow_config(address, await self.pipeline_config(address))

    async def coalesce(self, address: Address) -> float | None:
        """That option of the pipeline. Only the gateway's own pipelines have it."""
        return None


class OwnTables(Source):
    async def pipeline_config(self, address: Address) -> Data:
        sql = "SELECT id, version FROM pipelines WHERE id = $1"
        if (row := await self._database.lookup(sql, digest(*address))) is None:
            raise PipelineNotFound(f"There is no pipeline {address}.")
        return {"version": row[1]}

    async def workflow_config(self, address: Address, config: Data) -> Version:
        return await self.versions.get(config["version"])

    async def coalesce(self, address: Address) -> float | None:
        with suppress(InvalidPipeline):  # The event's own workflow says what is wrong.
            return (await self.current(address)).definition.coalesce
        return None

    async def page(self, after: str) -> list[tuple[str, Data]]:
        sql = "SELECT id, version, address FROM pipelines WHERE id > $1 ORDER BY id LIMIT $2"
        rows = await self._database.fetch(sql, after, _PAGE)
        return [(id, {**json.loads(address), "version": version}) for id, version, address in rows]

    async def put(self, version: Version) -> None:
        await self.versions.add(version)
        address = version.definition.address
        row = (digest(*address), version.id, to_json(address.fields))
        await self._change(_UPSERT, row)

    async def delete(self, address: Address) -> bool:
        """Its versions stay, for the events and the dead letters that began with them."""
        return await self._change(_DELETE, (digest(*address),))

    async def _change(self, sql: str, row: Row) -> bool:
        """No revision guards these rows, so a statement that comes late must not commit itself."""
        async with self._database.transaction() as transaction:
            return bool(await transaction.run(sql, [row]))

    async def slack_token(self, address: Address, connector_id: str) -> str:
        raise PipelineNotFound("A connector needs the setting pipeline.mongodb.")
