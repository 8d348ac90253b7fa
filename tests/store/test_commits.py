"""Writes that arrive together share a commit, and still each get their own answer."""

import asyncio
import random

import asyncpg
import pytest
from yarl import URL

from harness.postgres import execute
from harness.records import closed, delivery, insert, opened, operation, revised
from harness.waiting import eventually
from nexusgw.ledger.records import Change
from nexusgw.ledger.tables.search import Filter
from nexusgw.registry.audit import AuditRecord
from nexusgw.registry.tables import RegistryTables
from nexusgw.store.batching import Batcher
from nexusgw.store.database import DatabaseDown, Statement


async def test_writes_that_arrive_together_share_one_commit(ledger, monkeypatch):
    begin, begun = ledger.database._shared_transaction, []
    monkeypatch.setattr(
        ledger.database, "_shared_transaction", lambda *size: begun.append(1) or begin(*size)
    )

    await insert(ledger, *map(operation, range(1, 201)))

    assert len(begun) == 1
    found = await asyncio.gather(*map(ledger.operations.get, range(1, 202)))
    assert found == [*map(operation, range(1, 201)), None]


@pytest.mark.parametrize(
    "bad",
    [
        pytest.param(Change(operation(99, revision=None)), id="a constraint"),
        pytest.param(Change(operation(99, revision=2**63)), id="an argument"),
    ],
)
async def test_one_bad_write_never_fails_the_others(ledger, bad):
    changes = [Change(operation(id)) for id in range(1, 21)]
    changes.insert(7, bad)

    results = await asyncio.gather(*map(ledger.operations.insert, changes), return_exceptions=True)

    error = results.pop(7)
    assert isinstance(error, Exception)
    assert not isinstance(error, DatabaseDown)
    assert results == [True] * 20
    assert len(await ledger.operations.search(Filter(), None, 99)) == 20


async def test_a_stale_write_does_not_take_a_current_one_down_with_it(ledger):
    first, sent = closed(1), delivery(1)
    audit = AuditRecord(1, "ada", "change", "subject")
    await ledger.operations.insert(Change(first, deliveries=(sent,)))
    writers = [
        lambda n: ledger.operations.update(Change(closed(1, revision=n))),
        lambda n: ledger.outbox.update(revised(sent) if n == 1 else revised(revised(sent))),
        lambda n: RegistryTables(ledger.database).save_key("shop", n, "{}", audit),
        lambda n: RegistryTables(ledger.database).save_endpoint("1", "billing", n, "{}", audit),
    ]
    for write in writers:
        assert await write(1)
        assert await asyncio.gather(write(1), write(2), write(2)) == [False, True, False]


async def test_dependents_keep_their_order_whatever_shares_the_commit(ledger):
    def write(name, *dependents):
        guard = Statement("INSERT INTO api_keys VALUES ($1, 1, '') RETURNING name", (name,))
        return ledger.database.write(
            guard, (name,), [Statement(sql, (name,)) for sql in dependents]
        )

    add, double = (
        f"UPDATE api_keys SET version = version {step} WHERE name = $1" for step in ("+ 1", "* 2")
    )
    await asyncio.gather(write("a", double, add), write("b", add, double))

    rows = await ledger.database.fetch("SELECT name, version FROM api_keys")
    assert dict(map(tuple, rows)) == {"a": 3, "b": 4}


async def test_a_writer_who_leaves_disturbs_nobody(ledger):
    writes = [asyncio.create_task(insert(ledger, operation(id))) for id in (1, 2)]
    await asyncio.sleep(0)
    writes[0].cancel()

    await writes[1]
    assert await ledger.operations.get(2) == operation(2)


async def test_replicas_that_race_in_any_order_have_one_winner_for_each_row(database):
    async def race(ledger, seed):
        keys = random.Random(seed).sample(range(1, 101), 100)
        mine = [operation(seed * 1000 + key, key=b"%d" % key) for key in keys]
        inserted = await asyncio.gather(*(ledger.operations.insert(Change(op)) for op in mine))
        return [op for op, won in zip(mine, inserted, strict=True) if won]

    async def revise(ledger, seed, operations):
        changes = [Change(revised(op)) for op in random.Random(seed).sample(operations, 100)]
        return sum(await asyncio.gather(*map(ledger.operations.update, changes)))

    async with opened(database) as one, opened(database) as two:
        ones, twos = await asyncio.gather(race(one, 1), race(two, 2))
        won = ones + twos
        assert len(won) == len({op.key for op in won}) == 100
        assert sum(await asyncio.gather(revise(one, 1, won), revise(two, 2, won))) == 100


async def test_rows_are_locked_in_the_order_of_their_ids_however_they_are_stored(postgres):
    """Or two replicas that revise the same rows could deadlock."""
    blocked = "SELECT 1 FROM pg_locks WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"
    async with opened(postgres) as ledger:
        for id in range(200, 0, -1):
            await insert(ledger, operation(id))
        other = await asyncpg.connect(postgres)
        await other.execute("ANALYZE operations")
        async with other.transaction():
            await other.execute("SELECT 1 FROM operations WHERE id = 1 FOR UPDATE")
            changes = (Change(revised(operation(id))) for id in range(100, 0, -1))
            updates = asyncio.gather(*map(ledger.operations.update, changes))
            await eventually(lambda: other.fetchval(blocked))
            free = await other.fetch("SELECT 1 FROM operations FOR UPDATE SKIP LOCKED")
        await other.close()
        assert len(free) == 200
        assert await updates == [True] * 100


async def test_a_plan_made_for_a_nearly_empty_ledger_never_scans_a_full_one(postgres):
    read = """
        SELECT 1 + seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables
        WHERE relname = 'operations' AND n_tup_upd = 12
    """
    other = await asyncpg.connect(postgres)
    async with opened(postgres) as ledger:
        await insert(ledger, first := operation(1))
        await other.execute("ANALYZE operations")
        for n in range(12):
            if n == 11:  # By now the server has settled on its plan.
                await insert(ledger, *map(operation, range(2, 1000)))
            assert await ledger.operations.update(Change(first := revised(first)))

    assert await eventually(lambda: other.fetchval(read)) < 100
    await other.close()


async def test_a_backlog_is_refused_at_once_rather_than_kept():
    async def echo(items):
        return items

    batcher = Batcher(echo)
    waiting = [batcher.submit(n) for n in range(20_000)]
    with pytest.raises(Exception, match="cannot keep up"):
        batcher.submit("one more")
    assert await asyncio.gather(*waiting) == list(range(20_000))


async def test_a_frozen_replica_loses_its_row_locks(postgres):
    async with opened(postgres) as frozen, opened(postgres) as live:
        await insert(live, operation(1))

        async def freeze():
            async with frozen.database.transaction() as transaction:
                await transaction.run("UPDATE operations SET revision = 7")
                await execute(postgres, "SELECT 1 FROM operations FOR UPDATE")

        with pytest.raises(DatabaseDown):
            await freeze()
        assert await live.operations.update(Change(revised(operation(1))))


async def test_exclusive_transactions_see_each_others_writes_at_any_isolation(postgres):
    async def add_next(database):
        async with database.transaction(exclusive=True) as transaction:
            [(count,)] = await transaction.run("SELECT count(*) FROM write_probe")
            await transaction.run("INSERT INTO write_probe VALUES ($1, 0)", [(count,)])

    strict = "SET default_transaction_isolation = 'repeatable read'"
    await execute(postgres, f'ALTER DATABASE "{URL(postgres).name}" {strict}')
    async with opened(postgres) as one, opened(postgres) as two:
        await asyncio.gather(*(add_next(ledger.database) for ledger in [one, two] * 10))
        assert len(await one.database.fetch("SELECT id FROM write_probe")) == 20


async def test_transactions_that_wait_hold_up_no_call(postgres):
    async def count_a_visit(database):
        async with database.transaction() as transaction:
            await transaction.run("UPDATE write_probe SET at = at + 1")

    async with opened(postgres) as ledger:
        other = await asyncpg.connect(postgres)
        try:
            await other.execute("INSERT INTO write_probe VALUES (1, 0)")
            await other.execute("BEGIN; UPDATE write_probe SET at = 100")
            waiting = asyncio.gather(*(count_a_visit(ledger.database) for _ in range(20)))
            await asyncio.sleep(0)  # They ask for their connections first.

            await insert(ledger, operation(1))
            assert await ledger.operations.get(1) == operation(1)
            await ledger.database.ping()
            await other.execute("COMMIT")
        finally:
            await other.close()

        await waiting
        assert tuple((await ledger.database.fetch("SELECT at FROM write_probe"))[0]) == (120,)
