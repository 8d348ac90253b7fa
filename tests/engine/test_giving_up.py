"""No accepted operation stays open for ever."""

from msgspec.structs import replace

import nexusgw
from harness.gateways import in_process
from harness.scripted import Script, app, endpoint_with, letters_about
from nexusgw.ledger.records import Change
from nexusgw.protocol.errors import unavailable


async def test_a_workflow_that_cannot_be_asked_about_is_given_up_at_max_open_time(cluster, sqlite):
    async with in_process(app, sqlite, **cluster.settings) as gateway:
        patient, brief = [
            Script(gateway, "backed", on=await endpoint_with(gateway, max_open_time=limit))
            for limit in ("1d", "1ms")
        ]
        tokens = [await script.accepted() for script in (patient, brief)]

        async def states():
            for script in (patient, brief):
                await gateway.parts.engine.reconciler.ask(await script.row())
            return [(await gateway.operation(token))["state"] for token in tokens]

        def in_a_deleted_namespace(row, now):
            return Change(replace(row, workflow=replace(row.workflow, namespace="deleted")))

        assert await states() == ["running", "running"]
        for script in (patient, brief):
            await gateway.parts.ledger.change(await script.row(), in_a_deleted_namespace)
        assert await states() == ["running", "failed"]
        assert [letter.category for letter in await letters_about(gateway, tokens[1])] == [
            "unknown_outcome"
        ]


async def test_an_operation_that_no_replica_hosts_any_more_is_given_up(sqlite, receiver):
    async with in_process(app, sqlite, policies={"*": {"max_open_time": "2s"}}) as gateway:
        script = Script(gateway, "sync", unavailable("Not now."), held=True)
        token = await script.accepted(f"{receiver.url}/done")

    async with in_process(nexusgw.App(), sqlite) as gateway:
        assert (await gateway.result(token)).failure_type == "OutcomeUnknown"
        await receiver.got("/done")
