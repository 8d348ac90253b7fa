"""`sync`, the doctor, readiness and metrics, on a server of one's own and behind a closed door."""

import asyncio

import pytest

from harness.cloud import cloud_in_front_of
from harness.gateways import in_process, nexusgw
from harness.histories import cancel_once_started, event
from harness.names import unique
from harness.scripted import Script, app
from harness.waiting import eventually
from nexusgw.server.polling import Polling
from nexusgw.temporal.registry import read_registry


async def problems(gateway):
    findings = (await gateway.get("/admin/doctor")).json["findings"]
    return {finding["code"] for finding in findings} - {"OK"}


async def is_healthy(gateway):
    return not await problems(gateway)


async def test_sync_leaves_the_workers_endpoint_alone_and_registers_a_new_one(
    gateway, cluster, call
):
    name, queue = unique("billing"), unique("nexus")
    await gateway.post("/admin/endpoints", {"name": name, "poll": queue})
    assert "ENDPOINT_NOT_REGISTERED" in await problems(gateway)

    steps = (await gateway.post("/admin/sync", {})).json["endpoints"]

    assert {step["name"]: step["action"] for step in steps} == {"main": "none", name: "create"}
    [created] = [e for e in await read_registry(cluster.callers) if e.spec.name == name]
    worker = created.spec.target.worker
    assert (worker.namespace, worker.task_queue) == (cluster.handlers.namespace, queue)
    assert await (await call(Script(gateway, "sync"), name)).result() == "done"
    await eventually(lambda: is_healthy(gateway))
    metrics = (await gateway.get("/metrics")).body.decode()
    assert f'nexusgw_polled_tasks_total{{kind="start",nexus_endpoint="{name}"}} 1.0' in metrics
    route = f'nexus_endpoint="{name}",nexus_operation="sync",nexus_service="scripted"'
    assert f"nexusgw_requests_total{{{route},outcome=" in metrics
    for page in ("/console/endpoints", f"/console/endpoints/{name}"):
        assert queue in (await gateway.get(page)).body.decode()


async def test_a_shutdown_may_meet_the_timer_while_queues_are_closing(cluster, sqlite):
    settings = cluster.settings | {"poll": unique("nexus"), "workers": False}
    async with in_process(app, sqlite, **settings) as gateway:
        await gateway.post("/admin/endpoints", {"name": "billing", "poll": unique("nexus")})
        polling, checks = Polling(gateway.parts), gateway.parts.health.checks
        await polling.adjust()
        assert checks["polling"] == "ok"

        checks["gateway"] = "shutting down"
        await asyncio.gather(polling.adjust(), polling.adjust())
        assert checks["polling"] == "stopped"


@pytest.mark.slow
async def test_the_commands_start_and_stop_polling(gateway):
    name, queue = unique("billing"), unique("nexus")

    async def endpoint(*args):
        return (await nexusgw("endpoint", *args, "--json", url=gateway.url)).json.get("poll")

    assert await endpoint("create", name, "--poll", queue) == queue
    assert await endpoint("update", name, "--description", "Bills") == queue
    assert await endpoint("update", name, "--poll", "") is None
    assert await endpoint("update", "main", "--description", "Ours") == gateway.parts.settings.poll


@pytest.mark.slow
@pytest.mark.parametrize("credential", ["key", "certificate"])
async def test_all_but_sync_works_with_no_operator_api(
    cluster, call, sqlite, tmp_path, monkeypatch, credential
):
    async with cloud_in_front_of(cluster.address, tmp_path, credential) as (address, variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        async with (
            in_process(app, sqlite, **cluster.settings | {"temporal": address}) as gateway,
            cluster.endpoint_for(gateway) as endpoint,
        ):
            assert "ENDPOINT_NOT_REGISTERED" in await problems(gateway)
            scripts = [Script(gateway, "sync"), Script(gateway, "backed", order="succeed")]
            for script in scripts:
                assert await (await call(script, endpoint.spec.name)).result() == "done"
            canceled = await call(Script(gateway, "backed"), endpoint.spec.name)
            await cancel_once_started(canceled)
            await event(canceled, "CANCELED")

            assert (await gateway.get("/readyz")).status == 200
            await eventually(lambda: is_healthy(gateway))
            synced = await nexusgw("endpoint", "sync", url=gateway.url)
            settings = gateway.parts.settings
            target = f"--target-namespace {settings.namespace} --target-task-queue {settings.poll}"
            assert synced.status == 1
            assert f"tcld nexus endpoint create --name main {target}" in synced.out


async def test_a_gateway_whose_polls_are_refused_is_not_ready(cluster, sqlite):
    async def refused():
        reply = await gateway.get("/readyz")
        return reply.status == 503 and reply.json["checks"].get("polling") == "refused for /_sys/x"

    async with in_process(app, sqlite, **cluster.settings | {"poll": "/_sys/x"}) as gateway:
        await eventually(refused)
