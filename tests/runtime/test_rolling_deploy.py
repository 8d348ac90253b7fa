"""While some replicas host an operation and others do not, it is never called unknown."""

import nexusgw
from harness import scripted
from harness.gateways import in_process
from harness.scripted import Script, endpoint_with


def answer(reply):
    return reply.status, reply.headers["Nexus-Request-Retryable"]


async def test_an_old_replica_has_a_new_operation_retried_while_another_hosts_it(database):
    async with in_process(nexusgw.App(), database) as old:
        assert answer(await old.start("scripted/sync")) == (404, "false")

        async with in_process(scripted.app, database) as new:
            for on in "main", await endpoint_with(new):
                script = Script(new, "sync", "paid", on=on)
                assert answer(await script.start(via=old)) == (503, "true")
                assert (await script.start()).json == "paid"
            assert answer(await old.start("scripted/misspelt")) == (404, "false")
            assert answer(await old.start("dlq/list", on=on)) == (404, "false")

        assert answer(await old.start("scripted/sync")) == (404, "false")


async def test_a_replica_that_has_fallen_silent_does_not_count(database):
    async with in_process(nexusgw.App(), database) as old:
        store = old.parts.ledger.database
        for silent_ms, status in (60_000, 404), (0, 503):
            async with store.transaction() as transaction:
                row = (str(silent_ms), store.now() - silent_ms, '{"dynamic": null}')
                await transaction.run("INSERT INTO replicas VALUES ($1, $2, $3)", [row])
            assert (await old.start("dynamic/anything")).status == status
