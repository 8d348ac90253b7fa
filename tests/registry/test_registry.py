"""Endpoints: their IDs, names and versions, on one replica and on several."""

import asyncio
import uuid

import pytest
from nexusrpc import HandlerError

from harness.gated import app
from harness.gateways import in_process
from harness.keyed import running
from harness.records import opened
from harness.waiting import eventually
from nexusgw.registry.endpoints import EndpointSpec
from nexusgw.registry.registry import Registry

ENDPOINTS = "/admin/endpoints"


async def test_replicas_that_start_together_agree_on_main_and_keep_its_id(database):
    async with opened(database) as one, opened(database) as two:
        replicas = [Registry(each.database) for each in (one, two)]
        await asyncio.gather(*(replica.ensure_built_in() for replica in replicas))
        first, second = [await replica.resolve("main") for replica in replicas]
        assert first == second
        await Registry(one.database).update(first, EndpointSpec(name="renamed"), "ada")

        restarted = Registry(two.database)
        await restarted.ensure_built_in()
        assert (await restarted.resolve("main")).id == first.id
        assert [endpoint.name for endpoint in restarted.all()] == ["renamed"]


async def test_main_means_the_apps_endpoint_even_after_a_rename(sqlite):
    async with in_process(app, sqlite) as gateway:
        await gateway.request("PUT", f"{ENDPOINTS}/main", {"name": "payments", "version": 1})
        assert (await gateway.post("/nexus/endpoints/main/services/dlq/list", {})).status == 200

        await gateway.post(ENDPOINTS, {"name": "other"})
        for reply in (
            await gateway.post(ENDPOINTS, {"name": "main"}),
            await gateway.post("/admin/apply", {"endpoints": [{"name": "new"}, {"name": "main"}]}),
            await gateway.request("PUT", f"{ENDPOINTS}/other", {"name": "main", "version": 1}),
        ):
            assert reply.status == 409
        assert [e.name for e in gateway.parts.registry.all()] == ["other", "payments"]

        back = await gateway.request("PUT", f"{ENDPOINTS}/main", {"name": "main", "version": 2})
        assert back.status == 200


async def test_a_miss_reads_the_database(database):
    async with opened(database) as one, opened(database) as two:
        unrefreshed = Registry(two.database)
        with pytest.raises(HandlerError, match="Unknown endpoint 'billing'"):
            await unrefreshed.resolve("billing")
        created = await Registry(one.database).create(EndpointSpec(name="billing"), "ada")

        assert await unrefreshed.resolve("billing") == await unrefreshed.resolve(created.id)


async def test_of_replicas_that_race_for_a_name_or_a_version_one_wins(database):
    async with in_process(app, database) as one, in_process(app, database) as two:
        replicas = (one, two) * 3
        replies = await asyncio.gather(*(r.post(ENDPOINTS, {"name": "billing"}) for r in replicas))
        assert sorted(reply.status for reply in replies) == [201] + [409] * 5

        changes = [{"name": "billing", "version": 1, "description": str(n)} for n in range(6)]
        replies = await asyncio.gather(
            *(
                replica.request("PUT", f"{ENDPOINTS}/billing", change)
                for replica, change in zip(replicas, changes, strict=True)
            )
        )
        assert sorted(reply.status for reply in replies) == [200] + [409] * 5
        winner = next(reply.json for reply in replies if reply.status == 200)
        stored = (await two.get(f"{ENDPOINTS}/billing")).json
        assert (stored["version"], stored["description"]) == (2, winner["description"])


async def test_a_change_reaches_the_other_replicas(database):
    async with in_process(app, database) as one, in_process(app, database) as two:
        await one.post(ENDPOINTS, {"name": "billing"})
        assert (await two.start("shop/who", on="billing", id="1")).status == 200
        change = {"name": "billing", "version": 1, "policies": {"*": {"idempotency": "off"}}}
        await one.request("PUT", f"{ENDPOINTS}/billing", change)

        async def runs_again():
            return not (await two.start("shop/who", on="billing", id="1")).replayed

        await eventually(runs_again)


async def test_what_is_in_flight_outlives_a_rename_and_a_delete(sqlite, receiver, gate):
    async with in_process(app, sqlite) as gateway:
        id = (await gateway.post(ENDPOINTS, {"name": "billing"})).json["id"]
        held = await running(gateway, gate, on="billing", id="1", callback=receiver.url)

        await gateway.request("PUT", f"{ENDPOINTS}/billing", {"name": "bills", "version": 1})
        for on in ("bills", id):
            joined = await running(gateway, gate, on=on, id="1", callback=receiver.url)
            assert joined.token == held.token

        assert (await gateway.request("DELETE", f"{ENDPOINTS}/bills", version=1)).status == 409
        assert (await gateway.request("DELETE", f"{ENDPOINTS}/bills", version=2)).status == 204
        assert (await gateway.start("shop/who", on=id)).status == 404
        assert (await gateway.post(ENDPOINTS, {"name": "bills"})).json["id"] != id
        listed = (await gateway.get("/admin/operations", endpoint=id)).json["items"]
        assert [operation["token"] for operation in listed] == [held.token]
        gate.open()
        (callback,) = await receiver.got("/")
        assert callback.headers["Nexus-Operation-State"] == "succeeded"
        assert (await gateway.request("DELETE", f"{ENDPOINTS}/main")).status == 400


async def test_names_follow_temporals_rule_and_are_listed_by_page(sqlite):
    async with in_process(app, sqlite) as gateway:
        like_an_id = "a" + str(uuid.uuid4())[1:]
        for name in ("a", "1a", "a-", "a_b", "a/b", "né", "a" * 201, like_an_id):
            assert (await gateway.post(ENDPOINTS, {"name": name})).status == 400, name
        for name in ("Main", "a" * 200):
            assert (await gateway.post(ENDPOINTS, {"name": name})).status == 201

        first = (await gateway.get(ENDPOINTS, limit=2)).json
        last = (await gateway.get(ENDPOINTS, limit=2, cursor=first["next"])).json
    assert [e["name"] for e in first["items"] + last["items"]] == ["Main", "a" * 200, "main"]
    assert last["next"] is None
