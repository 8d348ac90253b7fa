"""Pipelines that a Data Nadhi installation keeps in MongoDB. Nothing is written there."""

import base64
import hashlib
import json

from bson import ObjectId
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from pydantic import ValidationError
from pymongo import AsyncMongoClient
from pymongo.errors import PyMongoError

from nexusgw.extension.protocol import bad_request, describe_invalid, quoted
from nexusgw.extension.service import Outage, log
from nexusgw.extension.settings import SetupError
from nexusgw.extension.storage import Database
from nexusgw_services.pipeline.contract import Definition
from nexusgw_services.pipeline.language.graph import InvalidPipeline, known_fields
from nexusgw_services.pipeline.language.values import Data
from nexusgw_services.pipeline.names import Address
from nexusgw_services.pipeline.settings import MongoDB
from nexusgw_services.pipeline.sources import Source
from nexusgw_services.pipeline.versions import PipelineNotFound, Version

_PAGE = 500
_TIMEOUT_MS = 4000
_DOWN = "MongoDB is unavailable"
_READ_ONLY = "This gateway reads its pipelines from MongoDB. Change them there."


class PipelineInactive(InvalidPipeline):
    pass


class DataNadhi(Source):
    def __init__(self, database: Database, settings: MongoDB) -> None:
        super().__init__(database)
        self._key, self._trouble = settings.encryption_key, False
        self._reads = 0
        try:
            client = AsyncMongoClient[Data](settings.url.read(), timeoutMS=_TIMEOUT_MS)
            self._collections = client.get_database(settings.database)
        except (PyMongoError, ValueError):  # Its text may quote the password.
            raise SetupError(
                "pipeline.mongodb.url must be a MongoDB URL. It names the database, "
                "unless pipeline.mongodb.database does."
            ) from None

    async def pipeline_config(self, address: Address) -> Data:
        if not (found := await self._find("Pipelines", address.fields)):
            raise PipelineNotFound(f"There is no pipeline {address}.")
        if found[0].get("active") is False:
            raise PipelineInactive(f"Pipeline {address} is not active.")
        return {"startNodeId": str(found[0].get("startNodeId") or "")}

    async def workflow_config(self, address: Address, config: Data) -> Version:
        nodes = {
            str(node.get("nodeId")): known_fields(node.get("nodeConfig") or {})
            for node in await self._find("PipelineNodes", address.fields)
        }
        used = [node["target_id"] for node in nodes.values() if "target_id" in node]
        wanted = address.fields | {"targetId": {"$in": used}}
        targets = {
            target["targetId"]: await self._target(address, target)
            for target in await self._find("IntegrationTargets", wanted)
        }
        try:
            fields = address.fields | config | {"nodes": nodes, "targets": targets}
            version = Version.of(Definition.model_validate(fields))
        except ValidationError as error:
            raise InvalidPipeline(f"Invalid pipeline: {describe_invalid(error)}.") from None
        await self.versions.add(version)
        return version

    async def page(self, after: str) -> list[tuple[str, Data]]:
        query = {"_id": {"$gt": ObjectId(after)}} if ObjectId.is_valid(after) else {}
        found = await self._find("Pipelines", query, _PAGE)
        return [(str(pipeline["_id"]), Address.of(pipeline).fields) for pipeline in found]

    async def put(self, version: Version) -> None:
        raise bad_request(_READ_ONLY)

    async def delete(self, address: Address) -> bool:
        raise bad_request(_READ_ONLY)

    async def slack_token(self, address: Address, connector_id: str) -> str:
        if self._key is None:
            raise SetupError("Set pipeline.mongodb.encryption_key to Data Nadhi's SEC_DB.")
        connector = await self._connector(address, connector_id)
        cipher = AESGCM(hashlib.sha256(self._key.read().encode()).digest())
        try:
            stored = base64.b64decode(connector["encryptedCredentials"])
            nonce, tag, text = stored[:12], stored[12:28], stored[28:]
            return str(json.loads(cipher.decrypt(nonce, text + tag, None))["slackBotToken"])
        except (InvalidTag, KeyError, TypeError, ValueError):
            raise SetupError(
                f"Connector {quoted(connector_id)} has no slackBotToken that "
                "pipeline.mongodb.encryption_key can decrypt."
            ) from None

    async def _target(self, address: Address, target: Data) -> Data:
        """It names the connector, whose credentials are read only to send."""
        connector = await self._connector(address, str(target.get("connectorId")))
        parameters = target.get("destinationParams") or {}
        return {
            "type": connector.get("integrationType"),
            "name": target.get("destinationName"),
            "connectorId": connector["connectorId"],
            **{name: parameters.get(name) for name in ("channel", "action", "template")},
        }

    async def _connector(self, address: Address, connector_id: str) -> Data:
        query = {"organisationId": address.organisation, "projectId": address.project}
        found = await self._find("IntegrationConnectors", query | {"connectorId": connector_id})
        if not found:
            raise InvalidPipeline(f"There is no connector {quoted(connector_id)}.")
        return found[0]

    async def _find(self, collection: str, query: Data, limit: int = 0) -> list[Data]:
        if self._trouble and self._reads:  # One read waits to find out, and holds one slot.
            raise Outage(_DOWN)
        self._reads += 1
        try:
            found = (
                await self._collections[collection].find(query).sort("_id").limit(limit).to_list()
            )
        except PyMongoError as error:
            if not self._trouble:
                log.error("MongoDB is unavailable: %r", error)
            self._trouble = True
            raise Outage(_DOWN) from None
        finally:
            self._reads -= 1
        self._trouble = False
        return found
