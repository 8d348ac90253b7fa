"""Each failure makes one dead letter and one failure record, in the commit that notes it.

The record goes by way of the outbox, so an object store that is down only delays it.
"""

import json
from datetime import UTC, datetime

from msgspec.structs import replace

from nexusgw.extension import limits
from nexusgw.extension.service import DeadLetter, Host
from nexusgw.extension.storage import Record, Statement, object_key
from nexusgw_services.pipeline.erasure import StoredObjects, noting_record
from nexusgw_services.pipeline.names import Address, digest
from nexusgw_services.pipeline.records import Event, EventDelivery, Parcel, Problem
from nexusgw_services.pipeline.sealing import Sealer

EVENT_LETTER, DELIVERY_LETTER = "pipeline_event", "pipeline_delivery"
RECORD_MESSAGE = "pipeline_failure_record"


class FailedEvent(Record, frozen=True):
    """The body of a letter. It holds all that is needed to send it again."""

    address: Address
    event: Event

    @property
    def operation_id(self) -> int | None:
        return self.event.operation_id

    @property
    def message_id(self) -> str:
        return self.event.message_id


class FailedDelivery(Record, frozen=True):
    parcel: Parcel
    """Of this one delivery."""
    original: str | None

    @property
    def address(self) -> Address:
        return self.parcel.address

    @property
    def operation_id(self) -> int | None:
        return self.parcel.operation_id

    @property
    def message_id(self) -> str:
        return self.parcel.deliveries[0].message_id


Failed = FailedEvent | FailedDelivery


def original_of(event: Event, ordinal: int) -> str | None:
    """A large event that was split is not stored again for every one of its parts."""
    original = event.json if event.node is None else event.original
    return original if ordinal * len(original or "") <= limits.BODY_BYTES else None


class Failures:
    def __init__(self, host: Host, sealer: Sealer, objects: StoredObjects) -> None:
        self._host = host
        self._sealer = sealer
        self._objects = objects

    async def of_event(self, address: Address, event: Event, problem: Problem) -> list[Statement]:
        """`event` is what a merge will run."""
        event = replace(event, failures=event.failures + 1)
        failed, ref = FailedEvent(address, event), f"{EVENT_LETTER}/{event.ref}/{event.failures}"
        return [
            await self._letter(ref, failed, problem, event.node or "", event.failures),
            *await self._record(ref, failed, problem, original_of(event, 0), event.json),
        ]

    async def of_delivery(
        self, parcel: Parcel, delivery: EventDelivery, original: str | None
    ) -> list[Statement]:
        assert parcel.problem is not None
        problem, failures = replace(parcel.problem, node=delivery.node), parcel.failures + 1
        alone = replace(parcel, deliveries=[delivery], failures=failures, problem=None)
        failed = FailedDelivery(alone, original)
        ref = f"{DELIVERY_LETTER}/{delivery.key}/{failures}"
        return [
            await self._letter(ref, failed, problem, parcel.target, failures),
            *await self._record(ref, failed, problem, original, delivery.json, parcel.target),
        ]

    async def write_record(self, message: bytes) -> None:
        key, _, record = message.partition(b"\n")
        await self._objects.put_record(key.decode(), record)

    async def _letter(
        self, ref: str, failed: Failed, problem: Problem, target: str, failures: int
    ) -> Statement:
        letter = DeadLetter(
            ref=ref,
            category=ref.partition("/")[0],
            source=str(failed.address),
            target=target,
            reason=f"{problem.type}: {problem.message}",
            created_at=self._host.database.now(),
            failures=failures,
            body=await self._sealer.seal(failed),
        )
        return self._host.dead_letter(letter, about=failed.operation_id)

    async def _record(
        self,
        ref: str,
        failed: Failed,
        problem: Problem,
        original: str | None,
        current: str,
        target: str | None = None,
    ) -> list[Statement]:
        now = datetime.fromtimestamp(self._host.database.now() / 1000, UTC)
        record = {
            "timestamp": now.isoformat(timespec="milliseconds"),
            **failed.address.fields,
            "messageId": failed.message_id,
            "nodeId": problem.node,
            "targetId": target,
            "originalInput": await self._sealer.for_object(original),
            "currentInput": await self._sealer.for_object(None if current == original else current),
            "error": {
                "type": problem.type,
                "message": problem.message,
                "stack": problem.stack,
                "description": f"{problem.where.replace('-', ': ')} failed",
            },
        }
        name = f"{problem.where}-{now:%Y%m%d%H%M%S%f}-{digest(ref)[:8]}.json"
        key = object_key(*(part or "unknown" for part in failed.address), failed.message_id, name)
        body, about = f"{key}\n{json.dumps(record)}".encode(), failed.operation_id
        return [
            self._host.message(RECORD_MESSAGE, ref, body, about=about),
            noting_record(key, about),
        ]
