"""What the tables do, on both databases alike."""

import asyncio
import time

from harness.records import (
    RETENTION,
    closed,
    delivery,
    insert,
    letter,
    opened,
    operation,
    revised,
)
from nexusgw.ledger.records import Change, Input, Lease, Route, Workflow
from nexusgw.ledger.tables.search import Filter
from nexusgw.registry.audit import AuditLog, AuditRecord
from nexusgw.registry.tables import RegistryTables

INPUT = Input(b"\0input", {"tenant": "é"}, ())


def ids(operations):
    return [operation.id for operation in operations]


async def test_an_operation_is_read_back_exactly_after_a_restart(database):
    text = "nul\0 quote' $1 ?1 % \U0001f4b8" + "\U0001f4b8" * 1000
    saved = operation(2**63 - 2, request_id=text, workflow=Workflow("gateway", text, 1))
    async with opened(database) as ledger:
        assert await ledger.operations.insert(Change(saved, input=INPUT))

    async with opened(database) as ledger:
        assert await ledger.operations.get(saved.id) == saved
        assert await ledger.operations.by_key(saved.key) == saved
        assert await ledger.operations.input_of(saved.id) == INPUT
        assert await ledger.operations.search(Filter(request_id=text), None, 9) == [saved]
        assert await ledger.operations.get(1) is None
        assert await ledger.operations.by_key(b"other") is None
        assert abs(ledger.now() - time.time() * 1000) < 60_000


async def test_a_write_that_loses_leaves_nothing_behind(ledger):
    first = operation(1)
    await insert(ledger, first)

    def with_dependents(op):
        return Change(op, INPUT, (delivery(op.id),), (letter("late", op),))

    assert not await ledger.operations.insert(with_dependents(operation(2, key=first.key)))
    assert not await ledger.operations.insert(with_dependents(operation(1, key=b"other")))
    assert not await ledger.operations.update(with_dependents(first))
    assert not await ledger.operations.update(with_dependents(revised(revised(first))))
    assert await ledger.operations.search(Filter(), None, 9) == [first]
    assert await ledger.operations.input_of(1) is None
    assert await ledger.outbox.of(1) == await ledger.dead_letters.read() == []

    assert await ledger.operations.update(with_dependents(revised(first)))
    assert await ledger.operations.input_of(1) == INPUT
    assert await ledger.outbox.of(1) == [delivery(1)]
    assert await ledger.dead_letters.count() == 1


async def test_timers_are_paged_most_overdue_first(ledger):
    leases = {1: 30, 2: 10, 3: 10, 4: 20, 5: 99}
    await insert(ledger, *(operation(id, lease=Lease("me", at)) for id, at in leases.items()))
    await insert(ledger, closed(6))

    assert [ids(page) async for page in ledger.operations.due(50, 3)] == [[2, 3, 4], [1]]
    assert await ledger.operations.count_due(20) == 3


async def test_operations_are_found_by_what_an_operator_knows(ledger):
    workflow = Workflow("gateway", "order-1", 1)
    await insert(
        ledger,
        operation(1, workflow=workflow, target_token="t"),
        closed(2, workflow=workflow),
        operation(3, route=Route("endpoint-2", "other", "payments", "charge")),
    )

    async def found(before=None, limit=9, **filter):
        return ids(await ledger.operations.search(Filter(**filter), before, limit))

    assert await found() == [3, 2, 1]
    assert await found(before=3, limit=1) == [2]
    assert await found(endpoint_id="endpoint-1", state="running") == [1]
    assert await found(workflow_id="order-1") == [2, 1]
    assert await found(request_id="request-%") == await found(request_id="' OR ''='") == []
    assert ids(await ledger.operations.open_on_workflow("order-1")) == [1]
    awaiting, last = await ledger.operations.awaiting_after(0, 9)
    assert (ids(awaiting), last) == ([1], 1)
    assert await ledger.operations.awaiting_after(last, 9) == ([], 0)
    assert await ledger.operations.awaiting(["order-1", "other"]) == awaiting


async def test_long_workflow_ids_that_begin_alike_are_kept_apart(ledger):
    names = {id: "w" * 900 + str(id) for id in (1, 2)}
    await insert(ledger, *(operation(i, workflow=Workflow("g", n, 1)) for i, n in names.items()))

    assert ids(await ledger.operations.open_on_workflow(names[1])) == [1]
    assert ids(await ledger.operations.search(Filter(workflow_id=names[2]), None, 9)) == [2]


async def test_a_purge_spares_what_is_recent_or_still_owed_and_all_dead_letters(ledger):
    old, owed = closed(1), closed(2)
    finished = (delivery(1, due_at=None),)
    await ledger.operations.insert(Change(old, INPUT, finished, (letter("kept", old),)))
    await ledger.operations.insert(Change(owed, deliveries=(delivery(2),)))
    await insert(ledger, closed(3, at=5000), closed(4), operation(5, target_token="t"))

    assert [await ledger.operations.purge(1000 + RETENTION, 1) for _ in range(3)] == [1, 1, 0]
    assert ids(await ledger.operations.search(Filter(), None, 9)) == [5, 3, 2]
    assert await ledger.operations.input_of(1) is None
    assert await ledger.outbox.of(1) == []
    assert [kept for _, kept in await ledger.dead_letters.read()] == [letter("kept", old)]


async def test_the_outbox_gives_what_is_due_but_for_busy_destinations(ledger):
    slow = delivery(1, 0, "http://127.0.0.1/slow?id=1", due_at=10)
    quick, later = delivery(1, 1, due_at=20), delivery(1, 2, due_at=99)
    await ledger.operations.insert(Change(closed(1), deliveries=(later, quick, slow)))

    assert await ledger.outbox.due(50, [], 9) == [slow, quick]
    assert await ledger.outbox.due(50, [slow.callback.destination], 9) == [quick]
    assert await ledger.outbox.count_due(50) == 2


async def test_only_the_latest_sender_may_give_a_delivery_up(ledger):
    about, first = closed(1), delivery(1)
    await ledger.operations.insert(Change(about, deliveries=(first,)))
    claimed = revised(first)
    dead = revised(claimed, state="dead", due_at=None)

    assert await ledger.outbox.update(claimed)
    assert not await ledger.outbox.update(claimed, letter("stale", about))
    assert await ledger.outbox.update(dead, letter("dead", about))
    assert await ledger.outbox.of(1) == [dead]
    assert await ledger.outbox.pending(9) == []
    assert [found.ref for _, found in await ledger.dead_letters.read()] == ["dead"]


async def test_an_event_reported_twice_is_one_dead_letter(ledger):
    about = closed(1)
    await ledger.operations.insert(Change(about, letters=(letter("a", about),)))
    again = (letter("a", about), letter("b", about))
    await ledger.operations.update(Change(revised(about), letters=again))

    (first_id, a), (_, b) = await ledger.dead_letters.read()
    assert (a.ref, b.ref) == ("a", "b")
    assert [found for _, found in await ledger.dead_letters.read(first_id)] == [b]


async def test_only_changes_that_took_place_are_audited(ledger):
    admin = RegistryTables(ledger.database)

    def by(actor):
        return AuditRecord(1, actor, "change", "subject")

    assert await admin.save_endpoint("1", "billing", 1, "first", by("a"))
    assert not await admin.save_endpoint("2", "billing", 1, "name taken", by("x"))
    assert not await admin.save_endpoint("1", "billing", 3, "version skipped", by("x"))
    assert await admin.save_endpoint("1", None, 2, "deleted", by("b"))
    assert await admin.save_endpoint("2", "billing", 1, "second", by("c"))
    assert await admin.save_key("shop", 1, "key", by("d"))
    assert not await admin.save_key("shop", 1, "stale", by("x"))

    assert sorted(row[1] for row in await admin.endpoints()) == ["deleted", "second"]
    assert [row[1] for row in await admin.keys()] == ["key"]
    trail = await AuditLog(ledger.database).read(None, 9)
    assert [record.actor for _, record in trail] == ["d", "c", "b", "a"]
    assert await AuditLog(ledger.database).read(trail[1][0], 1) == [trail[2]]


async def test_two_people_who_do_the_same_at_once_are_both_audited(ledger):
    records = [AuditRecord(1, actor, "endpoint.sync", "main") for actor in ("ada", "bo")]
    await asyncio.gather(*map(AuditLog(ledger.database).add, records))

    assert {record for _, record in await AuditLog(ledger.database).read(None, 9)} == set(records)
