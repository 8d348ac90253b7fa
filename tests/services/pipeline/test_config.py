import pytest

from harness.names import unique
from harness.pipelines import Pipeline, check, end, fork, hook, step
from harness.waiting import eventually

OBJECT = {"a": {"type": "object"}}
NOTE = {"type": "nexus", "service": "till", "operation": "note"}


async def key(gateway, *allow, organisation="acme"):
    spec = {"name": unique("key"), "allow": allow, "organisations": [organisation]}
    http = gateway.using((await gateway.post("/admin/keys", spec)).json["secret"])
    http.name = spec["name"]
    return http


async def test_versions_are_kept_and_what_get_gives_can_be_put(on_each_store):
    pipeline, call = on_each_store, on_each_store.http.call
    first = await pipeline.put(OBJECT)
    second = await pipeline.put(OBJECT, {"only": end("a")})

    old = (await call("pipeline/get", pipeline.ids | {"version": first})).json
    assert old["edges"] == [{"from": "fork", "to": "a", "label": "all"}]
    listed = (await call("pipeline/list", {"organisationId": "acme"})).json["pipelines"]
    assert pipeline.ids | {"version": second} in listed
    assert (await call("pipeline/put", old)).json["version"] == first
    stranger = Pipeline(pipeline.http).ids | {"version": first}
    assert (await call("pipeline/get", stranger)).status == 404
    assert [(await call("pipeline/delete", pipeline.ids)).status for _ in "12"] == [200, 404]
    assert (await call("pipeline/get", pipeline.ids)).status == 404


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"nodes": {"fork": fork("x")}}, "Node 'fork': the next node, 'x', does not exist."),
        ({"startNodeId": "x"}, "start node 'x'"),
        ({"targets": {"a": {"type": "kafka"}}}, "Target 'a': unknown type 'kafka'"),
        ({"targets": {"a": {"type": "http", "url": "https://x.invalid"}}}, "outbound.allow"),
        ({"targets": {"a": {"type": "http", "url": "http://a:b@127.0.0.1"}}}, "password"),
        ({"targets": {"a": {"type": "slack", "channel": "c", "token": "x"}}}, "is a reference"),
        ({"targets": {"a": {"type": "slack", "channel": "c"}}}, "needs a token"),
        ({"targets": {"a": {"type": "object", "rate": 0}}}, "Target 'a': rate"),
        ({"pipelineId": "x" * 129}, "pipelineId"),
    ],
)
async def test_a_bad_pipeline_is_refused(pipeline, change, said):
    reply = await pipeline.http.call("pipeline/put", pipeline.definition(OBJECT) | change)

    assert (reply.status, said in reply.message) == (400, True), reply


@pytest.mark.parametrize(
    "headers", [{"Authorization": "Bearer x"}, {"X": "a\r\nY: b"}, {"Idempotency-Key": "k"}]
)
async def test_a_header_that_cannot_be_sent_or_is_a_secret_is_refused(pipeline, receiver, headers):
    definition = pipeline.definition({"a": hook(receiver, "/a", headers=headers)})

    assert (await pipeline.http.call("pipeline/put", definition)).status == 400


async def test_a_trial_shows_the_path_and_delivers_nothing(pipeline, receiver):
    route = {
        "type": "route",
        "routes": [{"name": "big", "filter": check("n", "gt", 1), "next": ["a"]}],
    }
    nodes = {"split": step("split", "route", key="n"), "route": route, "a": end("a")}
    definition = pipeline.definition({"a": hook(receiver, "/a")}, nodes)

    asked = {"definition": definition, "log_data": {"n": [2, "x"]}}
    trial = (await pipeline.http.call("pipeline/test", asked)).json

    assert trial["node_outputs"]["split"] == [{"n": 2}, {"n": "x"}]
    assert trial["path"][-1] == {"from": "route", "to": "a", "label": "big"}
    assert trial["deliveries"] == [{"nodeId": "a", "targetId": "a", "log_data": {"n": 2}}]
    assert (trial["success"], trial["errors"][0]["nodeId"]) == (False, "route")
    assert (receiver.requests, await pipeline.letters()) == ([], [])


async def test_a_key_stays_within_its_organisation(gateway, pipeline):
    await pipeline.put(OBJECT)
    grants = ("main/pipeline/*", "main/pipeline/put", "main/pipeline/delete")
    stranger, event = await key(gateway, *grants, organisation="other"), pipeline.event({})
    inputs = {
        "put": pipeline.definition(OBJECT),
        "get": pipeline.ids,
        "delete": pipeline.ids,
        "list": {"organisationId": "acme"},
        "test": event,
        "ingest": event,
        "ingest_batch": [event],
    }

    for operation, input in inputs.items():
        assert (await stranger.call(f"pipeline/{operation}", input)).status == 403, operation
    assert (await stranger.call("pipeline/list")).json == {"pipelines": []}


async def test_changing_a_pipeline_takes_a_grant_that_names_it(gateway, pipeline):
    await pipeline.put(OBJECT)
    sender = await key(gateway, "main/*")

    assert (await sender.call("pipeline/put", pipeline.definition(OBJECT))).status == 403
    assert (await sender.call("pipeline/delete", pipeline.ids)).status == 403
    assert (await sender.call("pipeline/ingest", pipeline.event({}))).status == 200


async def test_an_author_borrows_no_key_and_no_secret(gateway, receiver, till):
    author, other = await key(gateway, "main/pipeline/put", "main/till/*"), await key(gateway, "*")
    pipeline = Pipeline(author)

    async def status(target):
        return (await author.call("pipeline/put", pipeline.definition({"a": target}))).status

    assert await status(hook(receiver, "/a", headers={"X": {"env": "OTHER_TOKEN"}})) == 403
    assert await status(hook(receiver, "/a", headers={"X": {"env": "ACME_TOKEN"}})) == 200
    assert await status(NOTE | {"key": other.name}) == 403

    await pipeline.put({"a": NOTE, "b": {"type": "nexus", "service": "dlq", "operation": "list"}})
    pipeline.http = gateway
    await pipeline.ingest({})
    await eventually(lambda: (author.name, {}) in till.calls)
    [letter] = await pipeline.letters()
    assert "no grant for 'main/dlq/list'" in letter["error"]
