"""Large values are written and read a few at a time, and small ones pass them."""

import asyncio

from harness.records import insert, operation
from nexusgw.ledger.records import Outcome


def with_result(id, size):
    return operation(id, outcome=Outcome("succeeded", b"x" * size), closed_at=1000)


async def test_a_commit_is_bounded_by_bytes(ledger):
    commits = []
    ledger.database.on_commit = lambda writes, seconds: commits.append(writes)

    await insert(ledger, *(with_result(id, 300_000) for id in range(1, 7)))

    assert commits == [2, 2, 2]


async def test_small_writes_and_reads_do_not_wait_for_large_ones(ledger):
    large = [with_result(id, 800_000) for id in range(1, 25)]

    writing = asyncio.create_task(insert(ledger, *large))
    await asyncio.sleep(0)
    await asyncio.create_task(insert(ledger, operation(99)))
    assert not writing.done()
    await writing

    reading = asyncio.gather(*(ledger.operations.by_key(each.key) for each in large))
    await asyncio.sleep(0)
    assert await ledger.operations.get(99) == operation(99)
    assert not reading.done()
    assert await reading == large
