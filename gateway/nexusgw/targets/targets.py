"""From an endpoint to the target that serves it."""

from nexusgw.ledger.records import Operation
from nexusgw.registry.endpoints import Endpoint
from nexusgw.registry.registry import Registry
from nexusgw.targets.python.target import PythonTarget
from nexusgw.targets.target import Target


class Targets:
    def __init__(self, registry: Registry, python: PythonTarget) -> None:
        self._registry = registry
        self._python = python

    def of(self, endpoint: Endpoint) -> Target:
        return self._python

    async def behind(self, operation: Operation) -> Target:
        endpoint = await self._registry.find(operation.route.endpoint_id)
        assert endpoint is not None, "a deleted endpoint keeps its row"
        return self.of(endpoint)
