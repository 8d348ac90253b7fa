"""Large values are written and read a few at a time, and small ones pass them."""

import asyncio
import time
from types import SimpleNamespace

import pytest

from harness.records import insert, opened, operation
from nexusgw.ledger.records import Outcome
from nexusgw.store import sqlite as dialect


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


@pytest.mark.slow
async def test_on_sqlite_a_calls_commits_wait_for_one_slow_commit_between_them(sqlite, monkeypatch):
    def monotonic():
        """The first commit seems to take two seconds."""
        return time.monotonic() + 2 * bool(commits)

    commits = []
    monkeypatch.setattr(dialect, "time", SimpleNamespace(monotonic=monotonic, time_ns=time.time_ns))
    monkeypatch.setattr(dialect, "_LONGEST_YIELD_SECONDS", 2)
    async with opened(sqlite) as ledger:
        ledger.database.on_commit = lambda writes, seconds: commits.append(writes)
        writing = asyncio.create_task(insert(ledger, *(with_result(id, 800_000) for id in (1, 2))))
        while not ledger.database._write_lock.locked():
            await asyncio.sleep(0)
        for id in (98, 99):
            await insert(ledger, operation(id))
        assert len(commits) == 3
        await writing
