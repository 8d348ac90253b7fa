"""Each of the doctor's codes, provoked. `DATABASE_DOWN` is with the outages."""

import asyncio
import os
import re
import sqlite3
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.service import RPCError
from temporalio.worker import Worker
from yarl import URL

from harness.callers import calling
from harness.gated import app
from harness.gateways import ROOT, in_process, nexusgw
from harness.keyed import keyed, new_key
from harness.names import free_port, unique
from harness.records import closed, delivery, insert, letter, opened, operation
from harness.temporal import TemporalServer, new_cluster
from harness.waiting import eventually
from nexusgw.base.settings import all_settings
from nexusgw.ledger.records import Change, Lease
from nexusgw.runtime.assemble import assemble
from nexusgw.server.doctor import findings
from nexusgw.server.doctor.doctor import examine
from nexusgw_services.pipeline import upkeep as pipeline_upkeep
from nexusgw_services.runs import upkeep as runs_upkeep


@pytest.fixture(autouse=True)
def _no_proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@asynccontextmanager
async def idle(database, **settings):
    """A gateway's parts with no loop or worker running, so that nothing mends what is wrong."""
    settings = all_settings()(
        database=database, port=free_port(), task_queue=unique("idle"), **settings
    )
    async with assemble(settings, app) as assembly:
        yield assembly.gateway


async def codes(gateway, *checks):
    found = await examine(gateway)
    assert all(finding.remedy for finding in found if finding.severity != "ok")
    return {f.code for f in found if f.code != "OK" and (not checks or f.check in checks)}


async def comes_to(gateway, check, *expected):
    async def matches():
        return await codes(gateway, check) == set(expected)

    await eventually(matches)


async def rename_main(gateway, name):
    await gateway.request("PUT", "/admin/endpoints/main", {"name": name, "version": 1})


async def test_a_sound_deployment_passes_and_no_secret_is_shown(cluster, callers, sqlite):
    settings = {"public_url": None, "require_keys": True, "build": "v7", **cluster.settings}
    async with keyed(sqlite, **settings) as admin:
        key, parts = await new_key(admin, temporal=True), admin.parts
        url = URL(await admin.services_url()).with_user("temporal").with_password(key.key)
        async with cluster.endpoint(url=str(url)) as endpoint:
            await rename_main(admin, unique("not-yet-synced"))
            assert await codes(parts, "endpoints", "callback template") == {
                "ENDPOINT_NOT_REGISTERED",
                "CALLBACK_TEMPLATE_UNPROVEN",
            }
            name, (main,) = endpoint.spec.name, parts.registry.all()
            await admin.request("PUT", f"/admin/endpoints/{main.id}", {"name": name, "version": 2})
            await callers.call(name, "shop/who")
            started = await admin.start("shop/later", unique("work"), on=name)
            assert started.status == 201, started
            await comes_to(parts, "pollers")

            sound = await nexusgw("doctor", "--json", url=admin.url, key=admin.key)
            assert {finding["code"] for finding in sound.json["findings"]} == {"OK"}
            assert "builds: v7" in sound.out
            assert "Of 1 open operations" in sound.out

            await admin.request("DELETE", f"/admin/keys/{key.name}")
            unsound = await nexusgw("doctor", url=admin.url, key=admin.key)
            assert (unsound.status, "ENDPOINT_KEY_INVALID" in unsound.out) == (1, True)
            assert "ngw_" not in sound.out + unsound.out + unsound.err


async def test_the_ledgers_troubles(database):
    async with idle(database) as gateway:
        assert await codes(gateway) == {"TEMPORAL_NOT_SET"}
        store, done = gateway.ledger, closed(2)

        await insert(store, operation(1, lease=Lease("gone", store.now() - 61_000)))
        assert await codes(gateway, "backlog") == {"TIMER_BACKLOG"}
        failing = replace(delivery(2, due_at=store.now() + 5000), tries=3)
        await store.operations.insert(Change(done, None, (failing,), (letter("a", done),)))
        async with store.database.transaction() as transaction:
            await transaction.run(
                "UPDATE schema_versions SET version = version + 1 WHERE component = 'deployment'"
            )

        assert await codes(gateway, "backlog", "schema") == {
            "TIMER_BACKLOG",
            "CALLBACK_BACKLOG",
            "DEAD_LETTERS",
            "SCHEMA_NEWER",
        }


async def test_an_old_sqlite_is_named_once_a_second_process_writes(sqlite, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 45, 1))
    async with idle(sqlite) as gateway:
        await insert(gateway.ledger, operation(1))
        assert await codes(gateway, "sqlite") == set()

        async with opened(sqlite) as other:
            await insert(other, operation(2))
        assert await codes(gateway, "sqlite") == {"SQLITE_MAY_CORRUPT"}

        monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 51, 3))
        assert await codes(gateway, "sqlite") == set()


async def test_a_proxy_variable_that_is_not_used_is_named(sqlite, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://me:hush@127.0.0.1:3128")
    async with idle(sqlite) as gateway:
        [finding] = [found for found in await examine(gateway) if found.check == "proxy"]
    assert (finding.code, "HTTPS_PROXY" in finding.message) == ("PROXY_NOT_USED", True)
    assert "hush" not in finding.message
    async with idle(sqlite, outbound={"proxy": "http://127.0.0.1:3128"}) as gateway:
        assert await codes(gateway, "proxy") == set()


async def test_what_cannot_be_inspected_never_passes(cluster, sqlite):
    async def examined(**settings):
        async with idle(sqlite, **settings) as gateway:
            local = "schema sqlite records backlog types objects pipelines lines proxy"
            return [f for f in await examine(gateway) if f.check not in local.split()]

    down, missing = await asyncio.gather(
        examined(temporal=f"127.0.0.1:{free_port()}"),
        examined(temporal=cluster.address, namespace="no-such-namespace"),
    )

    assert [f.code for f in down] == ["TEMPORAL_DOWN", *["NOT_INSPECTED"] * 6]
    assert [f.code for f in missing] == ["NAMESPACE_MISSING", *["NOT_INSPECTED"] * 6]
    for finding in down[1:]:
        assert re.fullmatch(r"It could not be inspected \(error ID \w+\)\.", finding.message)


async def test_workers_that_are_missing_or_of_two_builds(cluster, sqlite):
    async with idle(sqlite, **cluster.settings) as gateway:
        assert await codes(gateway, "pollers") == {"NO_POLLERS"}
        settings = {"task_queue": gateway.settings.task_queue, **cluster.settings}
        async with (
            in_process(app, sqlite, build="v1", **settings),
            Worker(
                cluster.handlers,
                task_queue=settings["task_queue"],
                workflows=app.workflows,
                identity="a worker of another build",
            ),
        ):
            await comes_to(gateway, "pollers", "MIXED_BUILDS")


async def test_endpoints_that_temporal_lacks_or_sends_elsewhere(cluster, sqlite):
    async with (
        keyed(sqlite, temporal=cluster.address, namespace=cluster.handlers.namespace) as admin,
        cluster.endpoint(task_queue="old-worker") as theirs,
    ):
        await rename_main(admin, unique("unsynced"))
        await admin.post("/admin/endpoints", {"name": theirs.spec.name})

        assert await codes(admin.parts, "endpoints", "callback template") == {
            "ENDPOINT_NOT_REGISTERED",
            "ENDPOINT_ELSEWHERE",
            "CALLBACK_URL_NOT_SET",
        }


@pytest.mark.slow
async def test_the_failures_that_are_otherwise_silent(cluster, sqlite, tmp_path):
    """Each takes over ten seconds to show, so they run side by side."""

    async def without_dynamic_config():
        config = {
            "component.nexusoperations.callback.endpoint.template": None,
            "component.callbacks.allowedAddresses": None,
            "callback.allowedAddresses": None,
        }
        database = f"sqlite:///{tmp_path}/bare.db"
        async with await TemporalServer.create(tmp_path, config, persistent=False) as server:
            bare = await new_cluster(server.address, server.http_url)
            async with (
                in_process(app, database, **bare.settings) as gateway,
                calling(bare.callers) as callers,
            ):
                await gateway.post("/admin/sync", {})
                await callers.start("main", "shop/who")
                assert await codes(gateway.parts, "allowed addresses") == {"INBOX_NOT_ALLOWED"}
                await comes_to(gateway.parts, "callback template", "CALLBACK_TEMPLATE_MISSING")
            async with idle(database, inbox=False, **bare.settings) as gateway:
                assert await codes(gateway, "allowed addresses") == set()

    async def with_the_gateway_away():
        ended, deleted, handlers = unique("ended"), unique("deleted"), cluster.handlers
        async with in_process(app, sqlite, **cluster.settings) as gateway:
            for workflow_id in (ended, deleted):
                assert (await gateway.start("shop/later", workflow_id)).status == 201
        await handlers.get_workflow_handle(ended).terminate()
        await handlers.workflow_service.delete_workflow_execution(
            DeleteWorkflowExecutionRequest(
                namespace=handlers.namespace,
                workflow_execution=WorkflowExecution(workflow_id=deleted),
            ),
            retry=True,
        )
        async with idle(sqlite, **cluster.settings) as gateway:
            await comes_to(gateway, "open operations", "COMPLETIONS_LATE", "WORKFLOWS_MISSING")

    await asyncio.gather(without_dynamic_config(), with_the_gateway_away())


async def test_it_starts_no_workflow(cluster, sqlite):
    async with idle(sqlite, **cluster.settings) as gateway:
        assert await codes(gateway, "allowed addresses") == set()

    with pytest.raises(RPCError, match="not found"):
        await cluster.handlers.get_workflow_handle("nexusgw-doctor").describe()


def test_the_reference_lists_every_code_with_its_severity():
    page = (ROOT / "docs/reference/doctor.md").read_text()
    defined = [
        v for module in (findings, pipeline_upkeep, runs_upkeep) for v in vars(module).values()
    ]
    known = [code for code in defined if isinstance(code, findings.Code)]

    assert set(re.findall(r"`([A-Z_]+)` \| (warning|blocker) ", page)) == {
        (code.name, code.severity) for code in known
    }
