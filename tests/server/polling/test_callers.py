"""Who a polled call is taken for, and what it may do."""

from datetime import timedelta

import pytest
from nexusrpc import HandlerErrorType
from nexusrpc.handler import service_handler
from temporalio import nexus
from temporalio.client import WorkflowFailureError

import nexusgw
from harness.callers import failure_of
from harness.client import Http
from harness.gateways import in_process
from harness.histories import token_of
from harness.keyed import new_key
from harness.names import unique
from harness.pipelines import Pipeline, hook
from harness.scripted import Script, app, behind_temporal
from nexusgw.base.settings import SetupError
from nexusgw.protocol.links import format_links, workflow_link


def forging(namespace):
    return {"nexus-link": format_links([workflow_link(namespace, "some-workflow", "some-run")])}


async def test_a_handler_is_told_the_links_word_and_temporals_name_for_the_endpoint(
    gateway, cluster, call
):
    def look(ctx):
        seen.append((nexusgw.caller(), nexus.info().endpoint, "authorization" in ctx.headers))

    seen, honest = [], cluster.callers.namespace
    for headers in ({"authorization": "Bearer secret"}, forging("bank")):
        await (await call(Script(gateway, "sync", look), headers=headers)).result()

    assert seen == [
        (nexusgw.Caller(claimed_namespace=namespace, polled=True), gateway.in_temporal, False)
        for namespace in (honest, "bank")
    ]


async def test_a_forged_link_reaches_no_operation_of_the_namespace_that_it_names(gateway, call):
    script = Script(gateway, "sync", "for the bank", "for the forger")
    proved = await script.start(callback="http://127.0.0.1:1/namespaces/bank/nexus/callback")
    assert (await script.row()).caller.namespace == "bank"

    forged = await call(script, headers=forging("bank") | {"idempotency-key": script.id})

    assert (proved.json, await forged.result()) == ("for the bank", "for the forger")


@pytest.mark.parametrize("headers", [{}, forging("admin"), {"nexus-link": '<a://b>; type="t"'}])
async def test_a_call_with_no_key_has_only_the_rights_of_a_grant_with_a_star(
    gateway, callers, headers
):
    refused = await callers.start(gateway.in_temporal, "dlq/list", {}, headers=headers)

    assert (await failure_of(refused)).type is HandlerErrorType.UNAUTHORIZED
    assert (await gateway.call("dlq/list", {})).status == 200


async def test_polled_calls_act_as_the_poll_key_until_it_is_revoked(gateway, cluster, call):
    name = unique("endpoint")
    await gateway.post("/admin/endpoints", {"name": name})
    key = await new_key(gateway, f"{name}/scripted/sync")
    spec = {"name": name, "version": 1, "poll": unique("nexus"), "poll_key": key.name}
    assert (await gateway.request("PUT", f"/admin/endpoints/{name}", spec)).status == 200

    async with cluster.endpoint_for(gateway, name) as endpoint:

        def calling(kind):
            return call(Script(gateway, kind, lambda _: nexusgw.caller().key), endpoint.spec.name)

        assert await (await calling("sync")).result() == key.name
        assert (await failure_of(await calling("backed"))).type is HandlerErrorType.UNAUTHORIZED
        await gateway.request("DELETE", f"/admin/keys/{key.name}")
        assert "revoked" in (await failure_of(await calling("sync"))).message
    findings = (await gateway.get("/admin/doctor")).json["findings"]
    assert "POLL_KEY_INVALID" in {finding["code"] for finding in findings}


async def test_a_cancel_from_the_queue_does_not_reach_an_http_callers_operation(
    gateway, cluster, call
):
    ours, theirs = Script(gateway, "backed"), Script(gateway, "backed")
    tokens = [await token_of(await call(ours)), await theirs.accepted()]
    queue, namespace = gateway.parts.settings.poll, cluster.handlers.namespace
    temporal = Http(f"{cluster.http_url}/namespaces/{namespace}/task-queues/{queue}/nexus-services")

    async def cancel(operation, token):
        headers = {"Nexus-Operation-Token": token}
        return (await temporal.post(f"/{operation}/cancel", headers=headers)).status

    assert await cancel("scripted/external", tokens[0]) == 404
    assert await cancel("pipeline/ingest", "a-token-of-the-sdk") == 404
    assert [await cancel("scripted/backed", token) for token in tokens] == [202, 404]
    assert (await gateway.operation(tokens[1]))["cancel"] is None


async def test_a_queue_belongs_to_one_endpoint(gateway):
    queue = gateway.parts.settings.poll
    declared = [{"name": name, "poll": "shared"} for name in ("one", "two")]

    assert (await gateway.post("/admin/endpoints", {"name": "second", "poll": queue})).status == 409
    assert (await gateway.post("/admin/apply", {"endpoints": declared})).status == 400
    moved = {"name": "main", "version": 1, "poll": "another"}
    assert (
        "serve --poll"
        in (await gateway.request("PUT", "/admin/endpoints/main", moved)).json["message"]
    )


@pytest.mark.parametrize(
    ("settings", "said"),
    [({"temporal": None}, "Polling needs Temporal"), ({"poll_key": "nobody"}, "an API key")],
)
async def test_polling_that_cannot_work_stops_the_start(cluster, sqlite, settings, said):
    with pytest.raises(SetupError, match=said):
        async with in_process(app, sqlite, **cluster.settings | settings):
            pass


@pytest.mark.slow
async def test_a_pipeline_takes_polled_events_from_a_key_with_its_organisation(
    cluster, callers, sqlite, receiver
):
    allow = {"outbound": {"allow": [receiver.url]}}
    async with in_process(app, sqlite, **allow) as gateway:
        await (pipeline := Pipeline(gateway)).put({"a": hook(receiver, "/a")})
        key = await new_key(gateway, "main/*", organisations=["*"])

    async def ingest(**settings):
        async with (
            in_process(app, sqlite, **cluster.settings | allow | settings) as gateway,
            cluster.endpoint_for(gateway) as endpoint,
        ):
            return await callers.call(
                endpoint.spec.name, "pipeline/ingest", pipeline.event({"n": 1})
            )

    with pytest.raises(WorkflowFailureError) as refused:
        await ingest()
    assert refused.value.cause.cause.type is HandlerErrorType.UNAUTHORIZED
    assert (await ingest(poll_key=key.name))["success"]
    assert [request.json for request in receiver.requests] == [{"n": 1}]


async def test_an_activity_that_could_not_report_its_end_is_not_started(cluster, callers, tmp_path):
    @service_handler(name="reports")
    class Reports:
        @nexus.temporal_operation
        async def build(
            self,
            client: nexus.TemporalNexusClient,
            id: str,
        ) -> nexus.TemporalOperationResult[None]:
            return await client.start_activity("build", id=id, start_to_close_timeout=timedelta(1))

    async with behind_temporal(cluster, tmp_path, nexusgw.App(handlers=[Reports()])) as gateway:
        failure = await failure_of(await callers.start(gateway.in_temporal, "reports/build", "a"))
    assert "needs the gateway's inbox" in failure.message
