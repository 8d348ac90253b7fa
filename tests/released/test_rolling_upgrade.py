"""The last release beside this code on one PostgreSQL, with no new feature switched on.

The release always starts first, so this code migrates the database under it.
"""

import asyncio
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from harness.callers import nexus_events
from harness.gateways import GatewayProcess
from harness.keyed import new_key, running
from harness.names import free_port, unique
from harness.pipelines import Pipeline, hook
from harness.postgres import execute, new_database
from harness.release import export_release
from harness.runs import Runs, Started
from harness.waiting import eventually

pytestmark = pytest.mark.slow

APP = "tests.released.rolling_app:app"


@pytest.fixture(scope="module")
def versions(cluster, postgres_server, tmp_path_factory):
    """Gives a replica of each version on a new database. Neither has been started."""
    exported = tmp_path_factory.mktemp("release")
    environments = {"old": export_release(exported), "new": {}}

    @asynccontextmanager
    async def versions(*, workers=("old", "new"), **settings):
        folder = tmp_path_factory.mktemp("replicas")
        settings |= {"task_queue": unique("queue"), "shutdown_grace": "0s", **cluster.settings}
        settings |= {"outbound": {"allow": ["http://127.0.0.1:*"]}, "objects": folder.as_uri()}
        async with new_database(postgres_server) as database:
            replicas = {
                name: GatewayProcess(
                    APP, folder, env=env, database=database, workers=name in workers, **settings
                )
                for name, env in environments.items()
            }
            for replica in replicas.values():
                replica.database, replica.exported = database, exported
            yield replicas["old"], replicas["new"]

    return versions


@pytest.fixture(scope="module", params=["old", "new"])
async def pair(request, versions):
    """Clients of both versions. The first begins things, and only it runs workflows."""
    async with versions(workers=[request.param]) as (old, new), old, new:
        yield (old.http, new.http) if request.param == "old" else (new.http, old.http)


async def finish(cluster, workflow_id):
    await cluster.handlers.get_workflow_handle(workflow_id).signal("finish")


async def test_duplicates_on_both_versions_run_the_handler_once(pair):
    request_id = unique("request")
    replies = await asyncio.gather(*(http.start("shop/who", id=request_id) for http in pair * 5))
    assert {reply.status for reply in replies} == {200}
    assert len({reply.json["run"] for reply in replies}) == 1


async def test_each_replays_what_the_other_stored_and_refuses_another_input(pair, gate):
    (one, other), request_id = pair, unique("request")
    gate.open()
    first = await one.start("shop/hold", gate.path, id=request_id)
    again = await other.start("shop/hold", gate.path, id=request_id)
    assert (again.replayed, again.json, gate.arrivals()) == (True, first.json, 1)
    assert (await other.start("shop/hold", "another", id=request_id)).status == 409


async def test_an_open_operation_ends_for_the_callers_of_both(pair, cluster, receiver):
    workflow_id = unique("workflow")
    tokens = [
        (await http.start("shop/later", workflow_id, id=workflow_id, callback=url)).token
        for http, url in zip(pair, (f"{receiver.url}/one", f"{receiver.url}/other"), strict=True)
    ]
    assert tokens[0] == tokens[1]
    await finish(cluster, workflow_id)
    readers = [await http.result(tokens[0]) for http in pair]
    readers += [*await receiver.got("/one"), *await receiver.got("/other")]
    assert [reader.json for reader in readers] == ["finished"] * 4


async def test_each_cancels_what_the_other_started(pair, receiver):
    one, other = pair
    token = (await one.start("shop/later", unique("workflow"), callback=receiver.url)).token
    assert (await other.cancel("shop/later", token)).status == 202
    readers = [await one.result(token), await other.result(token), *await receiver.got("/")]
    assert {reader.headers["Nexus-Operation-State"] for reader in readers} == {"canceled"}


async def test_each_merges_the_callbacks_that_the_other_gave_up_on(pair, cluster, receiver):
    (one, other), workflow_id = pair, unique("workflow")
    receiver.answers["/"] = 400
    await one.start("shop/later", workflow_id, callback=receiver.url)
    await finish(cluster, workflow_id)

    async def queues():
        return (await other.call("dlq/list", {})).json["queues"]

    [queue] = await eventually(queues)
    receiver.answers["/"] = 200
    assert (await other.call("dlq/merge", {"key": queue["key"]})).status == 200
    assert [request.json for request in await receiver.got("/", 2)] == ["finished"] * 2


async def test_each_uses_the_endpoints_and_keys_that_the_other_made(pair):
    (one, other), name = pair, unique("endpoint")
    spec = {"name": name, "policies": {"*": {"idempotency": "at_most_once"}}}
    assert (await one.post("/admin/endpoints", spec)).status == 201
    key = await new_key(one, f"{name}/*/*")

    async def answers(status):
        async def probe():
            reply = await other.using(key.key).start("shop/who", on=name)
            return reply.status == status and reply

        return await eventually(probe)

    assert (await answers(200)).json["key"] == key.name
    assert (await other.request("DELETE", f"/admin/keys/{key.name}")).status < 300
    await answers(401)


async def test_a_run_is_worked_on_by_one_and_steered_through_the_other(pair):
    one, other = map(Runs, pair)
    run = await other.start("approve", {"cents": 1250})
    await Started(one, run.id, run.token).get(state="waiting")
    assert (await run.event("decision", "yes")).status == 200
    assert await run.result() == {"hold": 1, "decision": "yes"}


async def test_a_pipeline_is_put_through_one_and_fed_through_both(pair, receiver):
    name = unique("logs")
    one, other = (Pipeline(http, pipeline=name) for http in pair)
    await one.put({"hook": hook(receiver, "/events")})
    for pipeline in other, one:
        assert (await pipeline.ingest({"level": "error"}, "m-1")).status == 200
    assert [request.json for request in receiver.at("/events")] == [{"level": "error"}]


@pytest.mark.parametrize("killed", ["old", "new"])
async def test_each_takes_over_from_the_other(killed, versions, gate, receiver):
    async with versions(workers=(), lease="2s") as (old, new), old, new:
        owner, survivor = (old, new) if killed == "old" else (new, old)
        token = (await running(owner.http, gate, callback=receiver.url)).token
        await eventually(gate.arrivals)
        await owner.kill()
        gate.open()
        readers = [await survivor.http.result(token), *await receiver.got("/")]
        assert {reader.json for reader in readers} == {survivor.process.pid}


async def test_what_the_release_left_open_ends_after_it_is_replaced(versions, cluster, callers):
    async with versions(port=free_port()) as (old, new), old:
        source = Path((await old.http.call("build/source")).json)
        assert source.is_relative_to(old.exported)
        async with cluster.endpoint(url=await old.http.services_url()) as endpoint:
            caller = await callers.start(endpoint.spec.name, "shop/later", later := unique("later"))
            run = await Runs(old.http).start("approve", {"cents": 1250})
            await run.get(state="waiting")
            await eventually(lambda: has_started(caller))
            assert await old.stop() == 0

            async with new:
                assert Path((await new.http.call("build/source")).json) != source
                await finish(cluster, later)
                await run.event("decision", "yes")
                assert await caller.result() == "finished"
                assert await run.result() == {"hold": 1, "decision": "yes"}


async def has_started(caller):
    return "STARTED" in await nexus_events(caller)


async def test_the_release_starts_again_on_the_migrated_database(versions):
    async with versions(workers=()) as (old, new):
        async with old:
            assert (await old.http.call("shop/who", id="before")).status == 200
        async with new:
            assert (await new.http.call("shop/who", id="upgraded")).status == 200
        async with old:
            replies = [await old.http.call("shop/who", id=id) for id in ("before", "upgraded", "b")]

    assert [(r.status, r.replayed) for r in replies] == [(200, True), (200, True), (200, False)]


async def test_on_a_newer_schema_the_release_keeps_running_but_does_not_start(versions):
    async with versions(workers=()) as (old, _), old:
        await execute(old.database, "UPDATE schema_versions SET version = version + 1")
        assert (await old.http.call("shop/who")).status == 200
        assert await old.http.is_ready()
        await old.stop()
        old.spawn()
        assert await old.ended() != 0
        assert "Upgrade nexusgw" in old.output


async def test_the_release_takes_a_role_for_nothing_and_still_reads_every_key(versions):
    async with versions(workers=[]) as (old, new), old, new:
        holder = await new_key(new.http, role="viewer", allow=[])
        later, token = await new_key(new.http), (await old.http.start("shop/who")).token
        there = old.http.using(holder.key)
        refused = [await there.get("/admin/operations"), await there.start("dlq/list", {})]
        refused += [await there.start("shop/who"), await there.result(token)]

        assert [reply.status for reply in refused] == [403, 403, 403, 404]
        assert (await old.http.using(later.key).start("shop/who")).status == 200
        rotated = (await old.http.post(f"/admin/keys/{holder.name}/rotate", {})).json["secret"]
        assert (await new.http.using(rotated).get("/admin/operations")).status == 200
        assert (await new.http.using(rotated).get("/admin/keys")).status == 403
