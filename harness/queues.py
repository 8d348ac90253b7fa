"""Filling dead-letter queues, and calling the service."""

import json

from msgspec.structs import replace

from harness.names import unique
from nexusgw.app.caller import Caller
from nexusgw.base.policy import Policy
from nexusgw.ledger import identifiers, outcomes
from nexusgw.ledger.records import Operation, Outcome, Route, Terms
from nexusgw.ledger.tables import dead_letters
from nexusgw.protocol.callbacks import Callback, Reader
from nexusgw.protocol.content import json_payload


class Dlq:
    def __init__(self, http, store):
        self.http, self.store = http, store

    async def fill(self, url, results, *, category="callback", reason="HTTP 410", at=None):
        """A new queue, with a letter for each result. Their operations are past retention."""
        endpoint_id = (await self.http.get("/admin/endpoints/main")).json["id"]
        route, rows = Route(endpoint_id, "main", "till", unique("charge")), []
        callback = Callback(url, {}, Reader())
        for n, result in enumerate(results):
            operation = _closed(route, callback, result, self.store.now())
            letter = outcomes.dead_letter(
                operation, self.store.now(), category, reason.format(n=n), callback=callback
            )
            insertion = dead_letters.insertion(replace(letter, created_at=at[n]) if at else letter)
            rows.append(insertion.args)
        for start in range(0, len(rows), 1000):
            async with self.store.database.transaction() as transaction:
                await transaction.run(insertion.sql, rows[start : start + 1000])
        return {"category": category, "source": letter.source, "target": letter.target}

    async def call(self, operation, key=None, **fields):
        reply = await self.http.call(f"dlq/{operation}", {"key": key, **fields} if key else {})
        assert reply.status == 200, reply
        return reply.json

    async def messages(self, key, **fields):
        page = await self.call("read", key, **fields)
        return [m | {"payload": json.loads(m["payload"])} for m in page["messages"]]

    async def results(self, key, **fields):
        return [message["payload"]["result"] for message in await self.messages(key, **fields)]


def _closed(route, callback, result, now):
    id = identifiers.new_id(now)
    token, inbox = identifiers.new_secrets(id)
    return Operation(
        id=id,
        key=str(id).encode(),
        token=token,
        inbox=inbox,
        route=route,
        caller=Caller(),
        request_id=str(id),
        fingerprint=b"",
        terms=Terms.of(Policy()),
        created_at=now,
        callbacks=(callback,),
        outcome=Outcome.success(json_payload(result)),
        closed_at=now,
    )
