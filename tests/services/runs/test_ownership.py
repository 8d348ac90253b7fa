"""A run belongs to the key and the namespace that started it."""

import json

import pytest
from nexusrpc import HandlerErrorType

from harness.callers import calling, failure_of
from harness.gateways import in_process
from harness.names import unique
from harness.runs import Runs
from harness.runs_app import app


@pytest.fixture
async def gateway(sqlite, cluster, receiver):
    """It takes the receiver for Temporal, so that a test can call from any namespace."""
    template = f"{receiver.url}/namespaces/{{namespace}}/nexus/callback"
    settings = cluster.settings | {"temporal_callback_url": template}
    async with in_process(app, sqlite, **settings) as gateway:
        yield gateway


class Workflow:
    """Calls as Temporal does for a workflow in that namespace."""

    def __init__(self, http, receiver, namespace):
        self._http, self._callback = http, f"{receiver.url}/namespaces/{namespace}/nexus/callback"

    async def start(self, operation, value):
        return await self._http.start(operation, value, callback=self._callback)

    async def call(self, operation, value):
        reply = await self.start(operation, value)
        return await self._http.result(reply.token) if reply.status == 201 else reply


async def key_with(gateway, *allow):
    spec = {"name": unique("temporal"), "allow": allow, "temporal": True}
    return gateway.using((await gateway.post("/admin/keys", spec)).json["secret"])


async def done(run):
    return "done"


async def test_another_namespace_needs_a_grant_that_names_the_operation(gateway, receiver):
    key, auditors = await key_with(gateway, "main/*"), await key_with(gateway, "main/runs/get")
    owner, stranger = (Runs(Workflow(key, receiver, name)) for name in ("team-a", "team-b"))
    run = await owner.script(done)

    asked = {"get": {}, "history": {}, "artifact": {"name": "a"}}
    for other in stranger, Runs(key):
        for operation, fields in (asked | {"raise_event": {"name": "a", "eventId": "1"}}).items():
            reply = await other.http.call(f"runs/{operation}", {"runId": run.id, **fields})
            assert ", or the grant" in reply.message
        assert (await other.call("list"))["runs"] == []
    assert [listed["runId"] for listed in (await owner.call("list"))["runs"]] == [run.id]
    assert await Runs(Workflow(auditors, receiver, "team-b")).call("get", runId=run.id)


@pytest.mark.slow
async def test_polled_callers_with_no_key_are_told_apart_by_their_links(polled_cluster, sqlite):
    async with (
        in_process(app, sqlite, **polled_cluster.settings) as gateway,
        polled_cluster.endpoint_for(gateway) as endpoint,
        calling(polled_cluster.callers) as team_a,
        calling(polled_cluster.handlers) as team_b,
    ):
        name = endpoint.spec.name
        await team_a.call(name, "runs/execute", {"handler": "nap", "payload": 0, "runId": "of-a"})
        await gateway.call(
            "runs/execute", {"handler": "nap", "payload": 0, "runId": "of-an-http-caller"}
        )

        lists = [(await team.call(name, "runs/list", {}))["runs"] for team in (team_a, team_b)]
        assert [[run["runId"] for run in runs] for runs in lists] == [["of-a"], []]
        assert (await team_a.call(name, "runs/get", {"runId": "of-a"}))["state"] == "succeeded"
        approval = {"runId": "of-a", "name": "approve", "eventId": "1"}
        for operation, input in {"get": {"runId": "of-a"}, "raise_event": approval}.items():
            refusal = await failure_of(await team_b.start(name, f"runs/{operation}", input))
            assert refusal.type is HandlerErrorType.UNAUTHORIZED


async def test_a_run_that_the_first_release_stored_is_still_its_owners(gateway, receiver):
    owner = Runs(Workflow(await key_with(gateway, "main/*"), receiver, "team-a"))
    run, database = await owner.script(done), gateway.parts.ledger.database
    await run.get(state="succeeded")

    [(stored,)] = await database.fetch("SELECT record FROM runs WHERE id = $1", run.id)
    record = json.loads(stored)
    record["caller"] = {"key": record["caller"]["key"], "namespace": "team-a"}
    async with database.transaction() as transaction:
        sql = "UPDATE runs SET record = $2 WHERE id = $1"
        await transaction.run(sql, [(run.id, json.dumps(record))])
    assert (await owner.call("get", runId=run.id))["result"] == "done"
    assert [listed["runId"] for listed in (await owner.call("list"))["runs"]] == [run.id]
