"""Each failure makes one dead letter and one failure record, in the commit that notes it.

The record goes by way of the outbox, so an object store that is down only delays it.
"""

import json
from datetime import UTC, datetime

from msgspec.structs import replace

from nexusgw.extension import limits
from nexusgw.extension.service import DeadLetter, Host
from nexusgw.extension.storage import Record, Statement, as_json, object_key
from nexusgw_services.pipeline.names import Address, digest
from nexusgw_services.pipeline.records import Event, EventDelivery, Parcel, Problem

EVENT_LETTER, DELIVERY_LETTER = "pipeline_event", "pipeline_delivery"
RECORD_MESSAGE = "pipeline_failure_record"


class FailedEvent(Record, frozen=True):
    """The body of a letter. It holds all that is needed to send it again."""

    address: Address
    event: Event


class FailedDelivery(Record, frozen=True):
    parcel: Parcel
    """Of this one delivery."""
    original: str | None


def original_of(event: Event, ordinal: int) -> str | None:
    """A large event that was split is not stored again for every one of its parts."""
    original = event.json if event.node is None else event.original
    return original if ordinal * len(original or "") <= limits.BODY_BYTES else None


class Failures:
    def __init__(self, host: Host) -> None:
        self._host = host

    def of_event(self, address: Address, event: Event, problem: Problem) -> list[Statement]:
        """`event` is what a merge will run."""
        event = replace(event, failures=event.failures + 1)
        body, ref = FailedEvent(address, event), f"{EVENT_LETTER}/{event.ref}/{event.failures}"
        letter = self._letter(ref, address, event.node or "", problem, event.failures, body)
        inputs = (original_of(event, 0), event.json)
        return [letter, self._record(ref, address, event.message_id, problem, *inputs)]

    def of_delivery(
        self, parcel: Parcel, delivery: EventDelivery, original: str | None
    ) -> list[Statement]:
        assert parcel.problem is not None
        problem, address = replace(parcel.problem, node=delivery.node), parcel.address
        failures = parcel.failures + 1
        alone = replace(parcel, deliveries=[delivery], failures=failures, problem=None)
        body, ref = FailedDelivery(alone, original), f"{DELIVERY_LETTER}/{delivery.key}/{failures}"
        inputs = (original, delivery.json)
        return [
            self._letter(ref, address, parcel.target, problem, failures, body),
            self._record(ref, address, delivery.message_id, problem, *inputs, parcel.target),
        ]

    async def write_record(self, message: bytes) -> None:
        key, _, record = message.partition(b"\n")
        await self._host.objects.put(key.decode(), record)

    def _letter(
        self, ref: str, address: Address, target: str, problem: Problem, failures: int, body: Record
    ) -> Statement:
        letter = DeadLetter(
            ref=ref,
            category=ref.partition("/")[0],
            source=str(address),
            target=target,
            reason=f"{problem.type}: {problem.message}",
            created_at=self._host.database.now(),
            failures=failures,
            body=as_json(body),
        )
        return self._host.dead_letter(letter)

    def _record(
        self,
        ref: str,
        address: Address,
        message_id: str,
        problem: Problem,
        original: str | None,
        current: str,
        target: str | None = None,
    ) -> Statement:
        now = datetime.fromtimestamp(self._host.database.now() / 1000, UTC)
        record = {
            "timestamp": now.isoformat(timespec="milliseconds"),
            **address.fields,
            "messageId": message_id,
            "nodeId": problem.node,
            "targetId": target,
            "originalInput": json.loads(original or "null"),
            "currentInput": None if current == original else json.loads(current),
            "error": {
                "type": problem.type,
                "message": problem.message,
                "stack": problem.stack,
                "description": f"{problem.where.replace('-', ': ')} failed",
            },
        }
        name = f"{problem.where}-{now:%Y%m%d%H%M%S%f}-{digest(ref)[:8]}.json"
        key = object_key(*(part or "unknown" for part in address), message_id, name)
        return self._host.message(RECORD_MESSAGE, ref, f"{key}\n{json.dumps(record)}".encode())
