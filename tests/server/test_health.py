"""What is wrong with a replica shows in readiness, and in its metrics or its log."""

import pytest
from temporalio.client import Client

from harness.gated import app
from harness.gateways import in_process
from harness.waiting import eventually
from nexusgw.server import health
from nexusgw.temporal.connection import Temporal


async def rename(gateway, table, to):
    async with gateway.parts.ledger.database.transaction() as transaction:
        await transaction.run(f"ALTER TABLE {table} RENAME TO {to}")


@pytest.mark.slow
async def test_a_replica_whose_callbacks_have_stopped_is_not_ready(sqlite, monkeypatch):
    async def is_stalled():
        reply = await gateway.get("/readyz")
        return "Outbox.send_due" in reply.json["checks"]["passes"] and reply

    monkeypatch.setattr(health, "_STALLED_SECONDS", 0.5)
    async with in_process(app, sqlite) as gateway:
        await rename(gateway, "outbox", "lost")
        reply = await eventually(is_stalled)
        assert (reply.status, reply.json["checks"]["database"]) == (503, "ok")

        await rename(gateway, "lost", "outbox")
        await eventually(gateway.is_ready)
        metrics = (await gateway.get("/metrics")).body.decode()
        assert 'nexusgw_pass_stalled_seconds{pass="Outbox.send_due"}' in metrics


async def test_the_log_says_once_what_to_do_about_a_missing_namespace(cluster, caplog):
    client = await Client.connect(cluster.address, namespace="absent")
    replica = health.Health(database=None, temporal=Temporal(client, "test"))

    await replica.check_temporal()
    await replica.check_temporal()

    assert replica.checks["temporal"] == "namespace not found"
    [warning] = [message for message in caplog.messages if "'absent'" in message]
    assert "temporal operator namespace create" in warning
