"""PostgreSQL that is slow, far away or replaced, behind a network that loses things."""

import asyncio
import time

import pytest
from yarl import URL

from harness.network import bad_network
from harness.postgres import execute
from harness.records import closed, insert, opened, operation
from harness.waiting import eventually
from nexusgw.app.caller import Caller
from nexusgw.base.settings import SetupError
from nexusgw.ledger.records import Change, Input
from nexusgw.store import postgres as dialect
from nexusgw.store.batching import TooSlow
from nexusgw.store.database import CommitUnknown, DatabaseDown


@pytest.fixture
async def network(postgres):
    async with bad_network(postgres) as network:
        yield network


@pytest.fixture
async def ledger(network):
    async with opened(network.url) as ledger:
        yield ledger


async def set_read_only(url, value):
    """For new connections only, as when a standby answers at the primary's address."""
    name = URL(url).name
    setting = f'ALTER DATABASE "{name}" SET default_transaction_read_only = {value}'
    await execute(str(URL(url).with_path("postgres", keep_query=True)), setting)


async def test_a_commit_whose_reply_is_lost_is_not_called_a_failure(network, ledger):
    network.latency, network.commit_replies_to_lose = 0.01, 1

    with pytest.raises(CommitUnknown):
        await insert(ledger, operation(1))

    assert await ledger.operations.get(1) == operation(1)


async def test_a_commit_takes_as_many_round_trips_for_80_keys_as_for_two(network, ledger):
    async def round_trips(ids):
        before = network.round_trips
        await insert(ledger, *(closed(id, caller=Caller(f"key-{id}")) for id in ids))
        return network.round_trips - before

    await round_trips([1, 2])  # It prepares the statements.
    assert await round_trips(range(10, 90)) == await round_trips([3, 4]) == 4


async def test_a_lone_write_takes_one_round_trip_and_counts_only_if_it_wins(network, ledger):
    def write(id, payload):
        change = Change(closed(id), Input(payload, {}, ()), closes=True, subjects=(payload,))
        return ledger.operations.insert(change)

    await write(1, b"It prepares the statement.")
    before = network.round_trips

    won = [await write(2, payload) for payload in (b"first", b"second")]

    assert (won, network.round_trips - before) == ([True, False], 2)
    assert [count.operations for count in await ledger.operations.counts()] == [2]
    assert (await ledger.operations.input_of(2)).payload == b"first"
    assert await ledger.subjects.of(2) == [b"first"]


async def test_a_batch_that_times_out_is_written_in_smaller_ones(ledger, postgres, monkeypatch):
    slow_for_many = """
        CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_sleep(0.6) FROM new HAVING count(*) > 10; RETURN NULL; END';
        CREATE TRIGGER slow AFTER INSERT ON operations REFERENCING NEW TABLE AS new
            FOR EACH STATEMENT EXECUTE FUNCTION slow()
    """
    await execute(postgres, slow_for_many)
    monkeypatch.setattr(dialect, "_BATCH_SECONDS", 0.2)
    commits = []
    ledger.database.on_commit = lambda writes, seconds: commits.append(writes)

    await insert(ledger, *map(operation, range(1, 21)))

    assert sum(commits) == 20
    assert max(commits) <= 10


async def test_a_slow_read_is_no_outage(ledger, monkeypatch):
    monkeypatch.setattr(dialect, "_SCAN_SECONDS", 0.1)
    steady = ledger.database.steady_for()

    with pytest.raises(TooSlow):
        await ledger.database.fetch("SELECT pg_sleep(5)")

    assert ledger.database.steady_for() > steady + 0.1


async def test_an_outage_lasts_until_a_write_succeeds(network, ledger):
    network.commit_replies_to_lose = 1
    with pytest.raises(CommitUnknown):
        await insert(ledger, operation(1))
    assert ledger.database.steady_for() == 0

    still_down = time.monotonic()
    await insert(ledger, operation(2))

    assert 0 < ledger.database.steady_for() < time.monotonic() - still_down


async def test_no_lease_is_taken_over_while_a_commit_is_held_up(network):
    async with opened(network.url, lease=0.2) as ledger:
        await eventually(ledger.may_take_over)
        network.stall()
        inserting = asyncio.create_task(insert(ledger, operation(1)))

        await eventually(lambda: not ledger.may_take_over())

        assert not inserting.done()
        network.resume()
        await inserting
        await eventually(ledger.may_take_over)


async def test_a_ping_that_gets_no_answer_ends_all_waits(network, ledger, monkeypatch):
    monkeypatch.setattr(dialect, "_SCAN_SECONDS", 3600)
    await ledger.database.fetch("SELECT 1")
    monkeypatch.setattr(dialect, "_PING_SECONDS", 0.1)
    network.silence()

    waits = asyncio.gather(
        ledger.database.fetch("SELECT 1"), ledger.database.ping(), return_exceptions=True
    )

    assert [type(error) for error in await waits] == [DatabaseDown] * 2
    monkeypatch.undo()
    await insert(ledger, operation(1))


async def test_no_read_stays_on_a_read_only_server_after_a_failover(network, ledger, postgres):
    async def reads():
        try:
            return await ledger.database.fetch("SHOW transaction_read_only")
        except DatabaseDown:
            return None

    await set_read_only(postgres, "on")
    network.cut()
    assert [await reads() for _ in range(3)] == [None] * 3

    await set_read_only(postgres, "off")
    assert tuple((await eventually(reads))[0]) == ("off",)


async def test_a_server_that_turns_read_only_under_open_connections_is_left(ledger):
    pools = ledger.database._pools
    async with pools.borrow(pools.pings, None) as borrowed:
        await borrowed.connection.execute("SET default_transaction_read_only = on")
    [(before,)] = await ledger.database.fetch("SELECT pg_backend_pid()")

    with pytest.raises(DatabaseDown):
        await ledger.database.ping()

    assert (await ledger.database.fetch("SELECT pg_backend_pid()"))[0][0] != before


async def test_a_gateway_that_is_given_a_standby_says_so(postgres):
    await set_read_only(postgres, "on")
    with pytest.raises(SetupError, match="Give the address of its primary"):
        async with opened(postgres):
            pass
