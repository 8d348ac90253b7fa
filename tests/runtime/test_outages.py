"""A dependency fails, and comes back. The gateway is never restarted."""

import asyncio
import resource
import signal
import sys

import psutil
import pytest

from harness.gated import APP, app
from harness.gateways import GatewayProcess, in_process
from harness.keyed import keyed, running
from harness.names import unique
from harness.postgres import PostgresServer, execute
from harness.temporal import TemporalServer
from harness.waiting import eventually

pytestmark = pytest.mark.slow


async def readiness(client, **checks):
    """The status of `/readyz`, once it says this of those checks."""

    async def probe():
        reply = await client.get("/readyz")
        return checks.items() <= reply.json["checks"].items() and reply.status

    return await eventually(probe)


def assert_retryable(*replies):
    for reply in replies:
        assert (reply.status, reply.headers["Nexus-Request-Retryable"]) == (503, "true"), reply


async def test_with_the_database_down_callers_get_503_and_all_resumes(receiver, gate):
    async with (
        await PostgresServer.create() as server,
        keyed(server.url, outbound={"allow": [receiver.url]}) as admin,
    ):
        done = await admin.start("shop/who", id="before")
        held = await running(admin, gate, callback=receiver.url)
        await eventually(gate.arrivals)

        await server.stop()
        gate.open()
        assert_retryable(
            await admin.start("shop/who", id="during"),
            await admin.start("shop/who", id="before"),
            await admin.get(f"/operations/{held.token}"),
            await admin.cancel("shop/hold", held.token),
            # Temporal would take a 404 or a 401 as final.
            await admin.start("shop/who", on="perhaps-new"),
            await admin.using("ngw_perhaps_new").start("shop/who"),
        )
        assert await readiness(admin, database="down") == 503
        assert (await admin.get("/healthz")).status == 200
        findings = (await admin.get("/admin/doctor")).json["findings"]
        assert {"DATABASE_DOWN", "NOT_INSPECTED"} <= {finding["code"] for finding in findings}
        assert receiver.requests == []

        await server.start()
        assert await readiness(admin, database="ok") == 200
        assert (await admin.start("shop/who", id="before")).json == done.json
        assert (await admin.start("shop/who", id="during")).status == 200
        await receiver.got("/")
        assert gate.arrivals() == 1


async def test_a_database_that_is_silent_is_down_too():
    async with await PostgresServer.create() as server, in_process(app, server.url) as gateway:
        postmaster = psutil.Process(server.process.pid)
        postmaster.suspend()
        backends = postmaster.children()
        try:
            for backend in backends:
                backend.send_signal(signal.SIGSTOP)
            replies = await asyncio.gather(*(gateway.start("shop/who") for _ in range(20)))
            assert_retryable(*replies)
            assert await readiness(gateway, database="down") == 503
        finally:
            for process in (*backends, postmaster):
                process.resume()

        assert await readiness(gateway, database="ok") == 200
        assert (await gateway.start("shop/who")).status == 200


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a running process")
async def test_a_full_disk_gives_503_and_no_false_success(tmp_path, gate):
    async with GatewayProcess(APP, tmp_path) as process:
        gateway, pid = process.http, process.process.pid
        done = await gateway.start("shop/who", id="before")
        held = await running(gateway, gate, id="held")
        await eventually(gate.arrivals)
        limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        size = (tmp_path / "gateway.db-wal").stat().st_size

        resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, limits[1]))
        assert_retryable(await gateway.start("shop/who", id="during"))
        gate.open()
        assert await readiness(gateway, database="down") == 503
        assert (await gateway.get(f"/operations/{held.token}/result")).status == 202
        assert (await running(gateway, gate, id="held")).status in (408, 503)
        assert (await gateway.start("shop/who", id="before")).json == done.json

        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
        assert await readiness(gateway, database="ok") == 200
        assert (await gateway.result(held.token)).json == pid
        after = await gateway.start("shop/who", id="during")

        await process.kill()
        await process.start()
        assert (await gateway.start("shop/who", id="during")).json == after.json
        assert (await gateway.result(held.token)).json == pid
        assert gate.arrivals() == 1


async def test_postgresql_that_reports_a_full_disk_at_commit_gives_503(postgres):
    refuse = """
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE CONSTRAINT TRIGGER full_disk AFTER INSERT ON operations
            INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION refuse()
    """
    async with in_process(app, postgres) as gateway:
        await execute(postgres, refuse)
        assert_retryable(await gateway.start("shop/who", id="1"))
        assert (await gateway.get("/admin/operations")).json["items"] == []

        await execute(postgres, "DROP FUNCTION refuse CASCADE")
        assert (await gateway.start("shop/who", id="1")).status == 200


async def test_without_temporal_all_but_workflows_goes_on(tmp_path):
    temporal = await TemporalServer.create(tmp_path / "temporal")
    process = GatewayProcess(APP, tmp_path, temporal=temporal.address, namespace="gateway")
    gateway = process.http

    async def gave_up_on_temporal():
        return "Temporal is unavailable" in process.output

    process.ready = gave_up_on_temporal
    async with process:
        assert await readiness(gateway, temporal="down", workers="starting") == 503
        assert (await gateway.get("/readyz", exclude="temporal")).status == 200
        done = await gateway.start("shop/who", id="1")
        assert done.status == 200

        async with temporal:
            assert await readiness(gateway, temporal="ok", workers="ok") == 200
            open_one = await gateway.start("shop/later", name := unique("work"), id="2")
            assert open_one.status == 201

        refused, status = await asyncio.gather(
            gateway.start("shop/later", unique("work"), headers={"Request-Timeout": "60s"}),
            readiness(gateway, temporal="down"),
        )
        assert_retryable(refused)
        assert status == 503
        assert (await gateway.start("shop/who")).status == 200
        assert (await gateway.start("shop/who", id="1")).json == done.json
        assert (await gateway.start("shop/later", name, id="2")).token == open_one.token
        assert await process.stop() == 0
