"""Single events that arrive together, in one batch. Each keeps its own operation.

An event is in memory only while its handler runs, so a crash then is that of any handler. The
batch is committed with a message that starts its workflow, and closes only once its events'
operations have ended.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field

from nexusrpc import HandlerError
from temporalio.converter import DataConverter

from nexusgw.extension import limits
from nexusgw.extension.protocol import JSON, make_payload
from nexusgw.extension.service import Host, Outage, Outcome, to_failure
from nexusgw_services.pipeline.language.values import Data, to_json
from nexusgw_services.pipeline.names import Address, outbox_workflow_id, shared_batch_id
from nexusgw_services.pipeline.records import Event
from nexusgw_services.pipeline.starting import BatchStarter
from nexusgw_services.pipeline.tables import Tables
from nexusgw_services.pipeline.workflows import failure_of

# Well under a batch's limits, which no caller can keep to on behalf of the others.
_EVENTS = 250
_BYTES = limits.MIB


@dataclass(slots=True)
class _OpenBatch:
    events: list[Event] = field(default_factory=list)
    size: int = 0
    is_full: asyncio.Event = field(default_factory=asyncio.Event)
    storing: asyncio.Task[str] = field(init=False)


class Coalescer:
    def __init__(self, host: Host, tables: Tables, starter: BatchStarter) -> None:
        self._host = host
        self._tables = tables
        self._starter = starter
        self._open: dict[Address, _OpenBatch] = {}

    async def add(self, address: Address, event: Event, window: float) -> str:
        """Gives the ID of the batch's workflow, once the batch is committed."""
        if (batch := self._open.get(address)) is None:
            batch = self._open[address] = _OpenBatch()
            storing = self._store(address, batch, window)
            batch.storing = asyncio.create_task(storing, context=Context())  # It is no one call's.
        batch.events.append(event)
        batch.size += len(event.json)
        if len(batch.events) == _EVENTS or batch.size >= _BYTES:
            self._open.pop(address).is_full.set()
        return await asyncio.shield(batch.storing)

    async def end(self, batch: str, results: Sequence[Data | None]) -> None:
        """End the operation of each event that has a result."""
        endings = [
            self._host.complete(operation_id, _outcome(result))
            for position, operation_id in (await self._tables.origins(batch)).items()
            if results and (result := results[position])
        ]
        try:
            await asyncio.gather(*endings)
        except HandlerError as error:
            raise Outage("An event's operation could not be ended") from error

    async def _store(self, address: Address, batch: _OpenBatch, window: float) -> str:
        with suppress(TimeoutError):
            await asyncio.wait_for(batch.is_full.wait(), window)
        if not batch.is_full.is_set():
            del self._open[address]
        id = shared_batch_id()
        addition, *dependents = await self._starter.statements(id, address, batch.events)
        await self._host.write(addition, (id,), dependents)
        return outbox_workflow_id(id)


def _outcome(result: Data) -> Outcome:
    if result["success"]:
        return Outcome.success(make_payload(JSON, to_json(result).encode()))
    return Outcome.of_failure(to_failure(failure_of(result), DataConverter.default))
