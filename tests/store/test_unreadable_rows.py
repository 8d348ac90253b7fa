"""A row that a newer version wrote, or that is damaged, affects only itself."""

import json

import pytest
from msgspec.structs import replace

from harness.gateways import in_process
from harness.records import add_message, closed, delivery, insert, letter, opened, operation
from harness.shop import app
from harness.waiting import eventually
from nexusgw.ledger.records import Change, Lease, Workflow
from nexusgw.store.records import UnreadableRecord

NEWER = {
    "a value": lambda record: record["terms"].update(idempotency="exactly_twice"),
    "a field": lambda record: record.update(waiting_since=5),
    "a field inside a struct": lambda record: record["terms"].update(priority=1),
    "a field inside a dataclass": lambda record: record["caller"].update(tenant="a"),
}


async def rewrite(database, table, column, id, edit):
    """Gives the row's new text."""
    [(text,)] = await database.fetch(f"SELECT record FROM {table} WHERE {column} = $1", id)
    edit(record := json.loads(text))
    async with database.transaction() as transaction:
        sql = f"UPDATE {table} SET record = $1 WHERE {column} = $2"
        await transaction.run(sql, [(json.dumps(record), id)])
    return json.dumps(record)


async def findings(gateway):
    found = (await gateway.get("/admin/doctor")).json["findings"]
    return [finding["message"] for finding in found if finding["code"] == "RECORDS_UNREADABLE"]


@pytest.mark.parametrize("edit", NEWER.values(), ids=NEWER)
async def test_other_deadlines_pass_and_the_row_is_left_whole(database, edit):
    async with in_process(app, database) as gateway:
        main, ledger = await gateway.parts.registry.resolve("main"), gateway.parts.ledger
        route = replace(operation(1).route, endpoint_id=main.id)
        newer = operation(1, route=route, deadline=2**50, lease=Lease("other", 2**50))
        await insert(ledger, newer)
        text = await rewrite(ledger.database, "operations", "id", 1, edit)
        async with ledger.database.transaction() as transaction:
            await transaction.run("UPDATE operations SET due_at = 1")
        await insert(ledger, operation(2, route=route, deadline=2))

        await gateway.parts.engine.sweeper.sweep()

        assert (await ledger.operations.get(2)).state == "failed"
        assert [
            r for (r,) in await ledger.database.fetch("SELECT record FROM operations WHERE id = 1")
        ] == [text]
        with pytest.raises(UnreadableRecord):
            await ledger.operations.by_key(newer.key)
        assert await findings(gateway) == [
            "This replica cannot read 1 of the rows in operations, such as 1."
        ]


async def test_a_record_that_is_only_spelled_differently_is_read(ledger):
    saved = operation(1, workflow=Workflow("default", "order-1", 5), trace={"traceparent": "x"})
    await insert(ledger, saved)
    await rewrite(ledger.database, "operations", "id", 1, lambda record: record.update(reruns=0))

    assert await ledger.operations.get(1) == saved


async def test_unreadable_rows_fill_no_page_of_the_outbox_or_of_a_queue(ledger):
    about = closed(1)
    letters = tuple(letter(ref, about) for ref in "abcd")
    await ledger.operations.insert(Change(about, deliveries=(delivery(1),), letters=letters))
    for ref in "abc":
        await add_message(ledger, ref)
        for table in ("outbox", "dead_letters"):
            await rewrite(ledger.database, table, "ref", ref, lambda r: r.update(newer=True))

    assert await ledger.outbox.due(2000, (), 2) == [delivery(1)]
    assert [record.ref for _, record in await ledger.dead_letters.read(limit=2)] == ["d"]


async def test_an_endpoint_of_an_unknown_type_stops_no_other_and_no_restart(database):
    async with in_process(app, database) as gateway:
        assert (await gateway.post("/admin/endpoints", {"name": "newer"})).status == 201
    async with opened(database) as ledger:
        await rewrite(
            ledger.database, "endpoints", "name", "newer", lambda r: r.update(target={"type": "x"})
        )

    async with in_process(app, database) as gateway:
        assert (await gateway.call("shop/echo", 1)).status == 200
        assert (await gateway.call("shop/echo", 1, on="unknown")).status == 404
        refused = await gateway.call("shop/echo", 1, on="newer")
        assert (refused.status, refused.headers["Nexus-Request-Retryable"]) == (503, "true")
        assert len(await findings(gateway)) == 1


async def test_a_key_with_an_unknown_field_is_neither_believed_nor_refused_for_good(database):
    async with in_process(app, database) as gateway:
        newer, plain = [
            (await gateway.post("/admin/keys", {"name": name, "admin": True})).json["secret"]
            for name in ("newer", "plain")
        ]
        await rewrite(
            gateway.parts.ledger.database, "api_keys", "name", "newer", lambda r: r.update(role="x")
        )
        await eventually(lambda: findings(gateway))

        async def status(secret):
            headers = {"Authorization": f"Bearer {secret}"}
            return (await gateway.call("shop/echo", 1, headers=headers)).status

        assert [await status(secret) for secret in (newer, plain, "ngw_other")] == [503, 200, 401]
        assert (await gateway.post("/admin/keys", {"name": "newer", "admin": True})).status == 503
