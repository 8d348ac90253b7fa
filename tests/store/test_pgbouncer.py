"""Behind PgBouncer in transaction mode, where no two transactions need meet the same session."""

import asyncio
import os
import shutil

import pytest
from yarl import URL

from harness.children import Child
from harness.names import accepts, free_port
from harness.postgres import unprivileged
from harness.records import RETENTION, closed, delivery, opened, revised
from harness.waiting import eventually
from nexusgw.ledger.records import Change

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
pytestmark = pytest.mark.skipif(PGBOUNCER is None, reason="pgbouncer is not installed")

# A session is wiped after each transaction, so nothing that was left in one can be relied on.
_CONFIG = """
[databases]
gateway = host={url.host} port={port} dbname={url.name} user={url.user} {password}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {listen_port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
server_reset_query_always = 1
"""


@pytest.fixture
async def pooled(postgres, tmp_path):
    url, port, config = URL(postgres), free_port(), tmp_path / "pgbouncer.ini"
    password = f"password='{url.password}'" if url.password else ""
    config.write_text(
        _CONFIG.format(url=url, port=url.port or 5432, password=password, listen_port=port)
    )
    async with Child([*unprivileged(), PGBOUNCER, config], tmp_path / "pgbouncer.log"):
        await eventually(lambda: accepts(port))
        yield f"postgresql://gateway@127.0.0.1:{port}/gateway"


async def test_statements_are_prepared_only_on_a_direct_connection(pooled, postgres):
    async def prepared_at(url):
        async with opened(url) as ledger, ledger.database.transaction() as transaction:
            [(count,)] = await transaction.run("SELECT count(*) FROM pg_prepared_statements")
            return count

    assert await prepared_at(pooled) == 0
    assert await prepared_at(postgres) > 0


async def test_replicas_migrate_write_and_read_through_two_shared_sessions(pooled):
    async def life_of(ledger, id):
        new = closed(id)
        assert await ledger.operations.insert(Change(new, deliveries=(delivery(id),)))
        assert await ledger.operations.update(Change(revised(new)))
        assert await ledger.operations.by_key(new.key) == revised(new)
        assert await ledger.outbox.of(id) == [delivery(id)]
        assert await ledger.outbox.update(revised(delivery(id), due_at=None))
        await ledger.database.ping()

    async def replica(number):
        async with opened(pooled) as ledger:
            for wave in range(3):
                first = number * 1000 + wave * 10
                await asyncio.gather(*(life_of(ledger, first + n) for n in range(10)))

    await asyncio.gather(*map(replica, (1, 2, 3)))

    async with opened(pooled) as ledger:
        assert await ledger.operations.purge(1000 + RETENTION, 999) == 90
