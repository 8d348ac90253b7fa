"""Sending the service's dead letters again. A merge only puts messages in the outbox.

It goes by the pipeline as it is now, since mending the pipeline is how most letters are settled.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from msgspec.json import decode
from msgspec.structs import replace

from nexusgw.extension.service import Host, Letter, LetterKind
from nexusgw.extension.storage import Statement
from nexusgw_services.pipeline.failures import FailedDelivery, FailedEvent, Failures
from nexusgw_services.pipeline.language.graph import InvalidPipeline
from nexusgw_services.pipeline.names import digest
from nexusgw_services.pipeline.records import Parcel
from nexusgw_services.pipeline.sealing import Sealer
from nexusgw_services.pipeline.sending import Sender
from nexusgw_services.pipeline.sources import Source
from nexusgw_services.pipeline.starting import BatchStarter
from nexusgw_services.pipeline.tables import run_all
from nexusgw_services.pipeline.targets import PipelineTarget

SEND_MESSAGE = "pipeline_send"


class EventLetters(LetterKind):
    """An event that never began, or one branch of an event from the node that failed."""

    def __init__(self, starter: BatchStarter, sealer: Sealer) -> None:
        self._starter = starter
        self._sealer = sealer

    async def payload(self, letter: Letter) -> str:
        failed = await self._failed(letter)
        event = failed.event
        metadata = failed.address.fields | {"messageId": event.message_id}
        return json.dumps(
            {"metadata": metadata, "nodeId": event.node, "log_data": json.loads(event.json)}
        )

    async def why_not_send(self, letter: Letter, *, rerun: bool) -> str | None:
        if not all((await self._failed(letter)).address):
            return "The event names no pipeline, so only its sender can send it again."
        return None

    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        failed = await self._failed(letter)
        batch = digest(letter.record.ref, letter.id)
        return await self._starter.statements(batch, failed.address, [failed.event])

    async def _failed(self, letter: Letter) -> FailedEvent:
        return decode(await self._sealer.open(letter.record.body or ""), type=FailedEvent)


class DeliveryLetters(LetterKind):
    """One delivery, which the outbox carries from try to try with no workflow."""

    def __init__(
        self, host: Host, source: Source, sender: Sender, failures: Failures, sealer: Sealer
    ) -> None:
        self._host = host
        self._sealer = sealer
        self._source = source
        self._sender = sender
        self._failures = failures

    async def payload(self, letter: Letter) -> str:
        parcel = (await self._failed(letter.record.body or "")).parcel
        [delivery] = parcel.deliveries
        fields = {
            "metadata": parcel.address.fields | {"messageId": delivery.message_id},
            "version": parcel.version,
            "nodeId": delivery.node,
            "targetId": parcel.target,
            "idempotencyKey": delivery.key,
            "log_data": json.loads(delivery.json),
        }
        return json.dumps(fields)

    async def send_again(self, letter: Letter) -> Sequence[Statement]:
        failed = await self._failed(letter.record.body or "")
        old, [delivery] = failed.parcel, failed.parcel.deliveries
        if old.refused:  # Under its old key, the destination might only repeat its refusal.
            delivery = replace(delivery, key=f"{delivery.key.partition('.')[0]}.{old.failures}")
        parcel = Parcel(
            address=old.address,
            version=old.version,
            target=old.target,
            deliveries=[delivery],
            operation_id=old.operation_id,
            in_doubt=old.in_doubt,
            failures=old.failures,
        )
        return [await self._message(replace(failed, parcel=parcel))]

    async def send(self, message: bytes) -> None:
        failed = await self._failed(message.decode())
        parcel = await self._sender.advance(failed.parcel, await self._target(failed.parcel))
        if parcel.state == "delivered":
            return
        if parcel.state == "pending":
            following = replace(parcel, revision=parcel.revision + 1)
            statements = [await self._message(replace(failed, parcel=following))]
        else:
            statements = await self._failures.of_delivery(
                parcel, parcel.deliveries[0], failed.original
            )
        async with self._host.database.transaction() as transaction:
            await run_all(transaction, statements)

    async def _target(self, parcel: Parcel) -> PipelineTarget:
        with suppress(InvalidPipeline, KeyError):
            return (await self._source.current(parcel.address)).targets[parcel.target]
        return (await self._source.versions.get(parcel.version)).targets[parcel.target]

    async def _failed(self, stored: str) -> FailedDelivery:
        return decode(await self._sealer.open(stored), type=FailedDelivery)

    async def _message(self, failed: FailedDelivery) -> Statement:
        parcel = failed.parcel
        return self._host.message(
            SEND_MESSAGE,
            f"{parcel.key}/{parcel.failures}/{parcel.revision}",
            (await self._sealer.seal(failed)).encode(),
            partition=digest(*parcel.address, parcel.target),
            due_at=parcel.due_at,
            about=parcel.operation_id,
        )
