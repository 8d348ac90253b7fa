"""Records with only as much in them as a table needs."""

import asyncio
from contextlib import asynccontextmanager

from msgspec.structs import replace

from nexusgw.app.caller import Caller
from nexusgw.base.policy import Policy
from nexusgw.ledger.identifiers import idempotency_key
from nexusgw.ledger.ledger import Ledger
from nexusgw.ledger.records import (
    Change,
    DeadLetter,
    Delivery,
    Message,
    Operation,
    Outcome,
    Route,
    Terms,
)
from nexusgw.ledger.tables import outbox
from nexusgw.protocol.callbacks import Callback, Reader

ROUTE = Route("endpoint-1", "main", "payments", "charge")
RETENTION = Terms.of(Policy()).retention


def operation(id, **fields):
    defaults = {
        "key": idempotency_key(ROUTE, Caller(), fields.get("request_id", f"request-{id}"))[:-8]
        + id.to_bytes(8),
        "token": f"token-{id}",
        "inbox": f"inbox-{id}",
        "route": ROUTE,
        "caller": Caller("shop", None),
        "request_id": f"request-{id}",
        "fingerprint": b"\0\xff",
        "terms": Terms.of(Policy()),
        "created_at": 1000,
    }
    return Operation(id=id, **defaults | fields)


def closed(id, at=1000, **fields):
    return operation(id, outcome=Outcome("succeeded", b""), closed_at=at, **fields)


def revised(record, **fields):
    return replace(record, revision=record.revision + 1, **fields)


def delivery(id, position=0, url="http://127.0.0.1/done", due_at=1000):
    callback = Callback(url, {}, Reader())
    return Delivery(
        operation_id=id, position=position, callback=callback, created_at=1000, due_at=due_at
    )


def letter(ref, about):
    return DeadLetter(
        ref=ref,
        category="callback",
        source="payments/charge",
        target="http://127.0.0.1/done",
        reason="refused",
        created_at=1000,
        operation=about,
    )


async def insert(ledger, *operations):
    changes = (Change(new, closes=new.outcome is not None) for new in operations)
    assert all(await asyncio.gather(*map(ledger.operations.insert, changes)))


async def add_message(ledger, ref):
    message = Message(ref=ref, kind="k", destination="d", body=b"", due_at=1)
    statement = outbox.insertion(message)
    async with ledger.database.transaction() as transaction:
        await transaction.run(statement.sql, [statement.args])


@asynccontextmanager
async def opened(url, **options):
    ledger = await Ledger.open(url, **options)
    try:
        yield ledger
    finally:
        await ledger.close()
